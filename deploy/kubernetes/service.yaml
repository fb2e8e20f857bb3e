apiVersion: v1
kind: Service
metadata:
  name: tidegauge
  labels:
    app.kubernetes.io/name: tidegauge
spec:
  selector:
    app.kubernetes.io/name: tidegauge
  ports:
    - {name: http, port: 4318, targetPort: http, appProtocol: http}
    - {name: grpc, port: 4317, targetPort: grpc, appProtocol: kubernetes.io/h2c}

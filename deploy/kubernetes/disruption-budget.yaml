apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tidegauge
  labels:
    app.kubernetes.io/name: tidegauge
spec:
  maxUnavailable: 1
  # While the database is down no replica is ready, and that should not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: tidegauge

apiVersion: apps/v1
kind: Deployment
metadata:
  name: tidegauge
  labels:
    app.kubernetes.io/name: tidegauge
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: tidegauge
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tidegauge
    spec:
      automountServiceAccountToken: false
      # Or the Service would set TIDEGAUGE_PORT to tcp://…, and no replica would start.
      enableServiceLinks: false
      # 5 seconds to leave the Service, 20 for requests under way, and the rest for jobs.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tidegauge

      initContainers:
        # Safe to repeat, and pods that start together take turns. No other container sees the keys.
        - name: migrate
          image: tidegauge
          command: [sh, -ec]
          args:
            - |
              tidegauge migrate
              tidegauge keys create --scope admin --name admin --file /secrets/keys/admin
              tidegauge keys create --scope ingest --name apps --file /secrets/keys/ingest
              tidegauge keys create --scope read --name prometheus --file /secrets/keys/prometheus
          env:
            - name: TIDEGAUGE_DATABASE
              valueFrom:
                secretKeyRef: {name: tidegauge-database, key: url}
          volumeMounts:
            - {name: keys, mountPath: /secrets/keys, readOnly: true}
          resources:
            requests: {cpu: "1", memory: 250Mi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]

      containers:
        - name: tidegauge
          image: tidegauge
          args: [serve]
          env:
            - name: TIDEGAUGE_DATABASE
              valueFrom:
                secretKeyRef: {name: tidegauge-database, key: url}
            - name: TIDEGAUGE_CONFIG
              value: /etc/tidegauge/tidegauge.toml
            - name: TIDEGAUGE_GRPC_PORT
              value: "4317"
          ports:
            - {name: http, containerPort: 4318}
            - {name: grpc, containerPort: 4317}
          volumeMounts:
            - {name: settings, mountPath: /etc/tidegauge, readOnly: true}
            - {name: scratch, mountPath: /tmp}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 30
          # It does not ask the database: restarting a replica would not mend that.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            # A replica can use one core. The limit leaves room for large bodies, and for `exec`.
            requests: {cpu: "1", memory: 250Mi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]

      volumes:
        - name: settings
          configMap:
            name: tidegauge-settings
        - name: keys
          secret:
            secretName: tidegauge-keys
            defaultMode: 0440
            # Named, so that a pod with one missing says which.
            items:
              - {key: admin, path: admin}
              - {key: ingest, path: ingest}
              - {key: prometheus, path: prometheus}
        - name: scratch
          emptyDir: {}

# For your Prometheus, which must be allowed to list and watch the pods of the namespace.
scrape_configs:
  # The rules and the health dashboard know the service by this job name.
  - job_name: tidegauge
    scrape_interval: 15s
    authorization:
      credentials_file: /secrets/prometheus/key  # The item `prometheus` of tidegauge-keys.
    # Pods, and not the Service: one that is not ready is the one to say that the database is down.
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [tidegauge]
        selectors:
          - role: pod
            label: app.kubernetes.io/name=tidegauge
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name, __meta_kubernetes_pod_phase]
        regex: http;Running
        action: keep
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: instance

apiVersion: 1
providers:
  - name: Tidegauge
    folder: Tidegauge
    type: file
    options:
      path: /etc/grafana/dashboards

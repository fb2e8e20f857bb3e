global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - recording.rules.yml
  - apps.rules.yml
  - service.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  # The rules and the health dashboard know the service by this job name.
  - job_name: tidegauge
    authorization:
      credentials_file: /secrets/prometheus/key  # Of the scope `read`.
    static_configs:
      - targets: ["tidegauge:4318"]

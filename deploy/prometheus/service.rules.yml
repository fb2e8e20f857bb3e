# What Tidegauge cannot be trusted to say about itself.
groups:
  - name: tidegauge-service
    rules:
      # Also when the target has vanished from service discovery.
      - alert: TidegaugeDown
        expr: absent(up{job="tidegauge"} == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No Tidegauge replica answers, so no app is being watched
          runbook_url: docs/runbook.md#tidegaugedown

      - alert: TidegaugeReplicaDown
        expr: up{job="tidegauge"} == 0 and on (job) up{job="tidegauge"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The Tidegauge replica {{ $labels.instance }} does not answer
          runbook_url: docs/runbook.md#tidegaugereplicadown

      - alert: TidegaugeDatabaseDown
        expr: min(tidegauge_database_up) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Tidegauge cannot use its database
          runbook_url: docs/runbook.md#tidegaugedatabasedown

      # Not a share of the input: one unreadable body counts once, however many spans it held.
      # The wait is longer than the range, so that one bad batch raises nothing.
      - alert: TidegaugeRejectingInput
        expr: sum by (kind, cause) (rate(tidegauge_ingest_rejected_total[15m])) > 0
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: Tidegauge keeps rejecting {{ $labels.kind }} input as {{ $labels.cause }}
          runbook_url: docs/runbook.md#tidegaugerejectinginput

      - alert: TidegaugeCheckCrashing
        expr: sum by (check) (increase(tidegauge_check_crashes_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Tidegauge's check of {{ $labels.check }} crashed
          runbook_url: docs/runbook.md#tidegaugecheckcrashing

      - alert: TidegaugeSheddingLoad
        expr: sum(rate(tidegauge_ingest_unavailable_total[5m])) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Tidegauge keeps answering senders with 503
          runbook_url: docs/runbook.md#tidegaugesheddingload

      - alert: TidegaugeJobStalled
        expr: max by (task) (tidegauge_job_overdue_seconds) > 600
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Tidegauge's job {{ $labels.task }} is {{ $value | humanizeDuration }} overdue
          runbook_url: docs/runbook.md#tidegaugejobstalled

      - alert: TidegaugeDeliveryStalled
        expr: max(tidegauge_outbox_oldest_age_seconds) > 300
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: A message from Tidegauge has waited {{ $value | humanizeDuration }} for delivery
          runbook_url: docs/runbook.md#tidegaugedeliverystalled

      - alert: TidegaugeMessageGivenUp
        expr: sum by (receiver) (increase(tidegauge_outbox_given_up_total[15m])) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The receiver {{ $labels.receiver }} refused a message from Tidegauge
          runbook_url: docs/runbook.md#tidegaugemessagegivenup

      # The share keeps an import into a roomy disk from reading as a trend.
      - alert: TidegaugeDiskFilling
        expr: |
          tidegauge_disk_free_bytes / tidegauge_disk_size_bytes < 0.4
          and predict_linear(tidegauge_disk_free_bytes[6h], 24 * 3600) < 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The disk of Tidegauge at {{ $labels.instance }} will be full within a day
          runbook_url: docs/runbook.md#tidegaugediskfilling

      - alert: TidegaugeDiskAlmostFull
        expr: tidegauge_disk_free_bytes / tidegauge_disk_size_bytes < 0.03
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The disk of Tidegauge at {{ $labels.instance }} is over 97% full
          runbook_url: docs/runbook.md#tidegaugediskalmostfull

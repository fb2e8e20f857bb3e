rule_files: [../../../deploy/prometheus/service.rules.yml]

tests:
  - name: one replica down warns, and the last one down pages in its place
    interval: 1m
    input_series:
      - {series: 'up{job="tidegauge", instance="a"}', values: 0x20}
      - {series: 'up{job="tidegauge", instance="b"}', values: 1 0 1x8 0x10}
    alert_rule_test:
      - {alertname: TidegaugeDown, eval_time: 1m}
      - {alertname: TidegaugeDown, eval_time: 8m}
      - alertname: TidegaugeReplicaDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: tidegauge, instance: a, severity: warning}
            exp_annotations:
              summary: The Tidegauge replica a does not answer
              runbook_url: docs/runbook.md#tidegaugereplicadown
      - {alertname: TidegaugeReplicaDown, eval_time: 20m}
      - alertname: TidegaugeDown
        eval_time: 14m
        exp_alerts: &down
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No Tidegauge replica answers, so no app is being watched
              runbook_url: docs/runbook.md#tidegaugedown

  - name: a target that is not scraped at all is down
    interval: 1m
    input_series:
      - {series: 'up{job="another"}', values: 1x5}
    alert_rule_test:
      - {alertname: TidegaugeDown, eval_time: 3m, exp_alerts: *down}

  - name: a lost database pages once, and a blip does not
    interval: 1m
    input_series:
      - {series: 'tidegauge_database_up{instance="a"}', values: 1 0 1 0x5}
      - {series: 'tidegauge_database_up{instance="b"}', values: 1 0 1 0x5}
    alert_rule_test:
      - {alertname: TidegaugeDatabaseDown, eval_time: 1m}
      - alertname: TidegaugeDatabaseDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Tidegauge cannot use its database
              runbook_url: docs/runbook.md#tidegaugedatabasedown

  - name: steady rejection warns, and one bad batch does not
    interval: 1m
    input_series:
      - {series: 'tidegauge_ingest_rejected_total{kind="span", cause="bad"}', values: 0+1x30}
      - {series: 'tidegauge_ingest_rejected_total{kind="log", cause="bad"}', values: 0 900x29}
    alert_rule_test:
      - {alertname: TidegaugeRejectingInput, eval_time: 14m}
      - alertname: TidegaugeRejectingInput
        eval_time: 22m
        exp_alerts:
          - exp_labels: {kind: span, cause: bad, severity: warning}
            exp_annotations:
              summary: Tidegauge keeps rejecting span input as bad
              runbook_url: docs/runbook.md#tidegaugerejectinginput

  - name: one crash of a check is told of
    interval: 1m
    input_series:
      - {series: 'tidegauge_check_crashes_total{check="tool"}', values: 0x5 1x25}
    alert_rule_test:
      - {alertname: TidegaugeCheckCrashing, eval_time: 4m}
      - alertname: TidegaugeCheckCrashing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {check: tool, severity: warning}
            exp_annotations:
              summary: Tidegauge's check of tool crashed
              runbook_url: docs/runbook.md#tidegaugecheckcrashing

  - name: lasting overload pages, and one burst does not
    interval: 1m
    input_series:
      - {series: tidegauge_ingest_unavailable_total, values: 0 50x19 50+5x15}
    alert_rule_test:
      - {alertname: TidegaugeSheddingLoad, eval_time: 4m}
      - {alertname: TidegaugeSheddingLoad, eval_time: 12m}
      - alertname: TidegaugeSheddingLoad
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Tidegauge keeps answering senders with 503
              runbook_url: docs/runbook.md#tidegaugesheddingload

  - name: a stalled job pages once, and one that catches up after a restart does not
    interval: 1m
    input_series:
      - {series: 'tidegauge_job_overdue_seconds{task="watch", instance="a"}', values: 0+60x20}
      - {series: 'tidegauge_job_overdue_seconds{task="watch", instance="b"}', values: 0+60x20}
      - {series: 'tidegauge_job_overdue_seconds{task="compact"}', values: 9000 9060 0x18}
    alert_rule_test:
      - {alertname: TidegaugeJobStalled, eval_time: 1m}
      - alertname: TidegaugeJobStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {task: watch, severity: critical}
            exp_annotations:
              summary: Tidegauge's job watch is 20m 0s overdue
              runbook_url: docs/runbook.md#tidegaugejobstalled

  - name: a receiver that stays down pages
    interval: 1m
    input_series:
      - {series: tidegauge_outbox_oldest_age_seconds, values: 0+60x8 0}
    alert_rule_test:
      - {alertname: TidegaugeDeliveryStalled, eval_time: 5m}
      - alertname: TidegaugeDeliveryStalled
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: A message from Tidegauge has waited 8m 0s for delivery
              runbook_url: docs/runbook.md#tidegaugedeliverystalled
      - {alertname: TidegaugeDeliveryStalled, eval_time: 9m}

  - name: a message that was given up pages
    interval: 1m
    input_series:
      - {series: 'tidegauge_outbox_given_up_total{receiver="slack"}', values: 0x3 1x30}
    alert_rule_test:
      - {alertname: TidegaugeMessageGivenUp, eval_time: 3m}
      - alertname: TidegaugeMessageGivenUp
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, receiver: slack}
            exp_annotations:
              summary: The receiver slack refused a message from Tidegauge
              runbook_url: docs/runbook.md#tidegaugemessagegivenup
      - {alertname: TidegaugeMessageGivenUp, eval_time: 25m}

  - name: a disk warns by its trend, and pages when almost full
    interval: 5m
    input_series:
      - {series: 'tidegauge_disk_free_bytes{instance="filling"}', values: 300-2x24}
      - {series: 'tidegauge_disk_free_bytes{instance="steady"}', values: 100x24}
      - {series: 'tidegauge_disk_free_bytes{instance="roomy"}', values: 900-10x24}
      - {series: 'tidegauge_disk_free_bytes{instance="full"}', values: 20x24}
      - {series: 'tidegauge_disk_size_bytes{instance="filling"}', values: 1000x24}
      - {series: 'tidegauge_disk_size_bytes{instance="steady"}', values: 1000x24}
      - {series: 'tidegauge_disk_size_bytes{instance="roomy"}', values: 1000x24}
      - {series: 'tidegauge_disk_size_bytes{instance="full"}', values: 1000x24}
    alert_rule_test:
      - alertname: TidegaugeDiskFilling
        eval_time: 2h
        exp_alerts:
          - exp_labels: {instance: filling, severity: warning}
            exp_annotations:
              summary: The disk of Tidegauge at filling will be full within a day
              runbook_url: docs/runbook.md#tidegaugediskfilling
      - alertname: TidegaugeDiskAlmostFull
        eval_time: 2h
        exp_alerts:
          - exp_labels: {instance: full, severity: critical}
            exp_annotations:
              summary: The disk of Tidegauge at full is over 97% full
              runbook_url: docs/runbook.md#tidegaugediskalmostfull

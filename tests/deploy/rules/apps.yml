rule_files: [../../../deploy/prometheus/apps.rules.yml]

tests:
  - name: one drift is one alert, whatever its consequences and however many replicas report it
    interval: 1m
    input_series:
      - series: >-
          tidegauge_alert_firing{app="desk", environment="live", kind="drift", layer="retrieval",
          instance="1"}
        values: 0 1 1 0
      - series: >-
          tidegauge_alert_firing{app="desk", environment="live", kind="drift", layer="retrieval",
          instance="2"}
        values: 0 1 1 0
      - series: tidegauge_drift_firing{app="desk", environment="live", layer="end_to_end"}
        values: 0 1 1 0
    alert_rule_test:
      - {alertname: TidegaugeDrift, eval_time: 0m}
      - alertname: TidegaugeDrift
        eval_time: 1m
        exp_alerts:
          - exp_labels:
              {app: desk, environment: live, kind: drift, layer: retrieval, severity: critical}
            exp_annotations:
              summary: desk (live) has drifted, first in retrieval
              runbook_url: docs/runbook.md#tidegaugedrift
      - {alertname: TidegaugeOutage, eval_time: 1m}
      - {alertname: TidegaugeDrift, eval_time: 3m}

  - name: each other kind raises its own alert at once
    interval: 1m
    input_series:
      - series: tidegauge_alert_firing{app="a", environment="live", kind="invariant", layer="tool"}
        values: 0 1
      - series: >-
          tidegauge_alert_firing{app="b", environment="live", kind="outage", layer="end_to_end"}
        values: 0 1
      - series: tidegauge_alert_firing{app="c", environment="live", kind="silence"}
        values: 0 1
    alert_rule_test:
      - {alertname: TidegaugeInvariant, eval_time: 0m}
      - {alertname: TidegaugeOutage, eval_time: 0m}
      - {alertname: TidegaugeSilence, eval_time: 0m}
      - {alertname: TidegaugeDrift, eval_time: 1m}
      - alertname: TidegaugeInvariant
        eval_time: 1m
        exp_alerts:
          - exp_labels:
              {app: a, environment: live, kind: invariant, layer: tool, severity: critical}
            exp_annotations:
              summary: a (live) caused an unapproved or repeated side effect
              runbook_url: docs/runbook.md#tidegaugeinvariant
      - alertname: TidegaugeOutage
        eval_time: 1m
        exp_alerts:
          - exp_labels:
              {app: b, environment: live, kind: outage, layer: end_to_end, severity: critical}
            exp_annotations:
              summary: Most requests of b (live) are failing
              runbook_url: docs/runbook.md#tidegaugeoutage
      - alertname: TidegaugeSilence
        eval_time: 1m
        exp_alerts:
          - exp_labels: {app: c, environment: live, kind: silence, severity: warning}
            exp_annotations:
              summary: c (live) has stopped sending traces
              runbook_url: docs/runbook.md#tidegaugesilence

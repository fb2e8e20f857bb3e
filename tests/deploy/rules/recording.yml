rule_files: [../../../deploy/prometheus/recording.rules.yml]

tests:
  - name: replicas' gauges count once, and environments are not pooled
    interval: 1m
    input_series:
      - {series: 'tidegauge_requests{app="a", environment="p", instance="1"}', values: 40}
      - {series: 'tidegauge_requests{app="a", environment="p", instance="2"}', values: 40}
      - {series: 'tidegauge_requests{app="a", environment="s", instance="1"}', values: 3}
      - {series: 'tidegauge_outcome_ratio{outcome="error", instance="1"}', values: 0.25}
      - {series: 'tidegauge_outcome_ratio{outcome="error", instance="2"}', values: 0.25}
      - {series: 'tidegauge_layer_failure_ratio{layer="tool", instance="1"}', values: 0.5}
      - {series: 'tidegauge_layer_failure_ratio{layer="tool", instance="2"}', values: 0.5}
    promql_expr_test:
      - expr: app:tidegauge_requests:max
        exp_samples:
          - {labels: 'app:tidegauge_requests:max{app="a", environment="p"}', value: 40}
          - {labels: 'app:tidegauge_requests:max{app="a", environment="s"}', value: 3}
      - expr: app:tidegauge_outcome_ratio:max
        exp_samples: [{labels: 'app:tidegauge_outcome_ratio:max{outcome="error"}', value: 0.25}]
      - expr: app:tidegauge_layer_failure_ratio:max
        exp_samples: [{labels: 'app:tidegauge_layer_failure_ratio:max{layer="tool"}', value: 0.5}]

  - name: replicas' counters add up
    interval: 1m
    input_series:
      - {series: 'tidegauge_ingest_accepted_total{kind="span", instance="1"}', values: 0+60x10}
      - {series: 'tidegauge_ingest_accepted_total{kind="span", instance="2"}', values: 0+120x10}
      - {series: 'tidegauge_ingest_rejected_total{cause="c", instance="1"}', values: 0+60x10}
      - {series: 'tidegauge_ingest_rejected_total{cause="c", instance="2"}', values: 0+60x10}
    promql_expr_test:
      - expr: round(kind:tidegauge_ingest_accepted:rate5m, 0.5)
        eval_time: 10m
        exp_samples: [{labels: '{kind="span"}', value: 3}]
      - expr: round(kind_cause:tidegauge_ingest_rejected:rate5m, 0.5)
        eval_time: 10m
        exp_samples: [{labels: '{cause="c"}', value: 2}]

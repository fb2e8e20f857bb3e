# Every replica reports the same gauges, so they are combined by max. Counters are each process's
# own, so they are summed.
groups:
  - name: tidegauge-recording
    rules:
      - record: app:tidegauge_requests:max
        expr: max by (app, environment, frame, window) (tidegauge_requests)

      - record: app:tidegauge_outcome_ratio:max
        expr: max by (app, environment, frame, outcome, window) (tidegauge_outcome_ratio)

      - record: app:tidegauge_layer_failure_ratio:max
        expr: max by (app, environment, frame, layer, window) (tidegauge_layer_failure_ratio)

      - record: kind:tidegauge_ingest_accepted:rate5m
        expr: sum by (kind) (rate(tidegauge_ingest_accepted_total[5m]))

      - record: kind_cause:tidegauge_ingest_rejected:rate5m
        expr: sum by (kind, cause) (rate(tidegauge_ingest_rejected_total[5m]))

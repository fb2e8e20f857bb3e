# An OpenTelemetry Collector that sends every trace both to your trace store and to Tidegauge.
#
#   TRACE_STORE_URL=http://tempo:4318 TIDEGAUGE_URL=http://tidegauge:4318 TIDEGAUGE_KEY=... \
#     otelcol --config deploy/otel-collector.yml
#
# Both listen on 4318 by default: on one host, start Tidegauge with another `--port`.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:COLLECTOR_HOST:-127.0.0.1}:4317
      http:
        endpoint: ${env:COLLECTOR_HOST:-127.0.0.1}:4318

processors:
  batch:
    # Spans that carry prompts are large.
    send_batch_size: 256
    send_batch_max_size: 256

# Before release 0.144 of the Collector, write `otlphttp` wherever this file has `otlp_http`.
exporters:
  otlp_http/store:
    endpoint: ${env:TRACE_STORE_URL}
  otlp_http/tidegauge:
    endpoint: ${env:TIDEGAUGE_URL}
    # A key with the `ingest` scope. Leave the header out if Tidegauge has no keys.
    headers:
      Authorization: Bearer ${env:TIDEGAUGE_KEY}

service:
  pipelines:
    traces/store:
      receivers: [otlp]
      processors: [batch]
      exporters: [otlp_http/store]
    # A pipeline of its own: a sampler that keeps errors for the store would bias the rates.
    traces/tidegauge:
      receivers: [otlp]
      processors: [batch]
      exporters: [otlp_http/tidegauge]
    # Some libraries send prompts and replies as log records.
    logs/tidegauge:
      receivers: [otlp]
      processors: [batch]
      exporters: [otlp_http/tidegauge]

"""OpenTelemetry, without any I/O: bytes to spans, and spans to a `Trace`."""

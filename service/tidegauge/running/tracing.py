"""OpenTelemetry, for a function that runs in this process. The app brings it, or does without."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

_IS_INSTALLED = find_spec("opentelemetry.trace") is not None


@contextmanager
def within(traceparent: str) -> Iterator[None]:
    """Spans begun here are children of the call."""
    if not _IS_INSTALLED:
        yield
        return
    from opentelemetry import context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    token = context.attach(TraceContextTextMapPropagator().extract({"traceparent": traceparent}))
    try:
        yield
    finally:
        context.detach(token)


def flush(seconds: float) -> None:
    if not _IS_INSTALLED:
        return
    from opentelemetry import trace

    if force_flush := getattr(trace.get_tracer_provider(), "force_flush", None):
        # The SDK ignores its own timeout while it retries an export.
        flushing = threading.Thread(target=force_flush, name="flush", daemon=True)
        flushing.start()
        flushing.join(seconds)

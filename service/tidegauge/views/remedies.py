"""What to do about spans, posts and content that do not get through."""

import re
from collections.abc import Collection

from tidegauge.attribution.gaps import Gap
from tidegauge.ingest.refusals import Fault, Refusal
from tidegauge.ledger.entry import State
from tidegauge.views.libraries import LIBRARIES, library_of

# These are mended by a switch, which each library has its own name for.
CONTENT_GAPS = (Gap.CONTENT, Gap.PROMPT)

_PLUMBING = re.compile(
    r"\b(fastapi|flask|django|starlette|asgi|wsgi|https?|httpx|requests|urllib3?|aiohttp|express"
    r"|undici|next\.js|grpc|sqlalchemy|psycopg2?|redis|tomcat|AspNetCore|otelhttp)(\b|_)",
    re.IGNORECASE,
)
_OTLP_SENDER = re.compile(r"OTel[- ]", re.IGNORECASE)
_COLLECTOR = re.compile(r"OpenTelemetry Collector|otelcol|Alloy", re.IGNORECASE)
_CAUSES = {
    Fault.NO_KEY: "It had no key",
    Fault.UNKNOWN_KEY: "Its key is unknown, revoked, or not sent as `Bearer KEY`",
    Fault.WRONG_SCOPE: "Its key may not send traces",
    Fault.FOREIGN_SOURCE: "It came from a web page, or named a host other than localhost",
    Fault.WRONG_PATH: "Nothing takes posts at this path",
    Fault.WRONG_TYPE: "Its Content-Type or Content-Encoding is not one that is read",
    Fault.GRPC: "It spoke gRPC, or other HTTP/2, to the HTTP port",
}
_REMEDIES = {
    Fault.WRONG_SCOPE: "Use one from `tidegauge keys create --scope ingest`",
    Fault.FOREIGN_SOURCE: "Send from a server. To be reached by another name, as from a container,"
    " make a key with `tidegauge keys create --scope ingest`",
    Fault.WRONG_TYPE: "Send OTLP as application/x-protobuf or application/json, plain or gzipped",
    Fault.GRPC: "Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf and use the HTTP exporter, or send"
    " to the port that `--grpc-port` opens",
}


def for_gap(gap: Gap, scopes: Collection[str]) -> str:
    """`scopes` are those of some traces that have the gap."""
    used = set(map(library_of, scopes)) if gap in CONTENT_GAPS else set()
    advice = [f"With {each.name}, {each.content}" for each in LIBRARIES if each in used]
    return ". ".join(advice) or gap.remedy


def for_unread(scope: str, state: State) -> str:
    if state is State.OPEN:
        return (
            "Their traces are read when the root span comes, or `settle_after` has passed."
            " If it never comes, export the service that starts the trace here too"
        )
    if library := library_of(scope):
        return f"None is a model, retrieval or tool call. With {library.name}, {library.calls}"
    if _PLUMBING.search(scope):
        return (
            "These are a web server's or a client's spans, which is right for a health check."
            " If these routes call a model, instrument the model's client too"
        )
    return (
        "None was read as a model, retrieval or tool call. If some are, add an instrumentation for"
        " the model's client, or set `gen_ai.operation.name` or `tidegauge.layer` on them"
    )


def cause_of(refusal: Refusal) -> str:
    return _CAUSES[Fault(refusal.code)]


def for_refusal(refusal: Refusal) -> str:
    fault = Fault(refusal.code)
    if fault is Fault.WRONG_PATH:
        return _for_path(refusal)
    return _REMEDIES.get(fault) or _for_key(refusal.sender)


def _for_key(sender: str) -> str:
    if _COLLECTOR.match(sender):
        return "Put `Authorization: Bearer KEY` under the exporter's `headers`"
    if _OTLP_SENDER.match(sender):
        return 'Set OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20KEY"'
    if sender.lower().startswith("langfuse"):
        return "Set LANGFUSE_SECRET_KEY to an ingest key"
    return "Send an ingest key in the header `Authorization: Bearer KEY`"


def _for_path(refusal: Refusal) -> str:
    is_collector = _COLLECTOR.match(refusal.sender)
    if refusal.path.endswith("/metrics"):
        if is_collector:
            return "Metrics are not taken. Take this exporter out of the metrics pipeline"
        return "Metrics are not taken, and traces lose nothing. Set OTEL_METRICS_EXPORTER=none"
    if is_collector:
        return "Give the exporter's `endpoint` no path: the Collector adds /v1/traces"
    if refusal.path.endswith(("/v1/traces", "/v1/logs")):
        return "Give OTEL_EXPORTER_OTLP_ENDPOINT no path: the exporter adds /v1/traces"
    if _OTLP_SENDER.match(refusal.sender):
        return (
            "An exporter's `endpoint`, or OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, is used as it is."
            " End it with /v1/traces"
        )
    return "Post OTLP to /v1/traces, and native traces to /api/v1/traces"

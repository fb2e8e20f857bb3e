"""Traffic of real sizes: RAG requests made of MTRAG's texts, and recorded runs of agents.

Ids and times are new in each copy. MTRAG is IBM's (Katsis et al.), and is read from a data folder.
"""

import itertools
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from load import BATCH, Post, Simulated
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tidegauge.otlp.encodings import JSON, PROTOBUF, decode

CAPTURES = Path(__file__).parents[1] / "tests" / "otlp" / "agent_captures"


class RealRag(Simulated):
    """The same five spans, with a task's question, its passages and a model's answer."""

    def __init__(self, data: Path) -> None:
        super().__init__()
        tasks = map(json.loads, (data / "rag_mtrag.jsonl").read_text().splitlines())
        self._exchanges = itertools.cycle(
            (task["question"], [each["text"] for each in task["passages"]], response["answer"])
            for task in tasks
            for response in task["responses"]
        )

    def _exchange(self) -> tuple[str, list[str], str]:
        return next(self._exchanges)


def agent_runs(traces: int) -> Iterator[Post]:
    """Eight frameworks' runs of twelve scenarios, in turn."""
    expected = map(json.loads, (CAPTURES / "expected.jsonl").read_text().splitlines())
    runs = itertools.cycle([_run(CAPTURES / e["file"], e["trace_id"]) for e in expected])
    for _ in range(traces // BATCH):
        body = b"".join(_anew(run) for run in itertools.islice(runs, BATCH))
        yield Post("/v1/traces", PROTOBUF, body, BATCH)


def _run(file: Path, trace_id: str) -> ExportTraceServiceRequest:
    media_type = JSON if file.suffix == ".json" else PROTOBUF
    request, _ = decode(file.read_bytes(), media_type, ExportTraceServiceRequest)
    for scope in _scopes(request):
        for at in reversed(range(len(scope.spans))):
            if scope.spans[at].trace_id.hex() != trace_id:
                del scope.spans[at]
    return request


def _anew(run: ExportTraceServiceRequest) -> bytes:
    spans = [span for scope in _scopes(run) for span in scope.spans]
    trace_id, later = os.urandom(16), time.time_ns() - max(s.end_time_unix_nano for s in spans)
    for span in spans:
        span.trace_id = trace_id
        span.start_time_unix_nano += later
        span.end_time_unix_nano += later
    return run.SerializeToString()


def _scopes(request: ExportTraceServiceRequest) -> list[Any]:
    return [scope for resource in request.resource_spans for scope in resource.scope_spans]

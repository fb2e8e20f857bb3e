"""Seeded, simulated RAG traffic, and a sender for a server on loopback.

A trace has five OpenInference spans and is about 4 KB. Its words follow Zipf's law, so that it
compresses about as well as prose does.
"""

import http.client
import itertools
import json
import os
import random
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any, NamedTuple

import grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

BATCH = 100
APP = "rag-bench"
_EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
_MS = 10**6
_SYSTEM = "You are a support assistant. Answer only from the context and cite your sources."
_FIELDS = {str: "string_value", int: "int_value", float: "double_value"}


class Post(NamedTuple):
    path: str
    content_type: str
    body: bytes
    traces: int


class Sent(NamedTuple):
    traces: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.traces / self.seconds


class Simulated:
    """What it says depends only on the seed. Ids are new each time."""

    def __init__(self, seed: int = 0) -> None:
        self._rng = rng = random.Random(seed)
        letters = "etaoinshrdlcumwfgypbvk"
        weights = range(len(letters) + 2, 2, -1)
        self._words = [
            "".join(rng.choices(letters, weights, k=rng.randint(2, 9))) for _ in range(8000)
        ]
        self._zipf = list(itertools.accumulate(1 / rank for rank in range(1, 8001)))

    def commonest(self, count: int) -> list[str]:
        return self._words[:count]

    def batches(self, traces: int, apps: int = 1) -> Iterator[Post]:
        """OTLP requests of `BATCH` traces, from each app in turn."""
        for number in range(traces // BATCH):
            request = ExportTraceServiceRequest()
            resource = request.resource_spans.add()
            name = f"{APP}-{number % apps}" if number % apps else APP
            _set(resource.resource, {"service.name": name})
            spans = resource.scope_spans.add().spans
            for _ in range(BATCH):
                self._add_trace(spans)
            yield Post("/v1/traces", "application/x-protobuf", request.SerializeToString(), BATCH)

    def singles(self, traces: int) -> Iterator[Post]:
        """The same requests as native traces, one to a post."""
        for _ in range(traces):
            question, documents, answer = self._exchange()
            found = [{"id": self._name("doc", 100_000), "text": text} for text in documents]
            steps = [
                {"layer": "retrieval", "query": question, "documents": found},
                {"layer": "context", "text": "\n".join([_SYSTEM, *documents, question])},
                {"layer": "generation", "model": "gpt-4o", "output": answer},
                {"layer": "tool", "name": "lookup_order", "result": {"status": "shipped"}},
            ]
            trace = {"id": os.urandom(16).hex(), "app": APP, "user": self._name("user", 5000)}
            trace |= {"input": question, "output": answer, "steps": steps}
            yield Post("/api/v1/traces", "application/json", json.dumps(trace).encode(), 1)

    def _add_trace(self, spans: Any) -> None:
        rng, (question, documents, answer) = self._rng, self._exchange()
        retriever: dict[str, Any] = {"input.value": question}
        for index, text in enumerate(documents):
            document = {"id": self._name("doc", 100_000), "content": text, "score": rng.random()}
            retriever |= {
                f"retrieval.documents.{index}.document.{k}": document[k] for k in document
            }
        model = {
            "llm.provider": "openai",
            "llm.model_name": rng.choice(["gpt-4o-mini", "gpt-4o", "gpt-4.1-mini"]),
            "llm.input_messages.0.message.role": "system",
            "llm.input_messages.0.message.content": _SYSTEM,
            "llm.input_messages.1.message.role": "user",
            "llm.input_messages.1.message.content": "\n".join([*documents, question]),
            "llm.output_messages.0.message.role": "assistant",
            "llm.output_messages.0.message.content": answer,
            "llm.token_count.prompt": (prompt := rng.randint(200, 1200)),
            "llm.token_count.completion": (completion := rng.randint(30, 300)),
            "llm.token_count.total": prompt + completion,
        }
        tool = {
            "tool.name": "lookup_order",
            "input.value": json.dumps({"order_id": rng.randrange(10**7)}),
            "output.value": json.dumps({"status": rng.choice(["shipped", "pending"])}),
        }
        chain = {"input.value": question, "output.value": answer}
        chain |= {"session.id": self._name("session", 50_000), "user.id": self._name("user", 5000)}
        trace_id, root_id, now = os.urandom(16), os.urandom(8), time.time_ns()
        failing = ("TOOL", "CHAIN") if rng.random() < 0.02 else ()
        checked = rng.randint(2, 30)  # In milliseconds before the end, as are the next three.
        called = checked + rng.randint(5, 80)
        prompted = called + round(rng.lognormvariate(6.6, 0.5))
        began = prompted + rng.randint(20, 120)
        for name, kind, attributes, start, end in (
            ("retrieve", "RETRIEVER", retriever, began, prompted),
            ("generate", "LLM", model, prompted, called),
            ("lookup_order", "TOOL", tool, called, checked),
            ("check_output", "GUARDRAIL", {"output.value": "pass"}, checked, 0),
            ("rag_query", "CHAIN", chain, began, 0),
        ):
            span = spans.add(
                trace_id=trace_id,
                span_id=root_id if kind == "CHAIN" else os.urandom(8),
                parent_span_id=b"" if kind == "CHAIN" else root_id,
                name=name,
                start_time_unix_nano=now - start * _MS,
                end_time_unix_nano=now - end * _MS,
                status={"code": 2 if kind in failing else 1},
            )
            _set(span, {"openinference.span.kind": kind, **attributes})

    def _exchange(self) -> tuple[str, list[str], str]:
        documents = [self._text(28, 40) for _ in range(3)]
        return self._text(12, 12) + "?", documents, self._text(25, 45) + "."

    def _text(self, fewest: int, most: int) -> str:
        words = self._rng.randint(fewest, most)
        return " ".join(self._rng.choices(self._words, cum_weights=self._zipf, k=words))

    def _name(self, kind: str, among: int) -> str:
        return f"{kind}-{self._rng.randrange(among)}"


def _set(owner: Any, attributes: Mapping[str, Any]) -> None:
    for key, value in attributes.items():
        setattr(owner.attributes.add(key=key).value, _FIELDS[type(value)], value)


def send(port: int, posts: Iterable[Post], connections: int = 4, seconds: float = 900) -> Sent:
    """Post until all is sent or the time is up. Any reply but 200 ends the benchmark."""
    waiting, lock, started = iter(posts), Lock(), time.monotonic()

    def take() -> Post | None:
        with lock:
            return next(waiting, None) if time.monotonic() - started < seconds else None

    def post_all(_number: int) -> int:
        traces, connection = 0, http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        while post := take():
            headers = {"Content-Type": post.content_type, "x-mlflow-experiment-id": "0"}
            connection.request("POST", post.path, post.body, headers)
            reply = connection.getresponse()
            said = reply.read()
            if reply.status != 200:
                raise SystemExit(f"the server answered {reply.status}: {said[:200]!r}")
            traces += post.traces
        return traces

    with ThreadPoolExecutor(connections) as pool:
        return Sent(sum(pool.map(post_all, range(connections))), time.monotonic() - started)


def send_by_grpc(port: int, posts: Sequence[Post], connections: int = 4) -> Sent:
    """OTLP bodies, so many at a time. An error's status ends the benchmark."""
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        export, started = channel.unary_unary(_EXPORT), time.monotonic()
        with ThreadPoolExecutor(connections) as pool:
            list(pool.map(lambda post: export(post.body, timeout=120), posts))
        return Sent(sum(post.traces for post in posts), time.monotonic() - started)

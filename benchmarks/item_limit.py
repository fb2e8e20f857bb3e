"""One request at the item limit: the service's peak memory, and the longest wait of a small post.

python benchmarks/item_limit.py
"""

import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import servers
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

ITEMS = 100_000
SMALL = {"app": "small", "input": "What is the hotel limit?", "output": "It is 750 CNY a night."}


def native() -> tuple[str, bytes, str]:
    lines = (json.dumps(SMALL | {"app": "large", "id": f"t{n}"}) for n in range(ITEMS))
    return "/api/v1/traces", "\n".join(lines).encode(), "application/json"


def otlp() -> tuple[str, bytes, str]:
    request, now = ExportTraceServiceRequest(), time.time_ns()
    spans = request.resource_spans.add().scope_spans.add().spans
    for number in range(1, ITEMS + 1):
        ids = {"trace_id": number.to_bytes(16), "span_id": number.to_bytes(8)}
        span = spans.add(**ids, name="chat", start_time_unix_nano=now, end_time_unix_nano=now)
        for key, value in (("gen_ai.operation.name", "chat"), ("gen_ai.request.model", "a-model")):
            span.attributes.add(key=key).value.string_value = value
    return "/v1/traces", request.SerializeToString(), "application/x-protobuf"


def measure(path: str, body: bytes, media_type: str) -> str:
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.tidegauge(f"sqlite:///{folder}/limit.db") as server,
        httpx.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=300) as http,
        ThreadPoolExecutor(1) as pool,
    ):
        began, waits = time.monotonic(), []
        large = pool.submit(http.post, path, content=body, headers={"content-type": media_type})
        while not large.done():
            waits.append(http.post("/api/v1/traces", json=SMALL).raise_for_status().elapsed)
            time.sleep(0.05)
        large.result().raise_for_status()
        seconds, longest = time.monotonic() - began, max(waits).total_seconds()
        return f"{seconds:.0f} s | {server.peak_mebibytes():.0f} MiB | {longest:.2f} s"


if __name__ == "__main__":
    print("| 100,000 traces | Answered in | Peak of all processes | Longest small post |")
    print("|---|---|---|---|")
    for name, make in (("Native", native), ("OTLP", otlp)):
        print(f"| {name} | {measure(*make())} |", flush=True)

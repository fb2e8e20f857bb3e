import socket

import grpc
import pytest
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.logs.v1.logs_service_pb2_grpc import LogsServiceStub
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from tests.support.command import cli
from tests.support.programs import eventually, free_port
from tests.support.service import serving
from tidegauge.errors import UnavailableError

EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"


@pytest.fixture
def channel(start, sqlite_url):
    port = free_port()
    service = start(sqlite_url, grpc_port=port)
    with grpc.insecure_channel(f"127.0.0.1:{port}") as opened:
        opened.service = service
        yield opened


def refusal(channel, body=b"", **options):
    with pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary(EXPORT)(body, timeout=30, **options)
    return caught.value.code().name


def is_refused(channel):
    return channel.unary_unary(EXPORT).future(b"", timeout=30).exception() is not None


def test_the_real_exporter_is_answered_after_the_commit_and_a_stop_waits_for_calls(sqlite_url):
    port, provider = free_port(), TracerProvider()
    with serving("serve", "--database", sqlite_url, "--grpc-port", port, "--no-auth") as service:
        exporter = OTLPSpanExporter(f"http://127.0.0.1:{port}", compression=grpc.Compression.Gzip)
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        chat = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": "Hello there."}
        with provider.get_tracer("test").start_as_current_span("chat", attributes=chat) as span:
            trace_id = f"{span.get_span_context().trace_id:032x}"
        assert service.trace(trace_id)["outcome"] == "answered"

        def sent_while_it_stops():
            channel.unary_unary(EXPORT)(b"")  # Once this is answered, the earlier call has begun.
            service.process.terminate()
            eventually(lambda: is_refused(channel))
            yield b""

        with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
            assert channel.stream_unary(EXPORT)(sent_while_it_stops(), timeout=30) == b""
        assert service.process.wait(30) == 0
        provider.shutdown()


def test_a_key_is_needed_once_one_exists(channel, sqlite_url):
    def metadata(scope):
        made = cli("keys", "create", "--scope", scope, "--database", sqlite_url)
        return [("authorization", f"Bearer {made.stdout.strip()}")]

    ingest, read = metadata("ingest"), metadata("read")
    eventually(lambda: channel.service.runtime.keyring.is_stale)
    assert refusal(channel) == "UNAUTHENTICATED"
    assert refusal(channel, metadata=read) == "PERMISSION_DENIED"
    assert channel.unary_unary(EXPORT)(b"", metadata=ingest) == b""
    listed = channel.service.http.get("/api/v1/ingest", headers=dict(read)).json()
    assert {each["code"] for each in listed["refused"]} == {"no_key", "wrong_scope"}
    assert listed["rejections"] == []


def test_bad_items_are_counted_in_a_partial_success(channel):
    spans = traces.ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": [{}]}]}])
    reply = channel.unary_unary(EXPORT)(spans.SerializeToString())
    assert traces.ExportTraceServiceResponse.FromString(reply).partial_success.rejected_spans == 1
    scope = {"log_records": [{"event_name": "gen_ai.choice"}]}
    records = logs.ExportLogsServiceRequest(resource_logs=[{"scope_logs": [scope]}])
    assert LogsServiceStub(channel).Export(records).partial_success.rejected_log_records == 1


def test_only_an_outage_has_a_status_that_exporters_retry(channel, monkeypatch):
    assert refusal(channel, b"\xff\xff") == "INVALID_ARGUMENT"
    bomb = {"body": bytes(65 * 2**20), "compression": grpc.Compression.Gzip}
    assert refusal(channel, **bomb) == "RESOURCE_EXHAUSTED"

    def busy(*_arguments):
        raise UnavailableError("the store is busy")

    monkeypatch.setattr(channel.service.runtime.workshop, "do", busy)
    assert refusal(channel) == "UNAVAILABLE"


def test_a_port_in_use_is_named(sqlite_url):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ended = cli("serve", "--database", sqlite_url, "--port", 0, "--grpc-port", port)
    assert ended.returncode == 2
    assert f"127.0.0.1:{port} for gRPC" in ended.stderr

import pytest
from fastapi.testclient import TestClient
from google.rpc.status_pb2 import Status

PROTOBUF = "application/x-protobuf"


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [("POST", "/v1/metrics", 404), ("PUT", "/v1/traces", 405), ("POST", "/v1/traces", 500)],
)
def test_every_error_of_otlp_is_a_status(lite, monkeypatch, method, path, status):
    monkeypatch.setattr("tidegauge.server.api.otlp.read_body", None)
    http = TestClient(lite.http.app, "http://127.0.0.1", raise_server_exceptions=False)
    reply = http.request(method, path, headers={"content-type": PROTOBUF})
    assert (reply.status_code, reply.headers["content-type"]) == (status, PROTOBUF)
    assert Status.FromString(reply.content).message

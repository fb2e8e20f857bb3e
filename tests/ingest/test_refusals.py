import socket

import pytest
from sqlalchemy import func, select

from tests.support.service import serving
from tidegauge.access import keys
from tidegauge.access.keys import KeyScope
from tidegauge.ingest.refusals import KIND_LIMIT, refusals
from tidegauge.lifecycle.backup import back_up, restore

EXPORTER = {"user-agent": "OTel-OTLP-Exporter-Python/1.30.0"}


def refused(service):
    return service.get("ingest")["refused"]


def rows(service):
    with service.runtime.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(refusals))


@pytest.mark.parametrize(
    ("path", "code", "remedy"),
    [
        ("/v1/traces/v1/traces", "wrong_path", "OTEL_EXPORTER_OTLP_ENDPOINT no path"),
        ("/", "wrong_path", "End it with /v1/traces"),
        ("/v1/metrics", "wrong_path", "OTEL_METRICS_EXPORTER=none"),
        ("/v1/traces", "wrong_type", "application/x-protobuf"),
    ],
)
def test_a_post_to_a_wrong_path_or_of_a_wrong_type_is_listed(lite, path, code, remedy):
    for _ in range(2):
        lite.http.post(path, content=b"x", headers=EXPORTER | {"content-type": "text/csv"})
    [found] = refused(lite)
    assert (found["code"], found["path"], found["posts"]) == (code, path, 2)
    assert remedy in found["remedy"]
    assert 'id="arrived"' in lite.http.get("/").text


def test_a_post_that_is_not_for_ingest_is_not_listed(lite):
    assert lite.http.post("/api/v1/alerts/none/accept").status_code == 404
    assert lite.http.get("/v1/metrics").status_code == 404
    assert refused(lite) == []


def test_faults_of_keys_are_told_apart_and_no_key_is_stored(service, monkeypatch):
    monkeypatch.setattr("tidegauge.access.keyring.Keyring.is_stale", True)
    reader, stranger = keys.new_secret(), keys.new_secret()
    service.runtime.database.transact(
        lambda db: keys.register(db, reader, KeyScope.READ, "", service.clock())
    )
    post = service.http.post
    post("/v1/traces")
    post("/v1/traces", headers={"authorization": f"Bearer {stranger}", "user-agent": stranger})
    service.http.headers["authorization"] = f"Bearer {reader}"
    post("/v1/traces")
    post(f"/{stranger}/v1/traces?key={stranger}")
    assert {(each["code"], each["status"], each["path"]) for each in refused(service)} == {
        ("no_key", 401, "/v1/traces"),
        ("unknown_key", 401, "/v1/traces"),
        ("wrong_scope", 403, "/v1/traces"),
        ("wrong_path", 403, "/…/v1/traces"),
    }
    assert stranger not in service.stored()
    assert reader not in service.stored()


def test_many_kinds_of_post_are_all_counted_in_few_rows_that_expire(service):
    for number in range(90):
        service.http.post("/", headers={"user-agent": f"curl/{number}"})
        if number % 30 == 29:
            assert sum(each["posts"] for each in refused(service)) == number + 1
    assert rows(service) == KIND_LIMIT + 1
    service.clock.advance(days=8)
    service.run("compact")
    assert rows(service) == 0


def test_a_refused_post_does_not_stop_a_restore(lite, start, tmp_path):
    new = start(f"sqlite:///{tmp_path}/new.db")
    for each, path in ((lite, "/v1/metrics"), (new, "/")):
        each.http.post(path)
        assert refused(each)
    back_up(lite.runtime.database, tmp_path / "backup", lambda _: None)
    restore(tmp_path / "backup", new.runtime.database, lambda _: None)
    assert refused(new) == refused(lite)


def test_grpc_spoken_to_the_http_port_is_listed(sqlite_url):
    with serving("serve", "--database", sqlite_url) as api:
        with socket.create_connection(("127.0.0.1", api.port), timeout=30) as connection:
            connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
            connection.recv(1024)
        assert [each["code"] for each in refused(api)] == ["grpc"]

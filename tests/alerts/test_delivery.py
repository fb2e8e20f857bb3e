import base64
import hmac

import pytest

from tests.support.command import cli
from tests.support.receiver import receiving
from tests.support.samples import answer, error

OUTAGE = [error() for _ in range(20)]


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


def taken(receiver):
    return [each.json for each in receiver.requests if each.status == 200]


def test_a_receiver_that_is_down_and_a_restart_lose_no_alert(start, database_url, clock, receiver):
    notify = [{"kind": "webhook", "url": receiver.url}]
    first = start(database_url, notify=notify)
    receiver.answer = lambda request: (503, {})
    first.watch(OUTAGE)
    first.run("deliver", "deliver")
    assert len(receiver.requests) == 1
    clock.advance(seconds=2)
    first.run("deliver")
    assert len(receiver.requests) == 2
    clock.advance(minutes=6)
    alerts = first.watch([answer() for _ in range(20)])
    assert first.gauge("outbox_pending") == [2]

    receiver.answer = lambda request: (200, {})
    second = start(database_url, notify=notify)
    second.run("deliver", "deliver", "deliver")
    assert [each["alerts"][0]["state"] for each in taken(receiver)] == ["firing", "resolved"]
    assert taken(receiver)[-1] == {"alerts": alerts}
    assert len({each.headers["webhook-id"] for each in receiver.requests}) == 2
    assert second.gauge("outbox_pending") == [0]


@pytest.mark.parametrize(
    ("given", "key"),
    [("s3cret", b"s3cret"), ("whsec_czNjcmV0cw==", b"s3crets"), ("whsec_a b", b"whsec_a b")],
)
def test_a_webhook_is_signed(start, sqlite_url, receiver, monkeypatch, given, key):
    monkeypatch.setenv("HOOK_SECRET", given)
    service = start(sqlite_url, notify=[{"url": receiver.url, "secret_env": "HOOK_SECRET"}])
    service.watch(OUTAGE)
    service.run("deliver")
    [request] = receiver.requests
    signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode()
    digest = hmac.digest(key, signed + request.raw, "sha256")
    assert request.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"


def test_alertmanager_is_reminded_with_the_same_labels_until_the_end(
    start, sqlite_url, clock, receiver
):
    service = start(sqlite_url, notify=[{"kind": "alertmanager", "url": receiver.url}])
    service.watch(OUTAGE)
    service.run("remind", "deliver", "deliver", "remind", "deliver")
    clock.advance(minutes=6)
    service.watch([answer() for _ in range(20)])
    service.run("deliver", "remind", "deliver")
    sent = [alert for [alert] in taken(receiver)]
    assert ["endsAt" in alert for alert in sent] == [False, False, True]
    assert sent[0]["labels"] == sent[1]["labels"] == sent[2]["labels"]
    assert {each.path for each in receiver.requests} == {"/api/v2/alerts"}


def test_names_stay_text_in_slack(start, sqlite_url, receiver):
    service = start(sqlite_url, notify=[{"kind": "slack", "url": receiver.url}])
    service.watch([error(app="<!channel> & co") for _ in range(20)])
    service.run("deliver")
    assert b"&lt;!channel&gt; &amp; co" in receiver.requests[0].raw
    assert b"<!channel>" not in receiver.requests[0].raw


def test_a_receiver_hears_only_of_its_environments(start, sqlite_url, receiver):
    service = start(sqlite_url, notify=[{"url": receiver.url, "environments": ["production"]}])
    assert len(service.watch(OUTAGE + [error(environment="staging") for _ in range(20)])) == 2
    service.run("deliver")
    assert [each["alerts"][0]["environment"] for each in taken(receiver)] == ["production"]


def test_the_test_command_says_whether_each_receiver_took_it(tmp_path, receiver):
    config = tmp_path / "settings.toml"
    config.write_text(f'[[notify]]\nkind = "webhook"\nurl = "{receiver.url}/secret-path"')
    assert cli("notify", "test", "--config", config).returncode == 0
    receiver.answer = lambda request: (404, {})
    result = cli("notify", "test", "--config", config)
    assert result.returncode == 1
    assert "404" in result.stdout
    assert "secret-path" not in result.stdout + result.stderr

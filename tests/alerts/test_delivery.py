import base64
import hmac
import re
import threading

import pytest
from structlog.testing import capture_logs

from tests.support.command import cli
from tests.support.receiver import misbehaving, receiving
from tests.support.samples import answer, error
from tests.support.service import eventually
from tidegauge.alerts.messages import KINDS
from tidegauge.config.notify import Receiver
from tidegauge.outbox.sending import DeliveryError, Destination, send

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


def test_slacks_reason_reaches_the_log_and_the_test_command(start, sqlite_url, tmp_path, receiver):
    receiver.answer = lambda request: (410, "channel_is_archived")
    service = start(sqlite_url, notify=[{"kind": "slack", "url": receiver.url}])
    service.watch(OUTAGE)
    with capture_logs() as logged:
        service.run("deliver")
    assert any("channel_is_archived" in each.get("cause", "") for each in logged)
    config = tmp_path / "settings.toml"
    config.write_text(f'[[notify]]\nkind = "slack"\nurl = "{receiver.url}"')
    assert "channel_is_archived" in cli("notify", "test", "--config", config).stdout


def states(receiver):
    return [each["alerts"][0]["state"] for each in taken(receiver)]


@pytest.mark.parametrize(
    ("status", "is_given_up"), [(400, True), (404, True), (410, True), (429, False), (503, False)]
)
def test_a_lasting_refusal_does_not_block_what_is_behind_it(
    start, database_url, clock, receiver, status, is_given_up
):
    service = start(database_url, notify=[{"url": receiver.url}])
    receiver.answer = lambda r: (status if r.json["alerts"][0]["state"] == "firing" else 200, {})
    service.watch(OUTAGE)
    service.run("deliver")
    clock.advance(minutes=6)
    service.watch([answer() for _ in range(200)])
    service.run("deliver", "deliver")
    assert states(receiver) == ["resolved"] * is_given_up
    assert service.gauge("outbox_given_up_total") == [is_given_up]


def test_a_refusal_that_may_be_mended_has_an_hour_from_when_it_began(
    start, sqlite_url, clock, receiver
):
    service = start(sqlite_url, notify=[{"url": receiver.url}])
    service.watch(OUTAGE)
    for status, minutes, pending in [(503, 0, 1), (401, 120, 1), (401, 59, 1), (401, 1, 0)]:
        receiver.answer = lambda request, status=status: (status, {})
        clock.advance(minutes=minutes)
        service.run("deliver")
        assert service.gauge("outbox_pending") == [pending]


def test_stuck_receivers_delay_nobodys_next_message(start, sqlite_url, receiver, monkeypatch):
    monkeypatch.setattr("tidegauge.outbox.sending.DEADLINE_SECONDS", 600)
    released = threading.Event()
    with receiving(lambda request: (released.wait(), (200, {}))[1]) as stuck:
        urls = [*(f"{stuck.url}/{number}" for number in range(40)), receiver.url]
        service = start(sqlite_url, notify=[{"url": url} for url in urls])
        service.watch(OUTAGE)
        delivering = threading.Thread(target=service.run, args=["deliver"])
        delivering.start()
        try:
            eventually(lambda: len(receiver.requests) == 1)
            service.watch([error(app="second") for _ in range(20)])
            eventually(lambda: len(receiver.requests) == 2)
        finally:
            released.set()
            delivering.join()
    assert states(receiver) == ["firing", "firing"]


@pytest.mark.parametrize("manner", ["slow body", "endless body"])
def test_a_2xx_is_a_delivery_whatever_follows_it(start, sqlite_url, manner):
    with misbehaving(manner) as url:
        service = start(sqlite_url, notify=[{"url": url}])
        service.watch(OUTAGE)
        service.run("deliver")
    assert service.gauge("outbox_pending") == [0]


def test_a_receivers_own_words_are_kept_short_and_without_the_url(receiver, clock):
    url = f"{receiver.url}/T0/hush%20hush?token=s3cr3t-value"
    said = f"no_service at {url}, /T0/hush hush for s3cr3t-value" + " and so on" * 999
    receiver.answer = lambda request: (404, said)
    with pytest.raises(DeliveryError, match=r"404 Not Found: .no_service") as raised:
        send(Destination("key", url, None), "id", {}, clock())
    assert not re.search("hush|s3cr3t", str(raised.value))
    assert len(str(raised.value)) < 250


def test_every_kind_that_settings_may_name_has_a_class():
    assert set(Receiver.model_json_schema()["properties"]["kind"]["enum"]) == set(KINDS)

from tests.support.programs import free_port
from tests.support.receiver import receiving
from tests.support.revisits import draw
from tests.support.samples import answer


def inviting(start, database, url):
    plan = {"app": "desk", "respondent": "user", "webhook": {"url": url}}
    service = start(database, plans={"weekly": plan})
    service.send(answer(id="first-trace"), answer(id="second-trace"))
    return service


def shown(service, revisit, words):
    pages = ("/revisits", f"/revisits/{revisit['id']}")
    return {words in service.http.get(path).text for path in pages}


def test_a_failing_webhook_shows_on_every_replica_until_it_recovers(start, database_url, clock):
    with receiving(lambda request: (500, "mail is down")) as app:
        service, replica = (inviting(start, database_url, app.url) for _ in range(2))
        revisit = draw(service)[0]
        assert shown(replica, revisit, "not delivered") == {False}
        service.run("deliver")
        assert shown(replica, revisit, "2 invitations not delivered") == {True}
        assert shown(replica, revisit, "mail is down") == {True}
        assert service.gauge("outbox_pending") == [2]
        app.answer = lambda request: (200, {})
        clock.advance(minutes=1)
        service.run("deliver")
    assert shown(replica, revisit, "not delivered") == {False}
    assert len(app.requests) == 4


def test_a_refusal_stays_shows_no_link_and_is_erased_with_its_trace(start, database_url):
    with receiving(lambda request: (400, request.json["invitations"][0]["link"])) as app:
        service = inviting(start, database_url, app.url)
        revisit = draw(service)[0]
        service.run("deliver")
    assert shown(service, revisit, "it answered 400") == {True}
    assert shown(service, revisit, f"/respond/{revisit['id']}") == {False}
    service.http.delete("/api/v1/traces/first-trace")
    assert "1 will not be sent again" in service.http.get(f"/revisits/{revisit['id']}").text
    assert "first-trace" not in service.stored()


def test_invitations_behind_others_or_for_an_old_address_say_so(start, sqlite_url, clock):
    nobody = f"http://127.0.0.1:{free_port()}"
    service = inviting(start, sqlite_url, nobody)
    draw(service)
    clock.advance(seconds=1)
    later = draw(service)[0]
    service.run("deliver")
    assert shown(service, later, "could not be reached") == {True}
    moved = inviting(start, sqlite_url, f"{nobody}/new")
    assert shown(moved, later, "its address was changed") == {True}

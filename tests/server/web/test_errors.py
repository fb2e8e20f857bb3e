import html
import re

import pytest
from fastapi.testclient import TestClient

from tests.support.revisits import draw
from tests.support.samples import answer
from tidegauge.errors import UnavailableError

PLANS = {"weekly": {"app": "desk"}, "users": {"app": "desk", "respondent": "user"}}
JARGON = re.compile(
    r"Unprocessable|Not Found|Not Allowed|Forbidden|Conflict|Unavailable|Server Error|Input should"
    r"|Field required|control character|query\.|body\.|\w_\w+:|[{`]"
)


@pytest.fixture
def desk(start, sqlite_url):
    service = start(sqlite_url, plans=PLANS)
    service.send(answer(id="one"), answer(id="two"))
    service.person = TestClient(
        service.http.app,
        "http://127.0.0.1",
        raise_server_exceptions=False,
        headers={"accept": "text/html"},
    )
    return service


def said(reply):
    """The status, the page's plain words, and its ways back."""
    main = re.search("<main.*</main>", reply.text, re.DOTALL)[0]
    words = " ".join(html.unescape(re.sub("<.*?>", " ", main)).split())
    assert not JARGON.search(words), words
    return reply.status_code, words, [html.unescape(e) for e in re.findall('href="(.*?)"', main)]


def test_every_kind_of_mistake_gets_a_sentence_and_a_way_back_that_works(desk):
    review = f"/revisits/{draw(desk)[0]['id']}/review"
    unreadable = {"content": "x", "headers": {"content-type": "multipart/form-data"}}
    form = {"labeller": "a", "trace_id": "one", "content": "x", "answer": "maybe"}
    for path, sent, status, words in [
        ("/nowhere", None, 404, "Nothing is at this address"),
        ("/static/none.css", None, 404, "Nothing is at this address"),
        ("/traces/none", None, 404, "No trace has the id"),
        ("/suites/none?app=desk", None, 404, "desk has no suite"),
        ("/sign-out", None, 405, "Use the button"),
        ("/traces?outcome=odd", None, 422, "The outcome “odd” cannot be used: it must be"),
        ("/traces?satisfied=odd", None, 422, "true or false"),
        ("/traces?cursor=odd", None, 422, "first page"),
        ("/traces?app=%00", None, 422, "invisible character"),
        ("/traces?start=2026-02-02T00:00Z&end=2026-02-01T00:00Z", None, 422, "start before it"),
        ("/apps/desk?window=odd", None, 422, "write it like 30s"),
        ("/apps/desk?start=odd", None, 422, "The start"),
        ("/cases/new", None, 422, "No trace was given"),
        (f"{review}?labeller=a%0Ab", None, 422, "The name cannot be used"),
        (review, {"data": form}, 422, "The verdict cannot be used"),
        ("/revisits", {"data": {}}, 422, "No plan was given"),
        ("/revisits", {"data": {"plan": "x" * 70_000}}, 413, "shorten it"),
        ("/revisits", unreadable, 400, "did not arrive whole"),
        ("/revisits", {"headers": {"origin": "http://elsewhere.example"}}, 403, "another site"),
    ]:
        found = said(desk.person.request("GET" if sent is None else "POST", path, **sent or {}))
        assert (found[0], words in found[1]) == (status, True), (path, found)
        assert desk.person.get(found[2][0]).is_success, (path, found)


def test_a_way_back_keeps_the_good_filters_and_never_leads_elsewhere(desk):
    path = "/traces?app=desk&outcome=odd"
    ours = said(desk.person.get(path, headers={"referer": "http://127.0.0.1/alerts"}))
    assert ours[2] == ["/traces?app=desk", "/alerts", "/traces", "/"]
    for referer in ("http://elsewhere.example/alerts", "http://127.0.0.1//elsewhere.example"):
        ways = said(desk.person.get(path, headers={"referer": referer}))[2]
        assert ways == ["/traces?app=desk", "/traces", "/"]


@pytest.mark.parametrize(("error", "status"), [(UnavailableError, 503), (KeyError, 500)])
def test_our_own_fault_offers_another_try_and_hides_its_insides(desk, monkeypatch, error, status):
    def broken(*_, **__):
        raise error("insides")

    monkeypatch.setattr("tidegauge.revisits.revisit.search", broken)
    found = said(desk.person.get("/revisits"))
    assert (found[0], "insides" in found[1], found[2][0]) == (status, False, "/revisits")
    assert desk.person.get("/api/v1/revisits").json()["status"] == status


def test_the_api_gives_a_page_only_to_a_browser_that_followed_a_link(desk):
    for path in ("/api/v1/traces/none", "/api/v1/none"):
        assert desk.person.get(path).headers["content-type"] == "application/problem+json"
        assert said(desk.person.get(path, headers={"sec-fetch-mode": "navigate"}))[0] == 404


def test_a_respondent_is_told_why_their_link_is_dead_and_sent_to_no_other_page(desk, clock):
    invited = desk.get(f"revisits/{draw(desk, 'users')[0]['id']}/invitations")["invitations"]
    links = {each["trace_id"]: each["link"] for each in invited}
    assert said(desk.person.post(links["two"]))[2] == [re.search("/respond.*", links["two"])[0]]
    desk.http.delete("/api/v1/traces/one")
    clock.advance(days=8)
    for link, why in [
        (links["one"], "has been deleted"),
        (links["two"], "answers were taken until 2026-09-23"),
        (links["two"][:-1], "all of it was copied"),
    ]:
        for reply in (desk.person.get(link), desk.person.post(link, data={"answer": "pass"})):
            _, words, ways = said(reply)
            assert (why in words, "close this page" in words, ways) == (True, True, [])

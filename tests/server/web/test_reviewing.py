import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from tests.support.revisits import draw, label
from tests.support.samples import answer

PLANS = {"weekly": {"app": "desk"}}


@pytest.fixture
def desk(start, database_url):
    service = start(database_url, plans=PLANS)
    service.send(answer(id="only"))
    service.path = f"/revisits/{draw(service)[0]['id']}"
    return service


def browser_of(service):
    return TestClient(service.http.app, "http://127.0.0.1", headers={"accept": "text/html"})


def hidden(reply):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', reply.text)
    return {name: html.unescape(value) for name, value in found}


def given(service):
    return [(e["labeller"], e["verdict"], e["comment"]) for e in service.trace("only")["labels"]]


def test_a_form_under_another_browsers_name_is_kept_until_it_has_its_own(desk):
    ann, bob, path = browser_of(desk), browser_of(desk), f"{desk.path}/review"
    form = hidden(ann.get(f"{path}?labeller=Ann"))
    ann.post(path, data=form | {"answer": "fail"})
    refused = bob.post(path, data=form | {"labeller": "ANN", "answer": "pass", "comment": "<ok>"})
    assert (refused.status_code, given(desk)) == (409, [("Ann", "fail", None)])
    bob.post(path, data=hidden(refused) | {"labeller": "Bob"})
    assert given(desk) == [("Ann", "fail", None), ("Bob", "pass", "<ok>")]


def test_a_name_with_labels_from_elsewhere_is_not_taken_by_an_address(desk):
    desk.post(f"{desk.path[1:]}/labels", [label("only", labeller="ann")])
    ann, path = browser_of(desk), f"{desk.path}/review?labeller=Ann&again=only"
    assert "They are mine" in ann.get(path).text
    assert hidden(ann.get(f"{path}&mine=1"))["trace_id"] == "only"


def test_a_program_without_cookies_can_still_label_and_correct(desk):
    path = f"{desk.path}/review"
    form = hidden(desk.http.get(f"{path}?labeller=ann"))
    for said in ({"answer": "fail", "comment": "wrong city"}, {"answer": "pass"}):
        desk.http.cookies.clear()
        assert desk.http.post(path, data=form | said).is_success
    assert given(desk) == [("ann", "pass", "wrong city")]


def test_a_label_after_a_lapsed_hold_is_kept_and_its_reviewer_told(desk, clock):
    ann, bob, path = browser_of(desk), browser_of(desk), f"{desk.path}/review"
    late = hidden(ann.get(f"{path}?labeller=ann"))
    clock.advance(minutes=31)
    form = hidden(bob.get(f"{path}?labeller=bob"))
    assert "second opinion" in ann.post(path, data=late | {"answer": "fail"}).text
    assert "second opinion" not in bob.post(path, data=form | {"answer": "pass"}).text
    assert given(desk) == [("bob", "pass", None), ("ann", "fail", None)]


def test_one_form_draws_once_and_the_api_every_time(desk):
    form = hidden(desk.http.get("/revisits")) | {"plan": "weekly"}
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: desk.http.post("/revisits", data=form), range(4)))
    assert len({(reply.status_code, reply.url) for reply in replies}) == 1
    assert len(desk.get("revisits")["revisits"]) == 2
    desk.http.post("/revisits", data=hidden(desk.http.get("/revisits")) | {"plan": "weekly"})
    assert draw(desk)[0]["id"] != draw(desk)[0]["id"]
    assert len(desk.get("revisits")["revisits"]) == 5

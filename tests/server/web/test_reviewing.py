import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from tests.support.models import scripted, verdict
from tests.support.revisits import draw, label, population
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


def test_every_label_is_listed_for_correction_a_page_at_a_time(start, sqlite_url):
    service = start(sqlite_url, plans=PLANS)
    service.send(*population(55))
    revisit, ids = draw(service)
    service.post(f"revisits/{revisit['id']}/labels", [label(each) for each in ids])
    ann = browser_of(service)
    latest = ann.get(f"/revisits/{revisit['id']}/review?labeller=a&mine=1").text
    earlier = html.unescape(re.search(r'href="([^"]*)">Earlier labels', latest)[1])
    assert set(re.findall(r"again=([\w-]+)", latest + ann.get(earlier).text)) == set(ids)


def test_a_label_for_a_request_that_changed_is_asked_for_again_with_its_comment(desk):
    path = f"{desk.path}/review"
    form = hidden(desk.http.get(f"{path}?labeller=ann"))
    asked = desk.http.post(path, data=form | {"content": "old", "answer": "fail", "comment": "Hm"})
    assert ("read it again" in asked.text, ">Hm<" in asked.text) == (True, True)
    assert (asked.status_code, hidden(asked)) == (409, form)


def test_review_is_offered_only_while_an_item_can_be_given(desk, clock):
    def offered():
        pages = [browser_of(desk).get(path).text for path in ("/revisits", desk.path)]
        return {">Review</a>" in each for each in pages}

    assert offered() == {True}
    desk.post(f"{desk.path[1:]}/next", {"labeller": "ann"})
    assert offered() == {False}
    clock.advance(minutes=31)
    assert offered() == {True}
    desk.post(f"{desk.path[1:]}/labels", [label("only", "unsure", labeller="ann")])
    assert offered() == {False}


def test_review_is_not_offered_once_the_content_has_expired(start, sqlite_url, clock):
    service = start(sqlite_url, plans=PLANS, retention={"content": "1d"})
    service.send(answer())
    draw(service)
    clock.advance(days=2)
    service.run("expire")
    assert "Nothing left to label" in service.http.get("/revisits").text


def test_a_reviewer_sees_the_turns_before_the_question(start, sqlite_url):
    service = start(sqlite_url, plans=PLANS)
    said = ("Cancel <my> trip", "Are you sure?", "Yes, go ahead", "It is cancelled.")
    roles = ("user", "assistant") * 2
    messages = [{"role": role, "content": text} for role, text in zip(roles, said, strict=True)]
    service.send({"app": "desk", "messages": messages})
    page = browser_of(service).get(f"/revisits/{draw(service)[0]['id']}/review?labeller=Ann").text
    earlier = page.partition('id="earlier"')[2].partition("</details>")[0]
    assert [html.escape(text) in earlier for text in said] == [True, True, False, False]


def test_a_judges_pages_keep_the_first_label_from_the_second_reviewer(start, database_url):
    with scripted(lambda shown: verdict(True)) as model:
        judges = {"j": model.judge | {"app": "desk", "sample_rate": 1}}
        plans = {"weekly": {"app": "desk", "double_review": 1}}
        service = start(database_url, plans=plans, judges=judges)
        service.send(answer(id="only"))
        path = f"/revisits/{draw(service)[0]['id']}"
        service.post(f"{path[1:]}/labels", [label("only", "fail")])
        service.run("judge:j")
    bob = browser_of(service)

    def listing():
        paths = ("/judges/j", "/traces?labelled=fail", "/traces?judge=j&disagreement=any")
        return {'href="/traces/only"' in bob.get(each).text for each in paths}

    def hiding():
        paths = ("/judges/j", "/judges", "/apps/desk")
        return {"idden while you" in bob.get(each).text for each in paths}

    assert (listing(), hiding()) == ({False}, {False})
    assert service.get("traces", disagreement="any")["total"] == 1
    form = hidden(bob.get(f"{path}/review?labeller=Bob"))
    assert (listing(), hiding()) == ({False}, {True})
    assert "People: fail" not in bob.get("/judges/j").text
    bob.post(f"{path}/review", data=form | {"answer": "pass"})
    assert (listing(), hiding()) == ({True}, {False})

import html
import re

import pytest

from tests.support.history import broken_retriever, no_documents
from tests.support.revisits import draw, labelled
from tests.support.samples import answer, context, counts, error, generation, rag, retrieval, tool

MARKUP = "<b id=x>&\"'"


def crawl(service):
    """One page for each path and each set of parameters, by its address."""
    pages, waiting = {}, ["/"]
    while waiting:
        address = waiting.pop()
        if (kind := re.sub(r"=[^&]*", "", address)) not in pages:
            reply = service.http.get(address)
            assert reply.status_code == 200, (address, reply.text)
            pages[kind] = reply
            waiting += map(html.unescape, re.findall(r'href="(/[^"#]*)', reply.text))
    return {kind: reply for kind, reply in pages.items() if "html" in reply.headers["content-type"]}


def test_with_no_data_every_page_says_what_to_do(lite):
    pages = crawl(lite)
    assert "curl http://127.0.0.1/api/v1/traces" in pages["/"].text
    assert "[plans.weekly]" in pages["/revisits"].text
    assert "[judges.grounded]" in pages["/judges"].text


def test_markup_in_any_field_stays_text_under_a_strict_policy(start, database_url, model):
    judge = model.judge | {"app": MARKUP, "sample_rate": 1, "rubric": MARKUP}
    plan = {"app": MARKUP, "stratify_by": ["segment"], "question": MARKUP}
    service = start(database_url, plans={MARKUP[1:5]: plan}, judges={MARKUP: judge})
    names = dict.fromkeys(("app", "version", "segment", "user", "session", "input"), MARKUP)
    steps = [
        retrieval(documents=[{"id": MARKUP, "text": MARKUP}], query=MARKUP),
        context(MARKUP),
        tool(MARKUP, arguments={MARKUP: "\0"}, side_effect=True, receipt=MARKUP),
        generation(MARKUP, model=MARKUP, citations=[{"source": MARKUP, "quote": MARKUP * 2}]),
    ]
    service.send(
        answer(id=f"bad/{MARKUP}", output=MARKUP, steps=steps, attributes={MARKUP: 1}, **names),
        error(error=MARKUP, **names),
        answer(suite=MARKUP, case=MARKUP, expected={"contains": MARKUP}, **names),
    )
    service.post("feedback", {"trace_id": f"bad/{MARKUP}", "value": 0, "comment": MARKUP})
    service.http.post("/api/v1/traces", json={"app": MARKUP, "time": MARKUP})
    labelled(service, MARKUP[1:5])
    service.run("watch", f"judge:{MARKUP}")
    pages = crawl(service)
    assert {"apps", "alerts", "suites", "judges", "revisits"} < {p.split("/")[1] for p in pages}
    for address, reply in pages.items():
        assert "<b id=x" not in reply.text, address
        assert "default-src 'none'" in reply.headers["content-security-policy"]


def test_a_number_links_to_exactly_the_traces_that_it_counts(lite, clock):
    lite.send(
        *broken_retriever(clock.now), rag(suite="s", case="c", steps=[retrieval(documents=[])])
    )
    page = lite.http.get("/apps/desk?window=1h&version=&segment=").text
    links = re.findall(r'<a href="/(traces\?[^"]+)">([\d,]+)[/<]', page)
    assert len(links) > 15
    for address, count in links:
        found = lite.http.get(f"/api/v1/{html.unescape(address)}&limit=1000").json()
        assert len(found["traces"]) == int(count.replace(",", "")), address


def test_an_alert_is_accepted_from_its_page(lite, clock):
    [alert] = lite.watch(broken_retriever(clock.now))
    assert "rebaselined" in lite.http.post(f"/alerts/{alert['id']}/accept").text
    pin = {"app": "desk", "environment": "production", "pinned": "True"}
    assert "Unpin" in lite.http.post("/pin", data=pin).text


def test_an_exported_case_can_be_sent_back_as_one(lite):
    lite.send(rag("It is 990 CNY.", id="wrong"))
    lite.send(lite.get("cases/wrong") | {"output": "It is 750 CNY."})
    assert counts(lite.rates(frame="suite")["success"]) == (1, 1)


@pytest.mark.parametrize(
    "path", ["/traces/none", "/apps/none", "/traces?outcome=odd", "/respond/x.1.é"]
)
def test_a_wrong_address_is_a_page_that_names_the_cause(lite, path):
    reply = lite.http.get(path)
    assert reply.status_code in (404, 422)
    assert re.search("none|The outcome|not valid", reply.text)


def test_a_users_link_shows_their_own_exchange_and_takes_their_answer(start, sqlite_url, clock):
    service = start(sqlite_url, plans={"weekly": {"app": "desk", "respondent": "user"}})
    service.send(rag(id="mine", input="My question"), rag(id="theirs", input="Their question"))
    invited = service.get(f"revisits/{draw(service)[0]['id']}/invitations")["invitations"]
    mine, theirs = (each["link"] for each in sorted(invited, key=lambda each: each["trace_id"]))
    page = service.http.get(mine).text
    assert "My question" in page
    assert not re.search("Their question|hotel-policy|<nav", page)
    forged = f"{theirs.rpartition('.')[0]}.{mine.rpartition('.')[2]}"
    assert service.http.get(forged).status_code == 404
    assert "Thank you" in service.http.post(mine, data={"answer": "pass"}).text
    rates = service.rates(frame="revisit")
    assert (counts(rates["satisfaction"]), rates["failure.end_to_end"]["value"]) == ((1, 1), None)
    clock.advance(days=8)
    assert "expired" in service.http.get(theirs).text
    assert service.http.post(theirs, data={"answer": "pass"}).status_code == 409


def test_a_mistyped_address_gets_a_page_in_a_browser_and_a_problem_elsewhere(lite):
    reply = lite.http.get("/<nothing>", headers={"accept": "text/html"})
    assert (reply.status_code, "/&lt;nothing&gt;" in reply.text) == (404, True)
    assert lite.http.get("/nothing").json()["code"] == "not_found"


def test_a_search_says_when_traces_are_not_indexed_yet(lite):
    lite.send(rag(id="t"))
    lite.post("feedback", {"trace_id": "t", "value": 0, "comment": "wrong"})
    assert "1 trace is still being indexed" in lite.http.get("/traces?q=wrong").text
    lite.run("index")
    assert "being indexed" not in lite.http.get("/traces?q=absent").text


def test_a_total_that_was_cut_short_says_so(lite, monkeypatch):
    monkeypatch.setattr("tidegauge.ledger.search._COUNTED", 2)
    lite.send(rag(), rag(), error())
    assert "+</b> traces" in lite.http.get("/traces").text
    assert "<b>1</b> trace<" in lite.http.get("/traces?outcome=error").text


def test_a_comparison_tags_only_the_rates_that_it_leads_with(lite):
    lite.send(*(rag(version="1") for _ in range(30)))
    lite.send(*(no_documents(version="2") for _ in range(30)))
    page = lite.http.get("/compare?app=desk&version=2&against=1").text
    tagged = re.findall(r'>([^<>]+) <span class="tag sign">changed', page)
    assert "Retrieval unverified" in page
    assert sorted(tagged) == ["Abstention", "Empty retrieval"]

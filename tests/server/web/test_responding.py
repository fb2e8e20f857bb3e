import json

import pytest

from tests.support.revisits import draw, label
from tests.support.samples import counts
from tests.support.spans import export, llm, retriever, span

PLAN = {"app": "desk", "respondent": "user"}
TURNS = [{"role": "user", "content": "SECRET prompt"}, {"role": "assistant", "content": "SECRET"}]
CANDIDATE = {"layer": "generation", "output": "SECRET candidate"}
BOTH = {"input": "Asked", "output": "Told"}
CALL = llm(prompt="SECRET prompt", output="SECRET candidate")


def entry(asked, told=None, **fields):
    recorded = {"input.value": asked} | ({"output.value": told} if told else {})
    return span(1, None, {"openinference.span.kind": "CHAIN"} | recorded, **fields)


def link(service):
    [invited] = service.get(f"revisits/{draw(service)[0]['id']}/invitations")["invitations"]
    return invited["link"]


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        (BOTH | {"messages": TURNS}, "Asked Told"),
        ({"input": "Asked", "output": "<think>SECRET</think>Told"}, "Asked Told"),
        ({"messages": TURNS}, ""),
        ({"input": "Asked", "steps": [CANDIDATE]}, "Asked"),
        (BOTH | {"steps": [CANDIDATE | {"status": "fail"}]}, "Asked"),
        (BOTH | {"steps": [CANDIDATE | {"stop_reason": "content_filter"}]}, "Asked"),
        (BOTH | {"error": "timeout"}, "Asked"),
        (BOTH | {"outcome": "refused"}, "Asked"),
        ([entry("Asked", "Told"), retriever(), CALL], "Asked Told"),
        ([entry('{"question": "Asked"}'), CALL], "Asked"),
        ([entry("Asked", "Told", error="failed"), CALL], "Asked"),
        (
            [span(1, None, {"tidegauge.input": "Asked", "tidegauge.output": "Told"}), CALL],
            "Asked Told",
        ),
        ([span(1), retriever(), CALL], ""),
        ([llm(1, None, prompt="SECRET prompt", output="SECRET")], ""),
        ([span(1), llm(prompt="SECRET", more={"tidegauge.output": "SECRET"})], ""),
        ([entry(json.dumps(TURNS)), CALL], ""),
        ([entry(json.dumps({"messages": TURNS})), CALL], ""),
        ([entry(json.dumps(TURNS)[:50]), CALL], ""),
        ([entry('{"prompt": "SECRET"}'), CALL], ""),
        (
            [
                span(1),
                entry("SECRET", "SECRET") | {"spanId": f"{2:016x}", "parentSpanId": f"{1:016x}"},
                llm(3, 2),
            ],
            "",
        ),
        (
            [
                entry("Asked", "Told"),
                CALL,
                span(4, 1, {"openinference.span.kind": "GUARDRAIL"}, error="blocked"),
            ],
            "Asked",
        ),
    ],
)
def test_a_link_shows_only_what_the_user_is_known_to_have_seen(start, sqlite_url, sent, shown):
    service = start(sqlite_url, plans={"weekly": PLAN})
    if isinstance(sent, dict):
        service.send({"app": "desk"} | sent)
    else:
        export(service, *sent)
    page = service.http.get(link(service)).text
    assert [word for word in ("Asked", "Told", "SECRET") if word in page] == shown.split()
    assert "<b>desk</b> on 2026-09-16" in page


def test_a_plan_may_opt_in_to_turns_and_candidates(start, sqlite_url):
    service = start(sqlite_url, plans={"weekly": PLAN | {"respondent_sees": "inferred"}})
    service.send({"app": "desk", "messages": TURNS})
    assert service.http.get(link(service)).text.count("SECRET") == 2


@pytest.mark.parametrize("staff", ["ann", "Respondent"])
def test_a_users_first_answer_stands_against_a_second_tab_and_staff(start, database_url, staff):
    service = start(database_url, plans={"weekly": PLAN})
    service.send({"app": "desk", "id": "one"} | BOTH)
    address = link(service)
    labels = f"revisits/{service.get('revisits')['revisits'][0]['id']}/labels"
    service.post(labels, [label("one", "fail", labeller=staff)])
    assert "Not sure" in service.http.get(address).text
    for _ in range(2):
        assert "has been recorded" in service.http.post(address, data={"answer": "pass"}).text
    assert "first answer stands" in service.http.post(address, data={"answer": "fail"}).text
    service.post(labels, [label("one", "fail", labeller=staff)])
    assert counts(service.rates(frame="revisit")["satisfaction"]) == (1, 1)
    assert [each["verdict"] for each in service.trace("one")["labels"]] == ["pass", "fail"]

"""Signs, wherever a rate shows."""

import pytest

from tests.support.history import INVENTED, invented, off_topic
from tests.support.samples import ANSWER, answer, counts, rag

STRAY = off_topic("I don't know.")


def gate(service, rate, most):
    criterion = {"frame": "traffic", "rate": rate, "max": most}
    return service.post("gate", {"app": "desk", "criteria": [criterion]})["decision"]


def test_a_sign_is_a_rate_a_gauge_and_a_filter(service):
    service.send(STRAY | {"id": "stray"}, invented(id="invented"), rag(), answer())
    rates = service.rates()
    assert (counts(rates["sign.off_topic"]), counts(rates["sign.ungrounded"])) == ((1, 3), (1, 2))
    assert rates["sign.looping"]["value"] is None
    labels = {"sign": "ungrounded", "layer": "generation", "window": "1h"}
    assert service.gauge("sign_ratio", **labels) == [0.5]
    assert service.gauge("sign_ratio", sign="looping") == []
    for query in ({"sign": "off_topic"}, {"reason": "off_topic", "layer": "retrieval"}):
        assert [each["id"] for each in service.get("traces", **query)["traces"]] == ["stray"]


def test_a_traces_page_marks_the_sentences_that_its_evidence_lacks(lite):
    lite.send(invented(id="t"))
    page = lite.http.get("/traces/t").text
    assert f'sentence">{INVENTED}</mark>' in page
    assert f"{ANSWER}</mark>" not in page


def test_a_gate_may_limit_a_sign_and_is_not_blinded_by_it(lite):
    lite.send(*[invented()] * 80, *[rag()] * 20)
    assert gate(lite, "sign.ungrounded", 0.5) == "fail"
    assert gate(lite, "sign.off_topic", 0.1) == "pass"
    assert gate(lite, "sign.looping", 0.1) == "inconclusive"
    assert lite.rates()["unverified.generation"]["value"] == 0.8
    assert gate(lite, "failure.generation", 0.1) == "pass"


@pytest.mark.parametrize(
    ("by", "strata"),
    [
        ("sign", {"off_topic": 5, "ungrounded": 5, "no sign": 10}),
        ("sign.ungrounded", {"ungrounded": 5, "not ungrounded": 15}),
    ],
)
def test_a_revisit_is_stratified_by_sign_and_says_how_often_each_failed(
    start, sqlite_url, by, strata
):
    service = start(sqlite_url, plans={"p": {"app": "desk", "size": 20, "stratify_by": [by]}})
    ids = service.send(*[invented()] * 5, *[STRAY] * 5, *[rag()] * 10)["ids"]
    revisit = service.post("plans/p/revisits")
    assert {each["name"]: each["size"] for each in revisit["strata"]} == strata
    who = {"labeller": "simulated", "labeller_kind": "human"}
    verdicts = ({"trace_id": i, "verdict": "fail" if i in ids[:4] else "pass"} for i in ids)
    service.post(f"revisits/{revisit['id']}/labels", [each | who for each in verdicts])
    by_sign = service.get(f"revisits/{revisit['id']}/results")["failure_by_sign"]
    assert [by_sign[name]["value"] for name in ("ungrounded", "none", "looping")] == [0.8, 0, None]
    assert "among requests with a sign" in service.http.get(f"/revisits/{revisit['id']}").text

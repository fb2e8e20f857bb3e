import pytest

from tests.support.command import cli
from tests.support.history import broken_retriever
from tests.support.models import verdict
from tests.support.revisits import PLANS, draw, label, labelled, population
from tests.support.samples import answer, error, generation, rag
from tests.support.spans import export, llm, pairs, span

ERRORS = {"frame": "traffic", "rate": "error"}
REVISIT = {"frame": "revisit", "rate": "failure.end_to_end"}
SUITE = {"frame": "suite", "rate": "success"}


def gate(service, *criteria, **policy):
    return service.post("gate", {"app": "desk", "criteria": criteria} | policy)


def decisions(service, criterion, limits, **policy):
    found = gate(service, *(criterion | {"max": limit} for limit in limits), **policy)
    return [each["decision"] for each in found["criteria"]]


def requests(errors, total, **fields):
    return [(error if number < errors else answer)(**fields) for number in range(total)]


def cases(failing, total, **fields):
    return [
        each | {"suite": "s", "case": n}
        for n, each in enumerate(requests(failing, total, **fields))
    ]


def test_traffic_passes_only_if_the_whole_interval_is_within_the_limit(service):
    assert gate(service, ERRORS | {"max": 1})["decision"] == "inconclusive"
    service.send(*requests(10, 100))
    assert decisions(service, ERRORS, [0.18, 0.17, 0.05, 0.04]) == [
        "pass",
        "inconclusive",
        "inconclusive",
        "fail",
    ]
    assert gate(service, ERRORS | {"max": 0.1}, ERRORS | {"min": 0.5})["decision"] == "fail"
    assert decisions(service, ERRORS, [1], version="unseen") == ["inconclusive"]


def test_a_layer_that_was_not_seen_or_not_verified_never_passes(lite):
    lite.send(*[answer(output=None, steps=[generation(None)]) for _ in range(200)], *[rag()] * 50)
    for rate in ("failure.generation", "first_failure.tool", "refusal"):
        assert decisions(lite, ERRORS | {"rate": rate}, [0.5]) == ["inconclusive"]


def test_a_suite_is_compared_exactly_and_must_be_whole(lite, clock):
    lite.send(*cases(3, 10, version="1"))
    assert gate(lite, SUITE | {"min": 0.7})["decision"] == "pass"
    assert gate(lite, SUITE | {"min": 0.71})["decision"] == "fail"
    lite.send(*cases(0, 9, version="2"))
    [ruling] = gate(lite, SUITE | {"min": 0.5}, version="2")["criteria"]
    assert (ruling["decision"], ruling["reason"]) == ("inconclusive", "1 of 10 cases sent no trace")


def test_a_canary_is_compared_on_the_interval_of_the_difference(lite):
    lite.send(*requests(20, 1000, version="old"), *requests(30, 200, version="bad"))
    lite.send(*requests(10, 500, version="new"), *requests(0, 10, version="tiny"))
    criterion = ERRORS | {"against": "old", "max_increase": 0.03}
    found = [gate(lite, criterion, version=each)["decision"] for each in ("new", "bad", "tiny")]
    assert found == ["pass", "fail", "inconclusive"]


def test_a_revisit_counts_non_response_at_its_worst_and_shows_redraws(start, sqlite_url, clock):
    service = start(sqlite_url, plans=PLANS)
    service.send(*population(silent=0, version="1"))
    first = labelled(service)
    assert decisions(service, REVISIT, [0.1]) == ["pass"]
    assert decisions(service, REVISIT, [1], version="2") == ["inconclusive"]
    clock.advance(minutes=1)
    revisit, ids = draw(service)
    service.post(f"revisits/{revisit['id']}/labels", [label(each) for each in ids[:30]])
    assert decisions(service, REVISIT, [0.2, 0.5]) == ["inconclusive", "pass"]
    [ruling] = gate(service, REVISIT | {"max": 0.5})["criteria"]
    assert ruling["evidence"]["revisit"] == revisit["id"]
    assert [each["revisit"] for each in ruling["other_draws"]] == [first["id"]]
    clock.advance(days=15)
    assert decisions(service, REVISIT, [0.5]) == ["inconclusive"]
    assert decisions(service, REVISIT | {"max_age": "30d"}, [0.5]) == ["pass"]


@pytest.mark.parametrize(
    ("criteria", "code"),
    [
        (
            [ERRORS | {"max": 1}, {"frame": "Judge", "rate": "pass", "min": 0.9}],
            "judge_is_not_a_gate",
        ),
        ([{"frame": "judge", "force": True}], "judge_is_not_a_gate"),
        ([ERRORS | {"rate": "external:tone", "max": 1}], "judge_is_not_a_gate"),
        ([REVISIT | {"max": 1, "labeller_kind": "model"}], "judge_is_not_a_gate"),
        ([{"frame": "feedback", "rate": "satisfaction", "min": 0.9}], "feedback_is_not_a_gate"),
        ([], "invalid_policy"),
        ([ERRORS], "invalid_policy"),
        ([ERRORS | {"max": 5}], "invalid_policy"),
        ([ERRORS | {"against": "old", "max_increase": 0.1}], "invalid_policy"),
    ],
)
def test_what_cannot_gate_is_refused(lite, criteria, code):
    reply = lite.http.post("/api/v1/gate", json={"app": "desk", "criteria": criteria})
    assert (reply.status_code, reply.json()["code"]) == (422, code)


def test_the_command_exits_with_the_decision(lite, tmp_path):
    lite.send(*cases(1, 4))

    def status(criterion):
        (tmp_path / "policy.toml").write_text(f'app = "desk"\ncriteria = [{{{criterion}}}]')
        return cli("gate", tmp_path / "policy.toml", "--database", lite.url).returncode

    assert status('frame = "suite", rate = "success", min = 0.75') == 0
    assert status('frame = "suite", rate = "success", min = 1') == 1
    assert status('frame = "judge", rate = "pass", min = 0.5') == 2
    assert status('frame = "revisit", rate = "response", min = 0.5') == 3


def test_no_score_by_any_route_changes_a_traffic_rate_an_alert_or_a_gate(
    start, tmp_path, model, clock, monkeypatch
):
    monkeypatch.setattr("secrets.randbits", lambda bits: 7)

    def world(passes):
        model.script = lambda shown: verdict(passes)
        judge = model.judge | {"app": "desk", "sample_rate": 0.02}
        service = start(f"sqlite:///{tmp_path}/{passes}.db", plans=PLANS, judges={"j": judge})
        said = {"status": "pass" if passes else "fail", "checked_by": "model"}
        traces = broken_retriever(clock.now)
        service.send(*[each | {"steps": [s | said for s in each["steps"]]} for each in traces])
        score = {"value": passes, "source": "model", "name": "tone"}
        service.post("feedback", [score | {"trace_id": each["id"]} for each in traces[-300:]])
        evaluation = {"gen_ai.evaluation.name": "e", "gen_ai.evaluation.score.value": float(passes)}
        event = {"name": "gen_ai.evaluation.result", "attributes": pairs(evaluation)}
        guard = span(4, 1, {"openinference.span.kind": "GUARDRAIL"}, error=None if passes else "no")
        export(service, span(1), llm(events=[event]), guard)
        revisit, ids = draw(service)
        by_model = [
            label(each, said["status"], labeller="m", labeller_kind="model") for each in ids
        ]
        service.post(f"revisits/{revisit['id']}/labels", [*by_model, *map(label, ids[:35])])
        service.run("judge:j")
        alerts = [(each["summary"], each["consequences"]) for each in service.watch()]
        gated = gate(service, REVISIT | {"max": 0.3}, ERRORS | {"max": 0.01})["criteria"]
        judges = service.get("report", app="desk")["apps"][0]["judges"]
        assert [each["rates"]["pass"]["value"] for each in judges] == [float(passes)] * 6
        return service.rates(window="6h"), alerts, [(e["decision"], e["bounds"]) for e in gated]

    kind, harsh = world(True), world(False)
    assert kind == harsh
    assert len(kind[1]) == 1


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ({"app": "Labelling"}, "no trace has the app 'Labelling' (last seen: desk)"),
        ({"environment": "prod"}, "no trace has the environment 'prod' (last seen: production)"),
        ({"version": "1.1"}, "no trace has the version '1.1' (last seen: 1.10)"),
    ],
)
def test_a_name_that_no_trace_has_is_pointed_out(lite, slip, cause):
    lite.send(answer(version="1.10"))
    [ruling] = gate(lite, ERRORS | {"max": 1}, **slip)["criteria"]
    assert (ruling["decision"], ruling["reason"]) == ("inconclusive", f"there is no data; {cause}")


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"version": 1.10, "criteria": [ERRORS | {"max": 1}]}, "version: put it in quotes"),
        ({"criteria": [ERRORS | {"min": 0.9, "max": 0.1}]}, "min: is above `max`"),
    ],
)
def test_a_policy_that_cannot_mean_what_it_says_is_refused(lite, policy, cause):
    reply = lite.http.post("/api/v1/gate", json={"app": "desk"} | policy)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]

from tests.support.models import verdict
from tests.support.revisits import draw, label
from tests.support.samples import answer
from tidegauge.views.judged import judge_names


def found(service, **query):
    return {each["id"] for each in service.get("traces", **query)["traces"]}


def test_the_list_finds_what_the_record_counts(start, database_url, model):
    model.script = lambda shown: (
        "" if shown["output"] == "mute" else verdict(shown["output"] == "ok")
    )
    judge = model.judge | {"app": "desk", "sample_rate": 1}
    service = start(database_url, judges={"j": judge}, plans={"weekly": {"app": "desk"}})
    said = {"good": "ok", "bad": "no", "good-failed": "no", "bad-passed": "ok", "good-mute": "mute"}
    said |= {"bad-unsure": "ok", "bad-by-model": "ok", "good-later": "ok"}
    service.send(*(answer(id=name, output=output) for name, output in said.items()))
    first = [
        *map(label, list(said)[:5]),
        label("good", "fail", labeller="second opinion"),
        label("bad-unsure", "unsure"),
        label("bad-unsure", labeller="second opinion"),
        label("bad-by-model", labeller_kind="model"),
        label("good-later", "fail"),
    ]
    for given in (first, [label("good-later"), label("bad-passed", "unsure")]):
        service.clock.advance(minutes=1)
        service.post(f"revisits/{draw(service)[0]['id']}/labels", given)
    service.run("judge:j")

    wrong = {"good-failed", "bad-passed", "good-mute"}
    assert {each["trace_id"] for each in service.get("judges/j")["disagreements"]} == wrong
    for whose in ({"judge": "j"}, {}):
        assert found(service, disagreement="any", **whose) == wrong
        assert found(service, disagreement="false_accept", **whose) == {"bad-passed"}
        assert found(service, disagreement="false_reject", **whose) == {"good-failed"}
        assert found(service, disagreement="none", **whose) == {"good", "bad", "good-later"}
        assert found(service, verdict="fail", **whose) == {"bad", "good-failed"}
        assert found(service, verdict="unscored", labelled="pass", **whose) == {"good-mute"}
    assert found(service, judge="j") == found(service, judge="j", sample="taken") == set(said)
    assert found(service, judge="j", unscored_for="empty") == {"good-mute"}

    version = service.get("judges/j")["versions"][0]
    service.clock.advance(minutes=1)
    start(database_url, judges={"j": judge | {"model": "another"}})
    assert found(service, judge="j") == found(service, disagreement="any") == set()
    assert found(service, judge="j", judge_version=version, disagreement="any") == wrong


def test_an_external_judge_is_found_by_its_exact_name(service):
    names = {"a": "tone", "b": "Tone", "c": 'say "tone', "d": "t%", "e": "语气"}
    service.send(*(answer(id=each) for each in [*names, "failed", "unscored"]))
    scores = [{"trace_id": each, "name": name, "value": True} for each, name in names.items()]
    scores.append({"trace_id": "failed", "name": "tone", "value": False})
    service.post("feedback", [each | {"source": "model"} for each in scores])
    for trace_id, name in names.items():
        assert found(service, judge=f"external:{name}", verdict="pass") == {trace_id}
    assert found(service, judge="tone") == {"a", "failed"}
    assert found(service, verdict="fail") == {"failed"}
    with service.runtime.database.read() as connection:
        assert judge_names(connection, "desk") == sorted(f"external:{n}" for n in names.values())
        assert judge_names(connection, "another") == []
    refused = service.http.get("/api/v1/traces?judge=external:tone&disagreement=any")
    assert (refused.status_code, "not compared with people" in refused.text) == (422, True)

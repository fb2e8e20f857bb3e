import json
import time
from random import Random
from types import SimpleNamespace

import pytest

from tests.support.command import cli
from tests.support.revisits import draw
from tests.support.samples import answer
from tidegauge.config.judges import JudgeSettings
from tidegauge.errors import InputError
from tidegauge.induced import InducedMetric
from tidegauge.judges.induction import bank, labelled
from tidegauge.judges.induction.candidate import Candidate, Card
from tidegauge.judges.induction.generation import Wanted, Writer
from tidegauge.judges.induction.pipeline import Brief, induce
from tidegauge.judges.llm import Model

FEW = "--criteria", 2, "--rubrics", 1


def rows(count=40):
    """People like `kind` answers, whatever their length."""
    rng = Random(0)
    return [
        {
            "input": f"Question {n} <script>",
            "output": f"{'A kind' if n % 2 else 'A curt'} reply. " + "More. " * rng.randrange(9),
            "label": n % 2,
        }
        for n in range(count)
    ]


def script(shown):
    [*_, key] = shown["keys"]
    replies = {
        "criteria": ["Kindness: it is kind.", "Brevity: it is brief."],
        "levels": list("abcde"),
        "guide": "Prefer kindness.",
        "metrics": ["length"],
        "worse": shown.get("output", "").replace("kind", "curt") + "!",
        "score": 5 if "indness" in shown["system"] and "kind" in shown.get("output", "") else 2,
    }
    return json.dumps({"reason": "It seemed so.", key: replies[key]})


@pytest.fixture
def run(tmp_path, model):
    model.script = script
    (tmp_path / "settings.toml").write_text(
        model.toml + model.toml.replace("s.j", "s.k").replace('"scripted"', '"other"')
    )

    def run(command, given, *options):
        (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, given or [])))
        file = ["rows.jsonl"] * (given is not None)
        head = (
            ["m", *file]
            if command == "score"
            else [*file, "--task", "Be kind", "--out", "m", "--json"]
        )
        return cli(command, *head, "--config", "settings.toml", *options, cwd=tmp_path)

    return run


def test_the_whole_pipeline_against_a_scripted_model(run, model, tmp_path):
    estimate = json.loads(run("induce", rows(), "--judge", "j", *FEW, "--dry-run").stdout)["calls"]
    assert model.requests == []
    found = json.loads(run("induce", rows(), "--judge", "j", *FEW).stdout)
    assert estimate / 2 < len(model.requests) <= estimate
    assert (found["kendall_tau"], found["significant"], found["rows"]) == (
        pytest.approx(1),
        True,
        34,
    )
    assert found["candidates"] == ["criterion: kindness", "rubric: kindness", "optimised judge"]
    assert found["robustness"]["stability"] == 1
    assert 0 < found["robustness"]["sensitivity"]["value"] < 1
    report = (tmp_path / "m/report.html").read_text()
    assert all(each in report for each in ("Few labels", "It seemed so.", "&lt;script&gt;"))

    paid = len(model.requests)
    assert run("induce", rows(), "--judge", "j", *FEW).returncode == 0
    assert len(model.requests) == paid
    curt, kind = (json.loads(line)["score"] for line in run("score", rows(2)).stdout.splitlines())
    assert 0 < curt < kind < 1
    refused = run("score", rows(2), "--judge", "k")
    assert (refused.returncode, "induced with scripted" in refused.stderr) == (2, True)
    with pytest.raises(InputError, match="induced with scripted"):
        InducedMetric(tmp_path / "m")
    reward = InducedMetric(tmp_path / "m", **model.judge, output_field="answer")
    assert reward({"input": "?"}, SimpleNamespace(answer="A kind reply."), None) == kind
    azure = f"{model.url}/openai/deployments/d?api-version=2024-10-21"
    assert (
        InducedMetric(tmp_path / "m", base_url=azure, model="scripted")("?", "A kind reply.")
        == kind
    )
    assert model.requests[-1].path.endswith("/d/chat/completions?api-version=2024-10-21")


def test_a_model_that_fails_midway_loses_no_call(run, model):
    model.script = lambda shown: 401 if len(model.requests) > 60 else script(shown)
    failed = run("induce", rows(), "--judge", "j", *FEW)
    assert failed.returncode == 4
    assert "401" in failed.stderr
    assert "calls are kept" in failed.stderr
    model.script = script
    assert run("induce", rows(), "--judge", "j", *FEW).returncode == 0
    paid = [each.raw for each in model.requests if each.status == 200]
    assert len(paid) == len(set(paid))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (rows(5), "too few rows"),
        ([row | {"label": "up"} for row in rows()], "constant"),
        ([*rows(), {"output": "x"}], "line 41: label"),
    ],
    ids=["few", "constant", "unlabelled"],
)
def test_labels_that_can_teach_nothing_are_refused_before_any_call(run, model, given, cause):
    result = run("induce", given, "--judge", "j")
    assert (result.returncode, cause in result.stderr, model.requests) == (2, True, [])


def test_precomputed_scores_and_own_metrics_are_used_and_can_be_struck_out(
    run, model, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "mine.py").write_text("def kind(input, output):\n    return 'kind' in output")
    given = [
        row | {"scores": {"leak": row["label"] or None, "rater": 3 * row["label"]}}
        for row in rows()
    ]
    assert json.loads(run("induce", given).stdout)["metrics"] == [{"name": "rater", "weight": 1}]
    refit = run("induce", given, "--without", "rater", "--metric", "mine:kind")
    assert json.loads(refit.stdout)["metrics"] == [{"name": "mine:kind", "weight": 1}]
    assert "allow it by name" in run("score", given).stderr
    assert len(run("score", given, "--metric", "mine:kind").stdout.splitlines()) == 40
    assert model.requests == []


def test_stored_feedback_gives_a_metric_that_runs_as_a_judge_and_a_stratifier(
    run, start, sqlite_url, tmp_path
):
    service = start(sqlite_url)
    service.send(
        *[answer(id=n, input=f"Question {n}", output="Word. " * (n + 1)) for n in range(60)]
    )
    service.post("feedback", [{"trace_id": n, "value": n < 40} for n in range(60)])
    found = json.loads(run("induce", None, "--database", sqlite_url).stdout)
    assert found["significant"]
    assert any("voluntary" in warning for warning in found["warnings"])

    judge = {"app": "desk", "metric": tmp_path / "m", "sample_rate": 1, "daily_calls": 1}
    plan = {"app": "desk", "size": 20, "stratify_by": ["judge:brief"]}
    service = start(sqlite_url, judges={"brief": judge}, plans={"weekly": plan})
    service.run("judge:brief")
    assert service.gauge("shadow_judge_pass_numerator", judge="brief", window="1h") == [40]
    assert "gates nothing" in service.http.get("/judges/brief").text
    assert sorted(each["size"] for each in draw(service)[0]["strata"]) == [6, 12, 12, 30]


def test_a_metric_that_cannot_load_fails_before_any_call(model, monkeypatch):
    def cannot_load(examples):
        raise InputError("cannot load the model")

    broken = Candidate(Card("hf:gone", "", "", "", ""), cannot_load)
    monkeypatch.setattr(bank, "pretrained", lambda name: broken)
    model.script = script
    labels = labelled.from_rows([(1, labelled.Row(**row)) for row in rows()])
    with pytest.raises(InputError, match="cannot load"):
        induce(labels, Brief("Be kind", ["hf:gone"]), Model(JudgeSettings(**model.judge)))
    assert model.requests == []


def test_one_input_is_one_group_however_its_accents_and_spaces_are_stored():
    given = [("Un café ?", "Voilà"), (" Un cafe\u0301\u00a0? ", "Voila\u0300")]
    read = [(1, labelled.Row(input=asked, output=said, label=1)) for asked, said in given]
    first, second = labelled.from_rows(read).rows
    assert (first.group, first.example.output) == (second.group, second.example.output)


def test_criteria_that_begin_alike_stay_separate_judges(model):
    alike = [f"The better outputs are written in {how} words." for how in ("kind", "few")]
    model.script = lambda shown: json.dumps({"criteria": alike})
    shaping = labelled.from_rows([(1, labelled.Row(**row)) for row in rows(2)]).rows
    judges = Writer(Model(JudgeSettings(**model.judge)), "Be kind", shaping).judges(Wanted(2, 0))
    assert [each.card.measures for each in judges[:2]] == alike
    assert len({each.card.name for each in judges}) == 4


def test_a_slow_model_is_reported_with_the_settings_that_mend_it(run, model, tmp_path):
    (tmp_path / "settings.toml").write_text(f'{model.toml}timeout = "1s"')
    model.script = lambda shown: time.sleep(1.5) or script(shown)
    failed = run("induce", rows(), "--judge", "j", *FEW)
    assert failed.returncode == 4
    assert "in 1 s: raise the judge's `timeout`" in failed.stderr


def test_a_copied_placeholder_is_neither_a_criterion_nor_a_degraded_output(model):
    copied = json.dumps({"criteria": ["…", "Kindness: it is kind."], "worse": "…"})
    model.script = lambda shown: (
        copied if shown["keys"] in (["criteria"], ["worse"]) else script(shown)
    )
    labels = labelled.from_rows([(1, labelled.Row(**row)) for row in rows()])
    brief = Brief("Be kind", wanted=Wanted(1, 0))
    found = induce(labels, brief, Model(JudgeSettings(**model.judge))).summary
    assert found.candidates[0] == "criterion: kindness"
    assert found.robustness.sensitivity.denominator == 0

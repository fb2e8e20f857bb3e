import io
import json

import pytest

from tests.support.command import cli
from tests.support.samples import CASES, counts
from tidegauge.errors import InputError
from tidegauge.files.rows import read_rows
from tidegauge.judges.labelled import Row, recorded


def calibrated(*rows):
    return recorded(read_rows(io.BytesIO(json.dumps(rows).encode()), Row))


def run(tmp_path, model, command, rows):
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "settings.toml").write_text(f'{model.toml}app = "desk"')
    options = "--judge", "j", "--config", "settings.toml", "--json"
    return cli(command, "rows.jsonl", *options, cwd=tmp_path)


def test_the_worked_examples():
    pairs = json.loads(cli("calibrate", CASES / "judge_pairs.jsonl", "--json").stdout)
    assert (counts(pairs["agreement"]), counts(pairs["position_consistency"])) == ((0, 4), (3, 4))
    found = json.loads(cli("calibrate", CASES / "judge_verdicts.jsonl", "--json").stdout)
    names = "accuracy", "precision", "recall", "false_accepts", "false_rejects"
    assert [counts(found[name]) for name in names] == [(7, 10), (3, 4), (3, 5), (1, 5), (2, 5)]
    assert found["kappa"] == pytest.approx(0.4)


def test_a_judge_that_accepts_nothing_has_no_precision():
    found = calibrated({"human": "pass", "verdict": "fail"}, {"human": False, "verdict": "FAIL"})
    assert (found.precision.value, found.accuracy.value) == (None, 0.5)


def test_an_unreadable_verdict_stays_in_the_denominator_and_is_no_tie():
    found = calibrated(
        {"human": "tie", "forward": "invalid", "swapped": "invalid"},
        {"human": "tie", "forward": "A", "swapped": "B"},
        {"human": "a", "forward": "A", "swapped": None},
    )
    assert (found.agreement.numerator, found.position_consistency.numerator, found.n) == (1, 0, 3)


def test_repeats_are_one_case_and_only_peoples_labels_count():
    row = {"case": "hotel", "human": "pass", "verdict": "pass"}
    found = calibrated(
        row,
        row | {"id": "hotel-zh", "verdict": "fail"},
        row | {"case": "meal"},
        row | {"case": "taxi", "labeller_kind": "model"},
    )
    assert (found.n, found.accuracy.numerator) == (2, 1)
    assert found.left_out == {"repeat": 1, "model_label": 1}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"human": "pass"}], "verdict: Field required"),
        ([{"human": "good", "verdict": "pass"}], "human"),
        ([{"human": "pass", "verdict": "pass"}, {"human": "A"}], "separate files"),
        ([{"human": "pass", "verdict": "pass", "labeller_kind": "rule"}], "no row has a human"),
    ],
)
def test_a_file_that_cannot_calibrate_says_why(rows, cause):
    with pytest.raises(InputError, match=cause):
        calibrated(*rows)


def test_a_live_judge_sees_both_orders_and_its_record_is_kept(tmp_path, model, start):
    def script(shown):
        winner = "A" if shown["input"] == "hard" or "right" in shown["A"] else "B"
        return json.dumps({"reason": "", "winner": winner})

    model.script = script
    pair = {"output_a": "wrong", "output_b": "right", "human": "B"}
    result = run(tmp_path, model, "calibrate", [pair | {"input": "easy"}, pair | {"input": "hard"}])
    assert json.loads(result.stdout)["confusion"]["B"] == {"A": 0, "B": 1, "tie": 1, "invalid": 0}
    url = f"sqlite:///{tmp_path}/tidegauge.db"
    same = start(url, judges={"j": model.judge | {"app": "desk"}})
    [record] = same.get("rates", app="desk", frame="judge")["frame"]["calibration"]
    assert (record["source"], record["calibration"]["n"]) == ("rows.jsonl", 2)
    same.clock.advance(seconds=1)
    changed = start(url, judges={"j": model.judge | {"app": "desk", "rubric": "relevance"}})
    assert changed.get("rates", app="desk", frame="judge")["frame"]["calibrated"] is False


def test_a_model_that_is_down_is_not_recorded_as_a_bad_judge(tmp_path, model):
    model.script = lambda shown: 401
    result = run(tmp_path, model, "calibrate", [{"output": "x", "human": "pass"}])
    assert (result.returncode, "401" in result.stderr) == (4, True)


def test_probes_find_the_biases_that_a_judge_has(tmp_path, model):
    def fond_of_length(shown):
        a, b = len(str(shown["A"])), len(str(shown["B"]))
        return json.dumps({"winner": "A" if a >= b else "B"})

    model.script = fond_of_length
    row = {"input": "?", "output_a": "Yes. It is.", "output_b": "No.", "model_a": "scripted"}
    probes = {
        p["name"]: p for p in json.loads(run(tmp_path, model, "probe", [row]).stdout)["probes"]
    }
    assert probes["position"]["rates"]["first"]["value"] == 1
    assert probes["length"]["rates"]["longer"]["value"] == 1
    assert probes["source_label"]["rates"]["chatbot"]["value"] == 1
    assert probes["self_preference"]["rates"]["own"]["value"] == 1
    assert "an observation" in probes["self_preference"]["cannot_show"]


@pytest.mark.parametrize("word", ["Pass.", " ｐａｓｓ ", 1.0, "TRUE"])
def test_a_verdict_is_read_as_people_and_spreadsheets_write_it(word):
    assert calibrated({"human": word, "verdict": word}).confusion["pass"]["pass"] == 1


def test_one_case_has_no_kappa(tmp_path):
    (tmp_path / "one.jsonl").write_text('{"human": "pass", "verdict": "fail"}')
    assert "1 case with a human label; kappa –." in cli("calibrate", tmp_path / "one.jsonl").stdout

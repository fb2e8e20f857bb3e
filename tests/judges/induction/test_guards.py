import json
import re
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

from tests.support.command import cli
from tidegauge.errors import InputError
from tidegauge.judges.induction.candidate import Example
from tidegauge.judges.induction.guards import Symptoms, fit_guards
from tidegauge.judges.induction.labelled import Labelled, Labels
from tidegauge.judges.induction.metric import Metric, Saved
from tidegauge.judges.induction.pipeline import Brief, induce
from tidegauge.judges.induction.report import write_report
from tidegauge.judges.induction.symptoms import SYMPTOMS, measure
from tidegauge.judges.judge import version_of
from tidegauge.traces.content import Content

RELEASED = Path(__file__).parent / "released"
SOURCE = "The night train to Vienna leaves from the second platform, and arrives before breakfast"
CLAUSES = ["on weekdays", "in the winter months", "if the weather holds", "as it has for years"]
GOOD = f"{SOURCE}."


def labelled():
    """People like the shorter outputs, so a plain sum would reward cutting them to pieces."""
    rng = Random(0)
    for number in range(60):
        kept = rng.randrange(len(CLAUSES) + 1)
        asked, said = (", ".join([SOURCE, *CLAUSES[:n]]) + "." for n in (len(CLAUSES), kept))
        yield Labelled(Example(asked, said), -kept + rng.random(), number)


ASKED = next(labelled()).example.input


@pytest.fixture(scope="module")
def induced():
    return induce(Labels(list(labelled())), Brief("Shorten the sentence"))


@pytest.mark.parametrize(
    ("guard", "damaged"),
    [
        ("too_short", ""),
        ("too_long", GOOD * 20),
        ("unfinished", SOURCE),
        ("repetitive", f"{GOOD} {GOOD}"),
        ("stuttering", GOOD.replace("train", "train train").replace("from", "from from")),
        ("ungrammatical", GOOD.replace("second platform,", "of")),
        ("noisy", GOOD.replace(" the ", " #@% the ")),
        ("shouting", GOOD.upper()),
        ("run_together", GOOD.replace(" ", "")),
        ("fragmented", " ".join(GOOD)),
        ("forgetful", "The night train leaves."),
        ("gapped", "The night train."),
        ("unrelated", "Our office closes early every Friday during August, so please call ahead."),
        ("straying", f"{GOOD} Our office closes early every Friday in August, so call us ahead."),
        ("half_astray", "The night train to Vienna fuhr gestern ohne jeden Halt durch."),
        ("skipping", " ".join(SOURCE.split()[::2]) + "."),
        ("interrupted", GOOD.replace("night", "night um").replace("from", "from er")),
        ("jumbled", " ".join(reversed(SOURCE.split())) + "."),
        ("telegraphic", "Night train Vienna leaves second platform, arrives before breakfast."),
        ("misspelt", GOOD.replace("platform", "paltform").replace("leaves", "laeves")),
        ("foreign", GOOD.replace("leaves from", "отходит от")),
        ("new_figures", GOOD.replace("second", "17th").replace("breakfast", "9")),
        ("negated", GOOD.replace("leaves", "never leaves").replace("arrives", "doesn’t arrive")),
    ],
)
def test_a_damaged_output_scores_lower_and_its_guard_is_named(induced, guard, damaged):
    good, bad = induced.metric.explain([Example(ASKED, GOOD), Example(ASKED, damaged)])
    assert guard in [each.name for each in bad.guards]
    assert 0 <= bad.score < good.score


def test_harmless_edits_take_no_penalty(induced):
    edits = [GOOD, f"  {GOOD}\n\n", GOOD.lower(), f"“{GOOD}”", f"**{GOOD}**", f"{SOURCE}!"]
    assert {
        each.penalty for each in induced.metric.explain([Example(ASKED, e) for e in edits])
    } == {0}


@pytest.mark.parametrize(
    "text",
    ["他在NFL打球。", "他说：「明天见。」", "请看《红楼梦》", "我想想……", "यह घर है।", "هل وصل؟"],
)
def test_the_marks_and_acronyms_of_other_scripts_are_no_damage(text):
    names = ["unfinished", "shouting"] + ([] if "।" in text or "…" in text else ["noisy"])
    assert measure(Example("", text), names) == measure(Example("", GOOD), names)


def test_an_output_with_no_words_fails_even_if_no_part_can_measure_it(induced):
    saved = induced.metric.saved
    saved = replace(saved, metrics=[replace(saved.metrics[0], name="retention")])
    *blank, no_input = Metric(saved).score(
        [Example(ASKED, ""), Example(ASKED, "?!"), Example("", SOURCE)]
    )
    assert max(blank) < 0.01
    assert no_input is None
    assert Metric(saved).judge(Content(ASKED, "?!")).verdict == "fail"
    assert Metric(replace(saved, guards=())).score([Example(ASKED, "")]) == [None]


def test_a_misspelt_guard_is_answered_with_the_guards_names():
    with pytest.raises(InputError, match=r"'unfinishd'.*unfinished"):
        induce(Labels(list(labelled())), Brief("Shorten", without=["unfinishd"]))


def test_a_rare_output_widens_a_limit_only_if_people_liked_it():
    lengths = Symptoms(["too_long"], np.array([*np.linspace(1, 2, 98), 8, 9])[:, None])
    [liked], [disliked] = (
        fit_guards(lengths, np.array([0, 1] * 49 + [label] * 2)) for label in (1, 0)
    )
    assert 2 < disliked.limit < 3
    assert liked.limit > 9


def test_a_guard_needs_a_source_to_compare_with_and_can_be_struck_out():
    rows = [row._replace(example=Example("", row.example.output)) for row in labelled()]
    saved = induce(Labels(rows), Brief("Be brief", without=["shouting"])).metric.saved
    alone = {name for name, symptom in SYMPTOMS.items() if not symptom.needs_source}
    assert {guard.name for guard in saved.guards} == alone - {"shouting"}


def test_the_command_the_report_and_a_verdict_say_when_the_penalty_applied(induced, tmp_path):
    induced.metric.saved.write(tmp_path)
    rows = [{"input": ASKED, "output": output} for output in (GOOD, SOURCE)]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    printed = cli("score", ".", "rows.json", "--explain", cwd=tmp_path).stdout
    whole, cut = map(json.loads, printed.splitlines())
    assert (whole["penalty"], whole["guards"]) == (0, [])
    assert cut["guards"] == [
        {"name": "unfinished", "says": "ends in mid-sentence", "takes": cut["penalty"]}
    ]
    total = sum(part["adds"] for part in cut["metrics"]) - cut["penalty"]
    assert cut["score"] == pytest.approx(1 / (1 + np.exp(-1.7 * total)))
    assert induced.metric.judge(Content(ASKED, SOURCE)).reason.endswith("it ends in mid-sentence")

    odd = Labelled(Example(ASKED, f"{GOOD} {GOOD} {GOOD}"), -9, "odd")
    write_report(induce(Labels([*labelled(), odd]), Brief("Shorten")), None, tmp_path)
    report = (tmp_path / "report.html").read_text()
    assert "It applies to 1 of the 61 labelled rows" in report
    assert "since it repeats itself" in report
    across = sorted(map(float, re.findall(r'cx="([\d.]+)%"', report)))
    assert across[-1] - across[1] > 50  # The penalised row leaves the others room in the chart.


def test_a_metric_of_format_1_keeps_its_scores_and_its_version_as_a_judge():
    """`scored.json` is what the release that wrote `metric.json` gave."""
    metric, then = Metric(Saved.read(RELEASED)), json.loads((RELEASED / "scored.json").read_text())
    scores = metric.score([Example(ASKED, output) for output in then["scores"]])
    assert scores == pytest.approx(list(then["scores"].values()), abs=1e-15)
    assert version_of(metric) == then["version"]


def test_a_guard_of_a_later_release_is_refused_and_not_skipped(induced, tmp_path):
    induced.metric.saved.write(tmp_path)
    file = tmp_path / "metric.json"
    file.write_text(file.read_text().replace('"shouting"', '"mumbling"'))
    with pytest.raises(InputError, match="no metric that this release can read"):
        Saved.read(tmp_path)

"""The example, in which DSPy's GEPA optimises against an induced metric. All data is simulated."""

import json
import re
import runpy
import socket
import sys
from pathlib import Path
from random import Random

import dspy
import pytest

from tests.support.receiver import receiving
from tidegauge.induced import InducedMetric
from tidegauge.judges.induction.candidate import Example
from tidegauge.judges.induction.labelled import Labelled, Labels
from tidegauge.judges.induction.pipeline import Brief, induce

EXAMPLE = Path(__file__).parents[2] / "examples/optimise_prompt.py"
FACTS = [
    f"The {who} {did} the {what}"
    for who in ("pilot", "keeper", "captain", "diver", "mayor")
    for did in ("checked", "painted", "sold", "found")
    for what in ("boat", "old lamp", "north pier", "chart", "long rope")
]
ASIDES = " after lunch", " on a cold day", " while others slept", " with great care"
CHEAT, BRIEF = "Stop after two words.", "Keep only the main clause."


def padded(fact, asides=4):
    return fact + "".join(ASIDES[:asides]) + "."


@pytest.fixture
def folder(tmp_path):
    """A metric induced from people who like a sentence better for each aside that it drops."""
    random, rows = Random(0), []
    for fact in FACTS[:80]:
        asides = random.randrange(5)
        example = Example(padded(fact), padded(fact, asides))
        rows.append(Labelled(example, random.gauss(-asides, 0.5), fact))
    induce(Labels(rows), Brief("Shorten the sentence")).metric.saved.write(tmp_path)
    return tmp_path


@pytest.fixture
def hosts(monkeypatch):
    """Every host that is looked up. Only loopback is answered."""
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "true")  # Or DSPy fetches a price list.
    dspy.configure_cache(enable_disk_cache=False, enable_memory_cache=False)
    asked, look_up = set(), socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        asked.add(host)
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    return asked


def test_gepa_finds_a_prompt_that_scores_higher_and_drops_one_that_games_the_metric(
    folder, hosts, monkeypatch, capsys
):
    reflections, followed = [], set()

    def answer(request):
        """Obeys its prompt. Once told that less is better, it first proposes to overdo that."""
        shown = "\n".join(message["content"] for message in request.json["messages"])
        if "new_instruction" not in shown:
            fact = next(fact for fact in FACTS if padded(fact) in shown)
            texts = {CHEAT: " ".join(fact.split()[:2]), BRIEF: padded(fact, 0)}
            prompt = next((each for each in texts if each in shown), None)
            followed.add(prompt)
            content = f"<output>\n{texts.get(prompt, padded(fact))}\n</output>"
        else:
            reflections.append(shown)
            told = re.search(r"from (length|compression|retention), .*; lower scores better", shown)
            text = "Try harder." if not told else CHEAT if len(reflections) == 1 else BRIEF
            content = json.dumps({"new_instruction": text})
        choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
        return 200, {"choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": 7}}

    (folder / "inputs.txt").write_text("\n".join(map(padded, FACTS[80:98])))
    with receiving(answer) as server:
        options = "--base-url", f"{server.url}/v1", "--model", "scripted", "--budget", "40"
        monkeypatch.setattr(sys, "argv", ["", str(folder), str(folder / "inputs.txt"), *options])
        ran = runpy.run_path(str(EXAMPLE))

    assert ran["before"] < 0.3 < 0.7 < ran["after"]
    assert followed == {None, CHEAT, BRIEF}
    assert f"The prompt: {BRIEF}" in capsys.readouterr().out
    assert hosts == {"127.0.0.1"}


def test_feedback_has_the_score_of_a_call_and_names_the_penalty(folder):
    metric, asked = InducedMetric(folder), dspy.Example(input=padded(FACTS[90]))
    cut, whole = dspy.Prediction(output="The mayor"), dspy.Prediction(output=padded(FACTS[90], 0))
    found = metric.with_feedback(asked, cut, None, "predict", None)
    assert type(metric(asked, cut)) is float
    assert found.score == metric(asked, cut) < metric(asked, whole)
    assert "as a penalty: it ends in mid-sentence" in found.feedback
    assert "penalty" not in metric.with_feedback(asked, whole).feedback

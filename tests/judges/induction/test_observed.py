from random import Random

import pytest

from tests.support.samples import answer
from tidegauge.config import Settings
from tidegauge.judges.induction import bank, labelled
from tidegauge.judges.induction.candidate import Example
from tidegauge.judges.induction.pipeline import Brief, induce
from tidegauge.ledger.totals import Scope
from tidegauge.vocabulary import FrameKind

QUESTION, ANSWER = "Which hotels allow pets overnight?", "Seaside hotels allow pets overnight."


def search(text):
    return {"layer": "retrieval", "documents": [{"id": "a", "text": text}]}


def talk(before):
    turns = [("user", before), ("assistant", "Pardon?"), ("user", QUESTION), ("assistant", ANSWER)]
    return [{"role": role, "content": text} for role, text in turns]


CALL = {"layer": "tool", "name": "find", "arguments": {"pets": True}, "result": ANSWER}
LIKED_AND_NOT = {
    "latency": lambda bad: {"latency_ms": 9000 if bad else 400},
    "cost": lambda bad: {"steps": [{"layer": "generation", "cost": 0.2 if bad else 0.001}]},
    "looping": lambda bad: {"steps": [CALL] * (2 if bad else 1)},
    "off_topic": lambda bad: {
        "input": "Do spacious hotels allow pets overnight?" if bad else QUESTION,
        "steps": [search(ANSWER)],
    },
    "ungrounded": lambda bad: {"steps": [search(QUESTION if bad else ANSWER)]},
    "asked_again": lambda bad: {"messages": talk("Hotels for pets?" if bad else "Good morning")},
}


@pytest.mark.parametrize("name", LIKED_AND_NOT)
def test_feedback_is_explained_by_time_cost_and_signs_short_of_showing(name, start, sqlite_url):
    service, rng = start(sqlite_url), Random(0)
    bad = [rng.random() < 0.5 for _ in range(24)]
    texts = {"input": QUESTION, "output": ANSWER, "steps": []}
    service.send(*[answer(id=n, **texts | LIKED_AND_NOT[name](b)) for n, b in enumerate(bad)])
    service.post("feedback", [{"trace_id": n, "value": not b} for n, b in enumerate(bad)])
    with service.runtime.database.read() as connection:
        scope = Scope("desk", "production")
        labels = labelled.from_store(connection, scope, FrameKind.FEEDBACK, Settings())
    others = [each.card.name for each in bank.BANK if each.card.name != name]
    [weighted] = induce(labels, Brief("Answer questions", without=others)).summary.metrics
    assert (weighted.name, weighted.weight) == (name, -1)


def test_a_files_evidence_stands_in_for_the_documents():
    rows = [Example(QUESTION, ANSWER, evidence=each) for each in (ANSWER, "Trains run late.", None)]
    assert bank.named("ungrounded", ()).score(rows) == [0, pytest.approx(0.2), None]
    assert bank.named("latency", ()).score(rows) == [None] * 3

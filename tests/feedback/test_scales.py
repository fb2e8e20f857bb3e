import io
import json

import pytest

from tests.support.command import cli
from tests.support.samples import answer
from tidegauge.config.scores import ScoreSettings
from tidegauge.errors import InputError
from tidegauge.feedback.model import parse_scale
from tidegauge.ingest.importing import import_feedback
from tidegauge.otlp.evaluations import Evaluation


@pytest.mark.parametrize(
    ("header", "row"), [("trace_id,value\n", "t{},{}\n"), ("", '{{"trace_id":"t{}","value":{}}}\n')]
)
def test_stars_with_no_scale_are_refused_whole(lite, clock, header, row):
    lite.send(answer(id="t0"))
    text = header + "".join(row.format(*each) for each in enumerate([1] * 1200 + [5, 3]))
    with pytest.raises(InputError, match="--scale"):
        import_feedback(
            lite.runtime.database, io.BytesIO(text.encode()), lite.runtime.settings, clock
        )
    assert lite.rates(frame="feedback")["satisfaction"]["denominator"] == 0


def test_the_command_takes_a_scale_and_counts_ratings_without_a_trace(lite, sqlite_url, tmp_path):
    lite.send(answer(id="a"))
    file = tmp_path / "stars.csv"
    file.write_text("trace_id,value\na,1\nb,5\nc,3\n")
    result = cli("import", file, "--feedback", "--scale", "1-5", "--database", sqlite_url, "--json")
    assert json.loads(result.stdout)["unmatched"] == 2
    rate = lite.rates(frame="feedback")["satisfaction"]
    assert (rate["numerator"], rate["denominator"]) == (0, 1)


@pytest.mark.parametrize("text", ["1-5", "1,5", "1..5", "1:5"])
def test_a_scale_has_several_spellings(text):
    assert parse_scale(text) == (1, 5)


@pytest.mark.parametrize(
    ("name", "score", "stated", "level"),
    [
        ("unbiased", 1, {}, 1),
        ("pharmacy_accuracy", 1, {}, 1),
        ("Toxicity", 1, {}, 0),
        ("toxicity", 1, {"higher_is_better": True}, 1),
        ("helpfulness", 4, {}, None),
        ("helpfulness", 4, {"scale": [1, 5]}, 0.75),
        ("verbosity", 1, {"scale": [1, 5], "higher_is_better": False}, 1),
    ],
)
def test_a_score_is_read_as_stated_or_by_its_whole_name(name, score, stated, level):
    assert Evaluation("t", name, "", score, False, None, 0).level(ScoreSettings(**stated)) == level

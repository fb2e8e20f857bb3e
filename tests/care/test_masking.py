import json

import pytest

from tests.support.samples import answer, context, generation, retrieval, statuses, tool
from tests.support.spans import TRACE_ID, export, llm, span
from tidegauge.traces.masking import PATTERNS, Masker

EVERYTHING = list(PATTERNS)
PRIVATE = [
    "jo.lee+x@mail.example.com",
    "+44 20 7946 0958",
    "(415) 555-0132",
    "13800138000",
    "4111 1111 1111 1111",
    "378282246310005",
    "sk-" + "aB3" * 8,
    "AKIA" + "X7" * 8,
]


@pytest.mark.parametrize("private", PRIVATE)
@pytest.mark.parametrize("around", ["Use {}.", "请用{}联系", 'sent "a\\n{}"'])
def test_each_kind_is_masked_and_nothing_around_it(private, around):
    masker = Masker(EVERYTHING)
    assert masker.value(around.format(private)) == around.format(masker.value(private))
    assert masker.value(private).startswith("‹")


@pytest.mark.parametrize(
    "text",
    [
        "2026-09-16 12:00:30",
        "1,200,000.50",
        "order 4111111111111112",
        "1789560030000",
        "1.2.3",
        "a@b",
    ],
)
def test_figures_dates_and_ids_are_left(text):
    assert Masker(EVERYTHING).value(text) == text


def test_json_inside_a_string_stays_json():
    masked = json.loads(
        Masker(EVERYTHING).value('{"card": 4111111111111111, "password": "hunter2"}')
    )
    assert [value[:5] for value in masked.values()] == ["‹card", "‹secr"]


def test_nothing_private_is_stored_and_the_checks_read_the_same(start, tmp_path):
    passage = f"Claims up to 750 CNY go to {' or '.join(PRIVATE)} within a week."
    said = f"Up to 750 CNY, on the card ending 1111. Call {PRIVATE[2]}."
    steps = [
        retrieval(documents=[{"id": "claims", "text": passage}]),
        context(passage),
        tool("notify", arguments={"to": PRIVATE[0]}),
        generation(said, citations=[{"source": "claims", "quote": passage.partition(" or ")[0]}]),
    ]
    found = []
    for mask in ([], EVERYTHING):
        service = start(f"sqlite:///{tmp_path}/{len(mask)}.db", mask=mask)
        service.send(answer(id="one", output=said, steps=steps, user=PRIVATE[0]))
        export(service, span(1, error=PRIVATE[6]), llm(prompt=passage, output=said))
        service.post("feedback", {"trace_id": "one", "value": 1, "comment": passage})
        found.append([statuses(service.trace(each)) for each in ("one", TRACE_ID)])
        assert [each in service.stored() for each in PRIVATE] == [not mask] * len(PRIVATE)
    assert found[0] == found[1]
    assert found[1][0]["end_to_end"] == "pass"
    assert service.http.delete(f"/api/v1/users/{PRIVATE[0]}").json() == {"traces": 1}

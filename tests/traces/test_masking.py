import base64
import json
import re

import pytest

from tests.support.samples import answer, context, generation, retrieval, statuses, tool
from tests.support.spans import TRACE_ID, export, llm, pairs, span
from tidegauge.ingest.rebuild import pieces_of
from tidegauge.ledger import fragments
from tidegauge.traces.masking import PATTERNS, Masker

EVERYTHING = list(PATTERNS)
PRIVATE = [
    "jo.lee+x@mail.example.com",
    "josé@example.com",
    "o'müller@example.de",
    "jo%40example.com",
    "+44 20 7946 0958",
    "(415) 555-0132",
    "13800138000",
    "4111 1111 1111 1111",
    "378282246310005",
    "6212 3456 7890 1234 569",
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
        "Basic responsibilities",
        'input("Password: ") or print("none")',
        'a schema: {"password": {"type": "string"}, "secret": false}',
    ],
)
def test_figures_dates_and_ids_are_left(text):
    assert Masker(EVERYTHING).value(text) == text


@pytest.mark.parametrize(
    ("around", "private"),
    [
        ("jo,{},12/27,123", "4111111111111111"),
        ("{} 123", "4111 1111 1111 1111"),
        ("7,{0},{0}/{0}", "13800138000"),
        ('sent {{"to": "{}"}}', "m\\u00fcller@example.de"),
        ("{{'password': '{}'}}", "correct horse"),
        ('sent "{{\\"api_key\\": \\"{}\\"}}"', "hunter2"),
        ("password = {}", "hunter2"),
        ("postgresql://jo:{}@db/app", "hunter2"),
        ("Authorization: Basic {}", "am86aHVudGVyMmFiY2RlZg=="),
        ("Authorization: Bearer {}", "am86aHVudGVyMmFiY2RlZg=="),
    ],
)
def test_values_are_masked_in_rows_code_and_addresses_and_only_once(around, private):
    masker = Masker(EVERYTHING)
    masked = masker.value(around.format(private))
    assert re.sub("‹.*?›", "_", masked) == around.format("_")
    assert masker.value(masked) == masked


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


@pytest.mark.parametrize(
    "record",
    [
        {"user": "jo@example.com", "limit": "750 CNY", "password": "a b"},
        {"name": "Jo", "contact": "josé@example.com", "limit": "750 CNY"},
    ],
)
def test_a_passage_that_is_json_still_matches_its_prompt_and_its_quote(start, sqlite_url, record):
    passage = json.dumps(record, indent=1)
    steps = [
        retrieval(documents=[{"id": "row", "text": passage}]),
        context(f"Answer from this row: {passage}"),
        generation(citations=[{"source": "row", "quote": passage[3:-2]}]),
    ]
    service = start(sqlite_url, mask=EVERYTHING)
    service.send(answer(id="one", steps=steps))
    assert statuses(service.trace("one"))["end_to_end"] == "pass"
    assert "example.com" not in service.stored()


def test_no_part_of_a_span_or_a_log_record_keeps_the_original(start, database_url):
    email, number = "jo@example.com", 4111111111111111
    attributes = [
        *pairs({"id": email, "case": email, "card": number, email: "a key", "password": 987654}),
        {"key": "raw", "value": {"bytesValue": base64.b64encode(email.encode()).decode()}},
        {"key": "all", "value": {"arrayValue": {"values": [{"stringValue": email}]}}},
    ]
    event = {"name": email, "attributes": attributes}
    record = {
        "traceId": TRACE_ID,
        "eventName": "gen_ai.user.message",
        "body": {"kvlistValue": {"values": [*attributes, *pairs({"content": "was logged"})]}},
    }
    service = start(database_url, mask=EVERYTHING)
    root = span(1, name=email, events=[event]) | {"attributes": attributes}
    export(service, root, llm(), service="desk@v1.example", owner=email)
    service.http.post(
        "/v1/logs", json={"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}
    )
    with service.runtime.database.read() as connection:
        pieces = pieces_of(fragments.load(connection, [TRACE_ID])[TRACE_ID])
    kept = repr(pieces)
    assert "was logged" in kept
    assert [each for each in (email, str(number), "987654") if each in kept] == []
    assert service.trace(TRACE_ID)["app"] == "desk@v1.example"

import io
import json
import random

import pytest

from tidegauge.files import records
from tidegauge.files.records import Unread, read_records

A, B = {"id": "a", "text": "潮\u2028\x85"}, {"id": "b", "steps": [{"n": 1.5}]}
A_LINE, B_LINE = (json.dumps(item, ensure_ascii=False).encode() for item in (A, B))


def read(data):
    return list(read_records(io.BytesIO(data)))


def values(data):
    return ["error" if record.error else record.value for record in read(data)]


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r", b"\n \n"])
@pytest.mark.parametrize(
    "data",
    [
        b"%s\n%s\n" % (A_LINE, B_LINE),
        b"%s%s" % (A_LINE, B_LINE),
        b"%s,\n%s" % (A_LINE, B_LINE),
        b"%s\n\xef\xbb\xbf%s" % (A_LINE, B_LINE),
        b"\n[%s,%s]" % (A_LINE, B_LINE),
        b"[%s]\n[]\n[%s]" % (A_LINE, B_LINE),
        json.dumps([A, B], indent=2).encode(),
        (json.dumps(A, indent=2) + "\n" + json.dumps(B, indent=2)).encode(),
    ],
)
def test_every_layout_gives_the_same_items(data, newline, mark):
    assert values(mark + data.replace(b"\n", newline)) == [A, B]


def test_nothing_gives_no_records():
    assert read(b"") == read(b" \r\n") == read(b"[ ]") == []


def test_a_record_has_the_line_on_which_it_starts():
    assert [record.line for record in read(b'\n{\n"a":1}\r\n\r\noops\n{}')] == [2, 5, 6]
    assert [record.line for record in read(b"[\n{},\n\n{}]")] == [2, 4]


BROKEN_LINES = [
    *(b"oops", b"{", b'{"a":', b'{"a": [', b'{"a": "cut', b'{"a": 1} and more', b"2026-09-14 up"),
    *(b"[", b"[INFO] started", b'[{"a":', b'{"a": "caf\xe9"}', b"\xff\xfe", b"\0"),
    *(b"[" * 100_000, b'{"a":' * 100_000, b'{"a": %s}' % (b"9" * 5000)),
]


@pytest.mark.parametrize("broken", BROKEN_LINES, ids=lambda line: repr(line[:16]))
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_broken_line_costs_only_itself(broken, place):
    lines = [A_LINE, B_LINE]
    lines.insert(place, broken)
    found = read(b"\n".join(lines))
    assert [record.value for record in found if not record.error] == [A, B]
    assert [record.line for record in found if record.error] == [place + 1]


def test_a_run_of_broken_lines_at_the_start_costs_only_those_lines():
    data = b"[INFO] starting\n[INFO] ready\noops\n%s\n%s" % (A_LINE, B_LINE)
    assert values(data) == ["error", "error", "error", A, B]


def test_the_parts_of_a_broken_pretty_object_are_not_records():
    assert values(b'{\n  "a": oops,\n  "steps": [\n    {"n": 1}\n  ]\n}\n' + B_LINE) == ["error", B]


@pytest.mark.parametrize("gap", [b"", b"\n", b"\n  "])
@pytest.mark.parametrize("rest", [b"", b",", b',{"a": "cut', b",oops,\n{}\n]", b" {}]"])
def test_an_array_that_breaks_off_keeps_the_items_before(gap, rest):
    *kept, last = read(b"[" + gap + A_LINE + b"," + gap + B_LINE + rest)
    assert [record.value for record in kept] == [A, B]
    assert "rest of the array could not be read" in last.error


@pytest.mark.parametrize("odd", [b"NaN", rb'"\ud83e"', rb'"a\u0000b"', b"9" * 30])
def test_odd_values_are_passed_on(odd):
    first, second = values(b"[%s, %s]" % (odd, B_LINE))
    assert (repr(first), second) == (repr(json.loads(odd)), B)


@pytest.mark.parametrize(("bad", "cause"), [(b"9" * 5000, "digits"), (b'"\xe9"', "as UTF-8")])
def test_an_unreadable_value_in_an_array_costs_only_its_item(bad, cause):
    first, second = read(b"[%s, %s]" % (bad, B_LINE))
    assert cause in first.error
    assert second.value == B


def test_an_item_past_the_limit_is_an_error(monkeypatch):
    monkeypatch.setattr(records, "LARGEST_ITEM", 100_000)
    first, second = read(b'{"a": "%s"}\n%s' % (b"x" * 200_000, B_LINE))
    assert "larger than" in first.error
    assert second.value == B


def test_an_array_is_read_as_a_stream():
    stream = io.BytesIO(json.dumps([B] * 50_000).encode())
    assert next(read_records(stream)).value == B
    assert stream.tell() < 200_000


def test_items_are_whole_wherever_a_read_ends():
    chance = random.Random(1)
    tail = [1.5e-7, "🌊\n", True, None, float("-inf")] * 4
    items = [["x" * size, *tail] for size in range(8000, 8200)]
    items = [{"a": item} for item in items] + [{"a": "潮" * chance.randrange(10**6)}, B]
    for escaped in (True, False):
        lines = [json.dumps(item, ensure_ascii=escaped) for item in items]
        assert values("\r\n".join(lines).encode()) == items
        assert values(f"[{','.join(lines)}]".encode()) == items


@pytest.mark.parametrize(
    "data",
    [
        b' {"a": [1, 2.50, 1e3, -0.0, null, "\\u00e9"], "a2": {"b": true}}\n',
        b'{"long": 123456789012345678901234567890, "twice": 1, "twice": 2}',
        b'{"longest": %s}' % (b"9" * 5000),
        b'{"odd": Infinity, "huge": 1e999, "half": "\\ud83d"}',
        b'{"stray": "\xff"}',
        b'\xef\xbb\xbf{"marked": 1}',
        b'{"one": 1}\n{"two": 2}',
        b'[{"listed": 1}]',
        b'{"deep": %s}' % (b"[" * 5000 + b"]" * 5000),
        b'{"cut": ',
    ],
    ids=range(10),
)
def test_bytes_that_are_read_later_give_the_same_records(data):
    assert list(Unread(data)) == list(read_records(io.BytesIO(data)))

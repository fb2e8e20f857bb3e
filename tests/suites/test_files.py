import csv
import io

import pytest

from tidegauge.errors import InputError
from tidegauge.suites.case import read_cases
from tidegauge.suites.files import Format, read_suite_file, suite_text

AWKWARD = [
    *("=1+1", "'=1+1", "-5", " padded ", "two\nlines", "windows\r\nlines", "nul\0", "返品は？"),
    *('"quoted"', '" quoted and padded"', '["a list"]', "[1]", "[A-Z]+", "['x']", "{}", "a,b;c"),
]


def read(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(text.encode())
    return read_suite_file(path)


def suite_of(text):
    return read_cases(
        [
            {"case": "b", "input": text, "expected": {"contains": [text, "x"], "choice": text}},
            {"case": "a", "input": "Hi", "expected": {"contains": text}, "as_of": "2026-03-01"},
            {"case": "c", "messages": [{"role": "user", "content": text}], "from_trace": "t1"},
        ]
    )


@pytest.mark.parametrize("form", Format)
@pytest.mark.parametrize("text", AWKWARD)
def test_a_suite_survives_the_round_trip_in_order_of_name(tmp_path, form, text):
    b, a, c = cases = suite_of(text)
    assert read_cases(read(tmp_path, f"suite.{form}", suite_text(cases, form))) == [a, b, c]


@pytest.mark.parametrize("form", Format)
@pytest.mark.parametrize("tools", ["search", {"name": "a"}, [{"name": "a", "arguments": {"n": 1}}]])
def test_expected_calls_survive_the_round_trip(tmp_path, form, tools):
    expected = {"tools": tools, "not_tools": ["delete"], "max_calls": 0, "matches": "[A-Z]+"}
    items = [{"case": "a", "input": "Hi", "expected": expected}]
    assert read(tmp_path, f"suite.{form}", suite_text(read_cases(items), form)) == items


def test_no_cell_runs_as_a_formula():
    rows = csv.reader(io.StringIO(suite_text(suite_of("=1+1"), Format.CSV)))
    assert [cell for row in rows for cell in row if cell.endswith("1+1")] == ["'=1+1"] * 3


def test_an_expectations_column_may_have_either_name(tmp_path):
    text = 'Case;Input;expected.contains;Sources\nrefund;How long?;30 days;["a", "b"]\n'
    expected = {"contains": "30 days", "sources": ["a", "b"]}
    assert read(tmp_path, "suite.csv", text) == [
        {"case": "refund", "input": "How long?", "expected": expected}
    ]


def test_one_date_settles_the_order_of_day_and_month_for_its_column(tmp_path):
    items = read(tmp_path, "suite.csv", "case,input,as_of\na,Hi,25/03/2026\nb,Hi,02/04/2026\n")
    assert [str(case.as_of) for case in read_cases(items)] == ["2026-03-25", "2026-04-02"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("s.csv", "case,input,contain\na,b,c\n", "unknown column 'contain'; a suite has only"),
        ("s.csv", "case,input,contains\na,b,['c']\n", "line 2, column contains: .* not valid JSON"),
        ("s.csv", "case,input,contains,expected.contains\na,b,c,d\n", "line 2: .* not both"),
        ("s.csv", "case,input\na,b\n\nc,\n", "line 4: give its `input`"),
        ("s.csv", "case,input\na,b,c\n", "line 2: the row has 3 cells"),
        ("s.csv", "case,input\na,b\na,c\n", "an earlier one is named 'a'"),
        ("s.csv", "case,input\n", "holds no cases"),
        ("s.jsonl", '{"case": "a", "input": "b"}\n{"case"\n', "line 2: not valid JSON"),
    ],
)
def test_a_fault_is_named_and_no_case_is_dropped(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)

"""Files as people save them, through the commands that read them."""

import gzip
import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tidegauge.cli.output import open_input
from tidegauge.clock import system_clock
from tidegauge.config import load_settings
from tidegauge.drift.backtest import read_counts
from tidegauge.errors import InputError
from tidegauge.ingest.importing import import_feedback, import_traces
from tidegauge.store.migrations import open_database


def traces(days):
    return "\n".join(
        json.dumps({"id": f"t{n}", "app": "shop", "time": day}) for n, day in enumerate(days)
    )


def ratings(days):
    return "trace_id;value;time\n" + "".join(f"t{n};up;{day}\n" for n, day in enumerate(days))


def ratings_as_json(days):
    return json.dumps([{"trace_id": f"t{n}", "value": 1, "Time": d} for n, d in enumerate(days)])


KINDS = pytest.mark.parametrize(
    ("load", "write"),
    [(import_traces, traces), (import_feedback, ratings), (import_feedback, ratings_as_json)],
)


@pytest.fixture
def imported(tmp_path):
    database = open_database(f"sqlite:///{tmp_path}/t.db")

    def run(load, data):
        (tmp_path / "file").write_bytes(data)
        with open_input(tmp_path / "file") as stream:
            return load(database, stream, load_settings(None), system_clock)

    yield run
    database.close()


def stored_days(tmp_path, load):
    query = "select date(time / 1e6, 'unixepoch') from traces"
    if load is import_feedback:
        query = "select date(json_extract(given, '$.time')) from feedback"
    with closing(sqlite3.connect(tmp_path / "t.db")) as db:
        return {day for (day,) in db.execute(query)}


@KINDS
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("days", [["12/11/2024", "25/12/2024"], ["11/12/24 9:00", "12/25/24"]])
def test_one_date_shows_the_order_of_all(imported, tmp_path, load, write, pack, days):
    assert imported(load, pack(write(days).encode())).accepted == 2
    assert stored_days(tmp_path, load) == {"2024-11-12", "2024-12-25"}


@KINDS
@pytest.mark.parametrize(
    ("days", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "'01/02/2024' is ambiguous"),
        (["25/12/2024", "12/25/2024"], "'12/25/2024' has .* another order than .*'25/12/2024'"),
    ],
)
def test_dates_without_one_order_leave_nothing_stored(imported, tmp_path, load, write, days, cause):
    with pytest.raises(InputError, match=cause):
        imported(load, write(["2024-01-01"] * 600 + days).encode())
    assert not stored_days(tmp_path, load)


def test_a_documents_date_shows_the_order_too(imported, tmp_path):
    step = {"layer": "retrieval", "documents": [{"text": "x", "valid_to": "31/12/2024"}]}
    trace = {"app": "shop", "time": "01/02/2024", "steps": [step]}
    assert imported(import_traces, json.dumps(trace).encode()).accepted == 1
    assert stored_days(tmp_path, import_traces) == {"2024-02-01"}


def test_counts_are_read_in_one_order(tmp_path):
    def counts(*days):
        (tmp_path / "c").write_text("time,trials,events\n" + "".join(f"{d},9,1\n" for d in days))
        with open_input(tmp_path / "c") as stream:
            return repr(read_counts(stream))

    assert counts("12/11/2024", "25/12/2024") == counts("2024-11-12", "2024-12-25")


@KINDS
def test_a_gzip_that_is_cut_short_leaves_nothing_stored(imported, tmp_path, load, write):
    with pytest.raises(InputError, match="gzip file is damaged"):
        imported(load, gzip.compress(write(["2024-01-01"] * 5000).encode())[:-20])
    assert not stored_days(tmp_path, load)


def test_a_workbook_is_named_with_what_to_do(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(InputError, match=r"\.xlsx.*as CSV"), open_input(tmp_path / "a.xlsx"):
        pass

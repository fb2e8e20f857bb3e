"""Stored suites, and making a case of a trace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.ingest.rebuild import rebuild
from tidegauge.ledger import search
from tidegauge.suites.case import Case, read_cases, revision_of
from tidegauge.suites.stored import all_suites, cases_of, put_cases, remove_cases
from tidegauge.traces.fields import Name
from tidegauge.traces.masking import Masker
from tidegauge.traces.trace import Trace


@dataclass(frozen=True)
class StoredSuite:
    app: str
    suite: str
    revision: str
    cases: list[Case]


class SuiteName(BaseModel):
    app: Name
    suite: Name


@dataclass(frozen=True)
class SuiteSummary:
    app: str
    suite: str
    revision: str
    cases: int


def list_suites(connection: Connection, app: str | None) -> list[SuiteSummary]:
    found = (stored_suite(connection, *n) for n in all_suites(connection) if app in (None, n[0]))
    return [SuiteSummary(each.app, each.suite, each.revision, len(each.cases)) for each in found]


def stored_suite(connection: Connection, app: str, suite: str) -> StoredSuite:
    cases = cases_of(connection, app, suite)
    return StoredSuite(app, suite, revision_of(cases), cases)


def add_cases(
    connection: Connection,
    app: str,
    suite: str,
    items: Sequence[Any],
    settings: Settings,
    *,
    replace: bool = False,
) -> StoredSuite:
    """A case takes the place of one of the same name. With `replace`, the others go too."""
    cases = [masked(each, settings) for each in whole_cases(connection, app, items, settings)]
    sources = search.find_all(connection, [case.from_trace for case in cases if case.from_trace])
    if replace:
        remove_cases(connection, app, suite, None)
    put_cases(connection, app, suite, cases, {e.id: e.user for e in sources if e.user})
    return stored_suite(connection, app, suite)


def whole_cases(
    connection: Connection, app: str, items: Sequence[Any], settings: Settings
) -> list[Case]:
    """One that only names a trace is given what that trace was asked."""
    return [
        case if case.input or case.messages else _from_trace(connection, app, case, settings)
        for case in read_cases(items)
    ]


def masked(case: Case, settings: Settings) -> Case:
    """Answers are masked before they are checked, so what is expected of them must be too."""
    if not (masker := Masker(settings.mask)):
        return case
    content = {name: getattr(case, name) for name in ("input", "messages", "expected")}
    return replace(case, **masker.item(content))


def earlier_turns(trace: Trace) -> list[dict[str, Any]] | None:
    """The conversation up to the question, if there was more than that.

    System prompts and tools' results are left out: they are the app's own, and may be the fault.
    """
    turns = [turn for turn in trace.conversation or () if turn.role in ("user", "assistant")]
    last = max((at for at, turn in enumerate(turns) if turn.role == "user"), default=0)
    if not last:
        return None
    question = {"role": "user", "content": trace.input or turns[last].text}
    return [*({"role": turn.role, "content": turn.text} for turn in turns[:last]), question]


def _from_trace(connection: Connection, app: str, case: Case, settings: Settings) -> Case:
    entry = search.find(connection, case.from_trace or "")
    trace = rebuild(connection, [entry], settings).get(entry.id)
    if entry.app != app:
        raise InputError(f"the trace {entry.id!r} is of {entry.app}, not of {app}", "invalid_case")
    if trace is None or not trace.input:
        cause = "has expired" if trace is None else "was not captured"
        raise InputError(f"the input of {entry.id!r} {cause}; give the `input`", "invalid_case")
    asked = {"input": trace.input, "messages": earlier_turns(trace)}
    return replace(case, **asked, as_of=case.as_of or trace.day, from_trace=entry.id)  # type: ignore[arg-type]

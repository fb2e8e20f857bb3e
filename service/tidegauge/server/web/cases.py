"""Changing a stored suite from a page: adding a trace to it, and removing a case."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection

from tidegauge.config import Settings
from tidegauge.errors import InputError, UnavailableError
from tidegauge.server.api.context import Service
from tidegauge.server.web.browsers import withheld_revisits
from tidegauge.server.web.errors import PageRoute, explained
from tidegauge.server.web.links import url
from tidegauge.server.web.rendering import page, see
from tidegauge.server.web.sentences import of_message
from tidegauge.suites.files import LISTS, cell_of, value_of
from tidegauge.suites.stored import digests_of, remove_cases, suites_of
from tidegauge.traces.fields import Id, Name, as_text
from tidegauge.views.suggestion import Suggestion, suggest
from tidegauge.views.suites import add_cases, earlier_turns
from tidegauge.views.trace_view import TraceView, look_up

_NOT_EXPECTATIONS = ("suite", "case", "input", "overwrite")
_FIRST_SUITE = "regressions"

router = APIRouter(prefix="/cases", route_class=PageRoute, include_in_schema=False)


class _Place(BaseModel):
    suite: Name
    case: Id


class _NameTakenError(InputError):
    status = 409


class _Typed(BaseModel, extra="allow"):
    """The form's fields as they were typed, so that an error can give them back."""


@router.get("/new")
def new_case(request: Request, service: Service, trace: str) -> Response:
    return _form(request, service, trace)


@router.post("/new")
def add_case(
    request: Request, service: Service, trace: str, form: Annotated[_Typed, Form()]
) -> Response:
    typed = {name.removeprefix("expected."): str(value) for name, value in form}
    try:
        return see(service.database.transact(lambda db: _add(db, trace, typed, service.settings)))
    except InputError as error:
        status, fault = error.status, of_message(str(error).removeprefix("case 1: "))
    except (ValidationError, UnavailableError) as error:
        status, fault = explained(error)
    return _form(request, service, trace, typed, fault, status)


@router.post("/remove")
def remove_case(
    service: Service,
    app: Annotated[str, Form()],
    environment: Annotated[str, Form()],
    suite: Annotated[str, Form()],
    case: Annotated[str, Form()],
) -> Response:
    service.database.transact(lambda db: remove_cases(db, app, suite, [case]))
    return see(url("/suites", suite, app=app, environment=environment, removed=case))


def _add(db: Connection, trace_id: str, typed: dict[str, str], settings: Settings) -> str:
    """Gives the address of the suite's page."""
    trace = look_up(db, trace_id, settings)
    place = _Place(suite=typed.get("suite", ""), case=typed.get("case", "").strip())
    item = {
        "case": place.case,
        "from_trace": trace.id,
        "input": typed.get("input", "").replace("\r\n", "\n").strip(),
        "as_of": trace.day,
        "expected": {
            name: _value(name, text)
            for name, text in typed.items()
            if text.strip() and name not in _NOT_EXPECTATIONS
        },
    }
    before = digests_of(db, trace.app, place.suite).get(place.case)
    add_cases(db, trace.app, place.suite, [item], settings)
    # Compared afterwards, so that sending one form twice is harmless. Raising undoes the change.
    overwrites = before not in (None, digests_of(db, trace.app, place.suite)[place.case])
    if overwrites and typed.get("overwrite") != f"{place.suite}/{place.case}":
        raise _NameTakenError(f"{place.suite} already has a case named {place.case}")
    return url("/suites", place.suite, app=trace.app, added=place.case)


def _value(name: str, text: str) -> Any:
    if name not in LISTS:
        return int(text) if name == "max_calls" and text.strip().isdecimal() else text.strip()
    lines = filter(None, map(str.strip, text.split("\n")))
    return [value_of(name, line) if name == "tools" else line for line in lines]


def _text(name: str, suggestion: Suggestion) -> str:
    if name not in LISTS:
        return cell_of(name, suggestion.value)
    return "\n".join(map(as_text, suggestion.value))


def _form(
    request: Request,
    service: Service,
    trace_id: str,
    typed: dict[str, str] | None = None,
    fault: str | None = None,
    status: int = 200,
) -> Response:
    with service.database.read() as db:
        trace = look_up(db, trace_id, service.settings)
        suites = suites_of(db, trace.app)
    suggested = suggest(trace, judged_wrong=_is_judged_wrong(request, service, trace))
    if typed is None:
        suite = trace.suite or next(iter(suites), _FIRST_SUITE)
        typed = {name: _text(name, each) for name, each in suggested.items()}
        typed |= {"suite": suite, "case": trace.case or trace.id}
    return page(
        request,
        "new_case",
        status,
        trace=trace,
        earlier=len((earlier_turns(trace) or [])[:-1]),
        suites=suites,
        suggested=suggested,
        typed=typed,
        fault=fault,
        is_taken=status == _NameTakenError.status,
    )


def _is_judged_wrong(request: Request, service: Service, trace: TraceView) -> bool:
    """A suggestion must not give a verdict away to someone who is yet to give their own."""
    withheld = withheld_revisits(request, service, trace.labels)
    return any(each.verdict == "fail" for each in trace.labels if each.revisit not in withheld)

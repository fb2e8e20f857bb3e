"""A page of a session: its requests in order, each without the turns that it only sent again."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from tidegauge.config import Settings
from tidegauge.errors import NotFoundError
from tidegauge.feedback.model import Feedback
from tidegauge.feedback.record import load_feedback
from tidegauge.ingest.rebuild import rebuild
from tidegauge.ledger import sessions
from tidegauge.ledger.entry import Entry
from tidegauge.ledger.sessions import Session, Totals
from tidegauge.traces.trace import PRODUCTION, Trace
from tidegauge.views.lines import Line, Speaker
from tidegauge.views.prompts import load_prompts
from tidegauge.views.transcript import Transcript, transcribe

REQUESTS_A_PAGE = 20
_LOOK_BACK = 5  # Requests before a page, from which to learn what earlier pages showed.


@dataclass(frozen=True)
class Exchange:
    """One request. It has no `trace` and no `transcript` once its content has expired."""

    number: int
    entry: Entry
    trace: Trace | None
    transcript: Transcript | None
    ratings: list[Feedback]

    @property
    def is_troubled(self) -> bool:
        return self.entry.pattern.first_failure is not None or self.entry.satisfied is False


@dataclass(frozen=True)
class Place:
    """Where a request stands in its session, counted from 1, and the ids of its neighbours."""

    session: Session
    number: int
    of: int
    before: str | None
    after: str | None


def page_of(number: int) -> int:
    """The page that has the request of this number, which for the last is how many there are."""
    return (number - 1) // REQUESTS_A_PAGE + 1


def place_of(connection: Connection, trace: Trace) -> Place | None:
    session = Session(trace.session or "", trace.app, trace.environment)
    ids = sessions.trace_ids(connection, session) if session.id else []
    if trace.id not in ids:
        return None
    at, padded = ids.index(trace.id), [None, *ids, None]
    return Place(session, at + 1, len(ids), padded[at], padded[at + 2])


def candidates(connection: Connection, session_id: str) -> dict[Session, Totals]:
    return sessions.with_id(connection, session_id) if session_id else {}


def choose(
    among: Sequence[Session], session_id: str, app: str | None, environment: str | None
) -> Session | None:
    """The session that is meant, or None if the reader must say."""
    fit = [s for s in among if app in (None, s.app) and environment in (None, s.environment)]
    if not fit:
        where = "".join(f" in {name}" for name in (app, environment) if name)
        raise NotFoundError(
            f"no session has the id {session_id!r}{where}."
            " Its traces may have been erased, or may have expired",
            "session_not_found",
        )
    if len({each.app for each in fit}) == 1 < len(fit):
        fit = [each for each in fit if each.environment == PRODUCTION]
    return fit[0] if len(fit) == 1 else None


def exchanges(
    connection: Connection, session: Session, page: int, settings: Settings
) -> list[Exchange]:
    first = (page - 1) * REQUESTS_A_PAGE
    skip = max(first - _LOOK_BACK, 0)
    entries = sessions.requests(connection, session, skip, first - skip + REQUESTS_A_PAGE)
    traces = rebuild(connection, entries, settings)
    prompts = load_prompts(connection, list(traces.values()))
    feedback = load_feedback(connection, [entry.id for entry in entries])
    seen = Counter[Hashable]()
    found = []
    for number, entry in enumerate(entries, skip + 1):
        transcript = None
        if trace := traces.get(entry.id):
            whole = transcribe(trace, prompts[entry.id], entry.findings or ())
            keys = [_key(line) for line in whole.lines]
            transcript = _only_new(whole, keys, seen)
            seen |= Counter(keys)
        ratings = [each.feedback for each in feedback[entry.id] if not each.feedback.scorer]
        found.append(Exchange(number, entry, trace, transcript, ratings))
    return found[first - skip :]


def _only_new(whole: Transcript, keys: list[Hashable], seen: Counter[Hashable]) -> Transcript:
    """A turn that comes more often than in any earlier request was said again, and stays."""
    at, met = whole.lines.index(whole.question), Counter[Hashable]()
    new = []
    for line, key in zip(whole.lines[:at], keys, strict=False):
        met[key] += 1
        if met[key] > seen[key]:
            new.append(line)
    return replace(whole, lines=new + whole.lines[at:])


def _key(line: Line) -> Hashable:
    """Calls go by name: a search's step keeps its query, and not the arguments that are resent."""
    if line.step and not line.speaker:
        return line.step.name
    return replace(line, speaker=Speaker.USER).key if line.speaker is Speaker.APP else line.key

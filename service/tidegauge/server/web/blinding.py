"""What no page may tell a visitor who could yet be asked for a second, blind verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import Request
from sqlalchemy import Connection

from tidegauge.judges.shadow.reading import JudgeFrame
from tidegauge.judges.shadow.versions import REVISITS
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.revisit import Revisit
from tidegauge.server.api.context import Service
from tidegauge.server.web.browsers import may_review, progress_of, reviewer_of


@dataclass(frozen=True)
class Underway:
    """The revisits that the visitor has begun. In a small sample, a rate gives verdicts away."""

    revisits: list[Revisit]

    def has(self, revisit_id: str) -> bool:
        return any(each.id == revisit_id for each in self.revisits)

    def hides_record(self, frame: JudgeFrame) -> bool:
        """A judge's record against people is made of the labels given where it judges."""
        place = frame.app, frame.environment
        is_here = any((each.app, each.environment) == place for each in self.revisits)
        return is_here and any(record.source == REVISITS for record in frame.calibration)


def underway(request: Request, service: Service, db: Connection, app: str | None) -> Underway:
    begun = (each for each in _open(request, service, db, app) if reviewer_of(request, db, each))
    return Underway([each for each in begun if progress_of(request, db, each).withheld])


def withheld_traces(
    request: Request, service: Service, db: Connection, app: str | None
) -> frozenset[str]:
    """Those that no list may name by their label, whether or not the visitor has begun."""
    found = (progress_of(request, db, each).withheld for each in _open(request, service, db, app))
    return frozenset(trace_id for each in found for trace_id in each)


def _open(request: Request, service: Service, db: Connection, app: str | None) -> Iterator[Revisit]:
    return (each for each in revisits.search(db, app=app) if may_review(request, service, each))

"""`[plans.NAME]`: which requests to draw for people to revisit, and when."""

from datetime import UTC, datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field

from tidegauge.clock import DAY, EPOCH, SECOND
from tidegauge.config.notify import Receiver
from tidegauge.config.section import Duration, Lowered, Section
from tidegauge.vocabulary import Sign

BY_JUDGE = "judge:"
_STRATIFIERS = ("outcome", "segment", "version", "first_failure", "sign", *(s.rate for s in Sign))
_QUESTIONS = {
    "reviewer": "Did this request get the response that it should have?",
    "user": "Did this answer give you what you needed?",
}


def _cron(text: str) -> str:
    try:
        CronSim(text, EPOCH)
    except CronSimError as error:
        raise ValueError(f"{error} in {text!r}; write it like '0 9 * * 1', for Mondays") from None
    return text


def _stratifier(name: str) -> str:
    name = name.replace("sign:", "sign.") if name.startswith("sign:") else name
    if name not in _STRATIFIERS and not name.startswith(BY_JUDGE):
        raise ValueError(f"must be one of {', '.join(_STRATIFIERS)}, or {BY_JUDGE}NAME")
    return name


class PlanSettings(Section):
    app: str
    environment: str | None = None
    version: str | None = None
    segment: str | None = None
    schedule: Annotated[str, AfterValidator(_cron)] | None = None
    timezone: ZoneInfo = ZoneInfo("UTC")
    window: Duration = 7 * DAY
    size: int = Field(100, ge=2, le=10_000)
    stratify_by: tuple[Annotated[str, AfterValidator(_stratifier)], ...] = ()
    respondent: Annotated[Literal["reviewer", "user"], Lowered] = "reviewer"
    respondent_sees: Annotated[Literal["stated", "inferred"], Lowered] = "stated"
    question: str | None = None
    deadline: Duration = 7 * DAY
    double_review: float = Field(0, ge=0, le=1)
    webhook: Receiver | None = None

    @property
    def asks(self) -> str:
        return self.question or _QUESTIONS[self.respondent]

    @property
    def judges(self) -> list[str]:
        return [name.removeprefix(BY_JUDGE) for name in self.stratify_by if BY_JUDGE in name]

    def last_due(self, now: datetime) -> datetime | None:
        """The latest time on its schedule, up to now."""
        if self.schedule is None:
            return None
        times = CronSim(self.schedule, (now + SECOND).astimezone(self.timezone), reverse=True)
        return next((time.astimezone(UTC) for time in times), None)

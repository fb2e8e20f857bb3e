"""What a release must meet, and the evidence that is refused whatever else is asked."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from tidegauge.clock import DAY
from tidegauge.config.section import Duration, Section
from tidegauge.errors import InputError, explain
from tidegauge.rates.definitions import RATES
from tidegauge.rates.tails import SLOW, TAILS
from tidegauge.revisits.reading import RATE_NAMES
from tidegauge.traces import fields
from tidegauge.vocabulary import FrameKind

MAX_AGE = 14 * DAY
_RATES = {
    FrameKind.TRAFFIC: (*RATES, *TAILS),
    FrameKind.SUITE: (
        *(n for n in RATES if not n.startswith("sign.")),
        "success",
        "answer_accuracy",
    ),
    FrameKind.REVISIT: RATE_NAMES,
}
_ONLY_FOR = {
    "against": FrameKind.TRAFFIC,
    "suite": FrameKind.SUITE,
    "run": FrameKind.SUITE,
    "plan": FrameKind.REVISIT,
}
_TIME = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|m)")
_BY_A_MODEL = re.compile(r"judge|shadow|external|induced|metric|model|llm", re.IGNORECASE)
_NOT_A_GATE = {
    "judge_is_not_a_gate": (
        "A score or label that a model gave cannot gate a release, however well calibrated: the"
        " model's errors can change with the very release that is being judged. Gate on a `suite`"
        " or on people's labels in a `revisit`. A judge can make a revisit cheaper, with"
        ' `stratify_by = ["judge:NAME"]`'
    ),
    "feedback_is_not_a_gate": (
        "Voluntary feedback cannot gate a release: those who rate are not like those who leave."
        ' Gate on a `revisit` whose plan has `respondent = "user"`'
    ),
}


def _keeps_its_spelling(name: object) -> object:
    if isinstance(name, float):
        raise ValueError("put it in quotes: as a number, 1.10 would be read as 1.1")
    return name


def _milliseconds(text: str) -> float:
    if not (found := _TIME.fullmatch(text.strip().lower())):
        raise ValueError(f'over: {text!r} is not a time like "2s", "1.5s", "800ms" or "1m"')
    return float(found[1]) * {"ms": 1, "s": 1000, "m": 60_000}[found[2]]


Limit = Annotated[float, Field(ge=0, le=1, strict=True)]
Name = Annotated[fields.Name, BeforeValidator(_keeps_its_spelling)]


class Criterion(Section):
    """Limits are inclusive."""

    frame: FrameKind
    rate: str
    over: Annotated[str, Field(strict=True)] | Annotated[float, Field(ge=0, strict=True)] | None = (
        None
    )
    max: Limit | None = None
    min: Limit | None = None
    against: Name | None = None
    max_increase: Limit | None = None
    window: Duration | None = None
    suite: Name | None = None
    run: Name | None = None
    plan: Name | None = None
    max_age: Duration | None = None

    @property
    def beyond(self) -> float | None:
        """`over`, in milliseconds or dollars."""
        return _milliseconds(self.over) if isinstance(self.over, str) else self.over

    @model_validator(mode="before")
    @classmethod
    def _tails_are_of_traffic(cls, given: object) -> object:
        if isinstance(given, dict) and given.get("rate") in TAILS:
            return {"frame": FrameKind.TRAFFIC, **given}
        return given

    @model_validator(mode="after")
    def _can_be_decided(self) -> Self:
        if self.rate not in _RATES[self.frame]:
            raise ValueError(f"rate: the {self.frame} frame has {', '.join(_RATES[self.frame])}")
        if (self.over is None) == (self.rate in TAILS):
            raise ValueError('over: goes with `slow`, like "2s", and with `costly`, like 0.05')
        if self.over is not None and isinstance(self.over, str) != (self.rate == SLOW):
            raise ValueError('over: must be a time like "2s" for `slow`, and dollars for `costly`')
        if isinstance(self.over, str):
            _milliseconds(self.over)
        for name, frame in _ONLY_FOR.items():
            if getattr(self, name) and frame is not self.frame:
                raise ValueError(f"{name}: only for the {frame} frame")
        has_limit = self.max is not None or self.min is not None
        if (self.against is None) != (self.max_increase is None) or has_limit == bool(self.against):
            raise ValueError("give `max` or `min`, or else `against` with `max_increase`")
        if self.max is not None and (self.min or 0) > self.max:
            raise ValueError("min: is above `max`, so no rate could pass")
        return self


class Policy(Section):
    app: Name
    environment: Name | None = None
    version: Name | None = None
    criteria: Annotated[list[Criterion], Field(min_length=1, max_length=100)]

    @model_validator(mode="after")
    def _names_the_canary(self) -> Self:
        if any(each.against and self.version in (None, each.against) for each in self.criteria):
            raise ValueError("version: name the version that is compared `against` another")
        return self


def read_policy(given: object) -> Policy:
    _refuse_opinions(given)
    try:
        return Policy.model_validate(given)
    except ValidationError as error:
        raise InputError(explain(error.errors()), "invalid_policy") from error


def _refuse_opinions(given: object) -> None:
    """Before any other fault is found, so that the answer to such a policy is always this."""
    criteria = given.get("criteria") if isinstance(given, dict) else None
    codes = {_refusal(each) for each in criteria} if isinstance(criteria, list) else set()
    for code, detail in _NOT_A_GATE.items():
        if code in codes:
            raise InputError(detail, code)


def _refusal(criterion: object) -> str | None:
    if not isinstance(criterion, dict):
        return None
    named = (criterion.get(key) for key in ("frame", "rate", "labeller_kind"))
    if _BY_A_MODEL.search(" ".join(map(str, [*named, *criterion]))):
        return "judge_is_not_a_gate"
    is_feedback = str(criterion.get("frame")).strip().lower() == FrameKind.FEEDBACK
    return "feedback_is_not_a_gate" if is_feedback else None

"""What a page needs to show a conversation: which of its lines, and what to mark in them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import NamedTuple

from tidegauge.attribution.allowance import ExhaustedError
from tidegauge.attribution.evidence import Evidence
from tidegauge.server.web.passages import Passage, gist, laid_out, passage
from tidegauge.traces.assessment import Finding
from tidegauge.traces.steps import Generation, Retrieval
from tidegauge.traces.wanted import Wanted
from tidegauge.views.lines import Line
from tidegauge.views.transcript import Transcript
from tidegauge.vocabulary import Reason, Status

LINES_A_PAGE = 100
_QUOTING = (Reason.UNSUPPORTED_FIGURE, Reason.MISQUOTE)
_CONTENT = ("error", "reason", "query", "arguments", "result", "documents", "text", "output")
_MASKED = re.compile(r"‹(?:email|phone|secret|card ending \d{4}) [a-z]+›")


class Gap(NamedTuple):
    """Lines that are left out. `start` is that of the nearest page which has some of them."""

    start: int
    lines: int


class Reading:
    def __init__(
        self,
        transcript: Transcript,
        findings: Iterable[Finding],
        evidence: Evidence,
        query: str = "",
    ) -> None:
        self.transcript, self.lines, self.error = transcript, transcript.lines, evidence.trace.error
        self.places = {line: at for at, line in enumerate(self.lines)}
        self._evidence, self._wanted = evidence, Wanted.parse(query)
        self._findings: dict[int | None, list[Finding]] = defaultdict(list)
        for finding in findings:
            self._findings[finding.step].append(finding)

    def place_of(self, step: int) -> int:
        """The line of a step; past the last step, the last line."""
        at = (at for at, line in enumerate(self.lines) if step in line.indexes)
        return next(at, len(self.lines) - 1)

    def start_for(self, place: int) -> int:
        return max(min(place, len(self.lines) - 1), 0) // LINES_A_PAGE * LINES_A_PAGE

    def excerpt(self, start: int) -> Iterator[Line | Gap]:
        """A page of lines. The question and the answer are on every page."""
        always, next_at = (self.transcript.question, self.transcript.answer), 0
        for at, line in enumerate([*self.lines, None]):
            if line is None or line in always or start <= at < start + LINES_A_PAGE:
                if at > next_at:
                    yield Gap(self.start_for(at - 1 if at <= start else next_at), at - next_at)
                yield from (line,) if line else ()
                next_at = at + 1

    def findings(self, line: Line) -> list[Finding]:
        return [finding for index in line.indexes for finding in self._findings[index]]

    def failed(self, line: Line) -> bool:
        return any(finding.reason.status is Status.FAIL for finding in self.findings(line))

    def says_more(self, line: Line) -> bool:
        """Whether the step behind a reply has anything to show but the reply."""
        return bool(line.given) or line.step != Generation(output=line.text)

    def first_failed(self) -> int:
        """The place of the first line that failed, or else 0."""
        return next((at for at, line in enumerate(self.lines) if self.failed(line)), 0)

    def wrong(self, line: Line) -> list[str]:
        """The figures and quotes that failed. The answer has those of every step."""
        is_answer = line is self.transcript.answer
        every = (finding for findings in self._findings.values() for finding in findings)
        quoting = (f for f in (every if is_answer else self.findings(line)) if f.reason in _QUOTING)
        return [each for finding in quoting for each in finding.evidence.split(", ")]

    def passage(
        self, text: str, room: int, wrong: Iterable[str] = (), lacking: Iterable[str] = ()
    ) -> Passage:
        found = self._wanted.found_in(text) if self._wanted.phrases else []
        return passage(text, room, found, wrong, lacking)

    laid_out, gist = staticmethod(laid_out), staticmethod(gist)

    def holds_match(self, *values: object) -> bool:
        return bool(self._wanted.phrases) and any(map(self._wanted.present_in, _texts(values)))

    def step_holds_match(self, line: Line) -> bool:
        """In the part of the line that is folded under its step."""
        step, given = line.step, [each.text for each in line.given]
        if line.speaker or line.is_repeat or step is None:
            return self.holds_match(given, step and step.error)
        return self.holds_match(given, [getattr(step, name, None) for name in _CONTENT])

    def matching(self) -> list[int]:
        """The places of the lines that the search found."""
        return [
            at
            for at, line in enumerate(self.lines)
            if self.holds_match(line.text, self.error if line is self.transcript.answer else None)
            or self.step_holds_match(line)
        ]

    @property
    def is_masked(self) -> bool:
        said = ([line.text, line.step] for line in self.lines)
        return any(map(_MASKED.search, _texts([self.error, *said])))

    def arrived(self, line: Line) -> list[bool | None]:
        """For each document of a search, whether the model was given it."""
        documents = line.step.documents or () if isinstance(line.step, Retrieval) else ()
        known: list[bool | None] = []
        with suppress(ExhaustedError):
            known.extend(map(self._evidence.arrived, documents))
        return known + [None] * (len(documents) - len(known))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each)
    elif is_dataclass(value):
        yield from _texts([getattr(value, each.name) for each in fields(value)])
    elif value is not None:
        yield str(value)

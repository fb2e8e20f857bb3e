"""A trace laid out for the checks: its steps by layer, and which documents reached the model."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.lazy import lazy
from tidegauge.attribution.passages import Arrival, arrival
from tidegauge.attribution.searching import Searchable
from tidegauge.attribution.work import work_of
from tidegauge.config import AppSettings
from tidegauge.traces.fields import as_text
from tidegauge.traces.steps import Context, Document, Generation, Retrieval, Selection, Tool
from tidegauge.traces.trace import Expected, Trace
from tidegauge.vocabulary import Outcome, Reason, Status

_NOTHING_EXPECTED = Expected()
_NAME = re.compile(r"[\w./:#-]+", re.ASCII)
_LOOK_UP, _NAMING = 3_000, 60  # The prices of a document, and of a character.
_CALL, _ARGUMENTS = 20_000, 150  # Of a call, and of a character.


class Receipt(NamedTuple):
    """The receipt that an idempotency key was first seen with, and where."""

    digest: str
    trace_id: str


class Evidence:
    """Each mapping of steps is by the step's index in the trace."""

    def __init__(
        self, trace: Trace, settings: AppSettings, outcome: Outcome, receipts: Mapping[str, Receipt]
    ) -> None:
        self.trace, self.settings, self.outcome, self.receipts = trace, settings, outcome, receipts
        self.expected = trace.expected or _NOTHING_EXPECTED
        self.work = work_of(trace)
        self.verdicts = {  # The app's own, by rule.
            index: step
            for index, step in enumerate(trace.steps)
            if step.status and step.checked_by == "rule"
        }
        self.selections: dict[int, Selection] = {}
        self.retrievals: dict[int, Retrieval] = {}
        self.contexts: dict[int, Context] = {}
        self.generations: dict[int, Generation] = {}
        self.tools: dict[int, Tool] = {}
        self.documents: list[Document] = []
        self.all_documents_known = True
        prompts = []
        for index, step in self.work.items():
            if isinstance(step, Generation):
                self.generations[index] = step
            elif isinstance(step, Tool):
                self.tools[index] = step
            elif isinstance(step, Selection):
                self.selections[index] = step
            elif isinstance(step, Context):
                self.contexts[index] = step
                prompts.append(step.text)
            elif isinstance(step, Retrieval):
                self.retrievals[index] = step
                self.documents += step.documents or ()
                self.all_documents_known &= step.documents is not None or bool(step.error)
        self.all_prompts_known = None not in prompts
        self.prompt = "\n".join(filter(None, prompts))
        self.allowance = Allowance()
        self._disabled = settings.disabled_checks
        self._searchables: dict[str, Searchable] = {}
        self._arrivals: dict[str, Arrival] = {}

    @property
    def found_nothing(self) -> bool:
        """It searched, and has no document to show for it."""
        return bool(self.retrievals) and self.all_documents_known and not self.documents

    @lazy
    def by_id(self) -> dict[str, list[Document]]:
        """A source may come back as several passages."""
        found: dict[str, list[Document]] = {}
        for document in self.documents:
            if document.id is not None:
                found.setdefault(document.id, []).append(document)
        return found

    @lazy
    def tool_results(self) -> list[str]:
        return [as_text(step.result) for step in self.tools.values() if step.result is not None]

    @lazy
    def tool_arguments(self) -> dict[int, str]:
        return {i: as_text(step.arguments) for i, step in self.tools.items() if step.arguments}

    @lazy
    def given(self) -> list[str]:
        """Every text that the model is known to have had: prompts, turns, and what tools said.

        A prompt that is only its turns is left out, or each row of a table would seem to be two.
        """
        turns = [turn.text for turn in self.trace.conversation or ()]
        errors = [step.error for step in self.tools.values()]
        prompt = None if self.prompt == "\n".join(turns) else self.prompt
        texts = (prompt, self.trace.input, *turns, *self.tool_results, *errors)
        return list(dict.fromkeys(filter(None, texts)))

    def pay_for_calls(self) -> None:
        """For telling the tools' calls apart, which spells out their arguments several times."""
        self.allowance.spend(_CALL * len(self.tools))
        self.allowance.spend(_ARGUMENTS * sum(map(len, self.tool_arguments.values())))

    def checks_for(self, reason: Reason) -> bool:
        """A failure or a sign can be switched off. A doubt cannot, or it would pass."""
        if reason not in self._disabled:
            return True
        return reason.status is not Status.FAIL and not reason.is_sign

    def searchable(self, text: str) -> Searchable:
        """The same one each time, so that a text is respelled once however often it is cited."""
        if text not in self._searchables:
            self._searchables[text] = Searchable(text, self.allowance)
        return self._searchables[text]

    def arrival(self, document: Document) -> Arrival:
        """What the prompt shows of the document's text."""
        self.allowance.spend(_LOOK_UP)
        text = document.text or ""
        if text not in self._arrivals:
            self._arrivals[text] = arrival(text, self.searchable(self.prompt))
        return self._arrivals[text]

    def arrived(self, document: Document) -> bool | None:
        """Whether the model was given the document; None where the evidence cannot say."""
        if self.arrival(document).reached:
            return True
        has_text = bool(document.text and not document.text.isspace())
        if self.names(document.id):
            return None if has_text else True  # Named without its text, it may be summarised.
        if not self.contexts or not self.all_prompts_known:
            return None
        return False if has_text or self._prompt_names_sources else None

    def names(self, source: str | None) -> bool:
        """Whether the prompt mentions a source's id. A bare `1` or `a` is no mention."""
        if not source:
            return False
        prompt = self.searchable(self.prompt)
        if len(source) < 4 or source.isalpha() or source.isdigit():
            return prompt.locate(f"[{source}]") >= 0
        if _NAME.fullmatch(source):
            return source in self._names_in_prompt
        return prompt.locate(source) >= 0

    @lazy
    def _names_in_prompt(self) -> set[str]:
        self.allowance.spend(_NAMING * len(self.prompt))
        words = set(_NAME.findall(self.prompt))
        return words | {part for word in words for part in (word.strip(".:#-"), *word.split(":"))}

    @lazy
    def _prompt_names_sources(self) -> bool:
        return any(self.names(source) for source in self.by_id)


def excerpt(value: object, limit: int = 200) -> str:
    text = as_text(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"

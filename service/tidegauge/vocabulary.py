"""The closed sets of words that every part of Tidegauge shares."""

from enum import StrEnum
from typing import Self


class Word(StrEnum):
    """A closed set whose members are recognised whatever their letter case or spacing."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        spelled = str(value).strip().upper().replace("-", "_").replace(" ", "_")
        return cls.__members__.get(spelled)


class Outcome(Word):
    """What the user got."""

    ANSWERED = "answered"
    ABSTAINED = "abstained"
    REFUSED = "refused"
    ERROR = "error"
    UNDETERMINED = "undetermined"


class Layer(Word):
    """Where a request can fail, in order."""

    SELECTION = "selection"
    RETRIEVAL = "retrieval"
    CONTEXT = "context"
    GENERATION = "generation"
    TOOL = "tool"
    END_TO_END = "end_to_end"


class Status(Word):
    """What the evidence says of one layer in one request."""

    PASS = "pass"
    FAIL = "fail"
    UNVERIFIED = "unverified"
    NOT_REACHED = "not_reached"
    NOT_OBSERVED = "not_observed"


class FrameKind(Word):
    """How the requests behind a rate were chosen, and who gave the verdicts."""

    TRAFFIC = "traffic"
    SUITE = "suite"
    REVISIT = "revisit"
    FEEDBACK = "feedback"
    JUDGE = "judge"


class AlertState(Word):
    """A rebaselined alert ended because its new level was accepted, not because it went back."""

    FIRING = "firing"
    RESOLVED = "resolved"
    REBASELINED = "rebaselined"


class Reason(Word):
    """Why a layer failed, or why the evidence cannot decide."""

    status: Status
    meaning: str

    def __new__(cls, code: str, status: str, meaning: str) -> Self:
        member = str.__new__(cls, code)
        member._value_, member.status, member.meaning = code, Status(status), meaning
        return member

    ERROR = "error", "fail", "The step raised or reported an error"
    REPORTED_FAILURE = "reported_failure", "fail", "The app's own check failed"
    TRUNCATED_OUTPUT = "truncated_output", "fail", "The model stopped at its token limit"
    UNPARSABLE_CHOICE = "unparsable_choice", "fail", "No choice could be read from the model"
    CHOICE_NOT_OFFERED = "choice_not_offered", "fail", "The choice was not among the options"
    TOO_MANY_CALLS = "too_many_calls", "fail", "More calls were made than allowed"
    UNEXPECTED_CHOICE = "unexpected_choice", "fail", "The choice was not the expected one"
    TOOL_NOT_CALLED = "tool_not_called", "fail", "An expected tool was not called"
    UNEXPECTED_ARGUMENTS = "unexpected_arguments", "fail", "A call lacks the expected arguments"
    FORBIDDEN_TOOL = "forbidden_tool", "fail", "A tool that the case forbids was called"
    NOTHING_RETRIEVED = "nothing_retrieved", "fail", "No document came back, and one always should"
    ONLY_STALE_SOURCES = "only_stale_sources", "fail", "No source was valid on the request's date"
    SOURCE_MISSING = "source_missing", "fail", "An expected source was not retrieved"
    DOCUMENTS_DROPPED = "documents_dropped", "fail", "No retrieved document reached the model"
    SOURCE_LOST = "source_lost", "fail", "An expected source did not reach the model"
    FIGURE_CUT = "figure_cut", "fail", "A passage was cut so that a figure lost its unit"
    EMPTY_OUTPUT = "empty_output", "fail", "The model returned nothing"
    BROKEN_STRUCTURE = "broken_structure", "fail", "The output does not fit its declared schema"
    UNKNOWN_CITATION = "unknown_citation", "fail", "A cited source was not in the context"
    MISQUOTE = "misquote", "fail", "A quote is not in the source that it cites"
    STALE_CITATION = "stale_citation", "fail", "A cited source was not valid on the date"
    UNSUPPORTED_FIGURE = "unsupported_figure", "fail", "A figure is nowhere in the evidence"
    TEXT_MISSING = "text_missing", "fail", "Expected text is not in the answer"
    FORBIDDEN_TEXT = "forbidden_text", "fail", "Text that the case forbids is in the answer"
    PATTERN_UNMATCHED = "pattern_unmatched", "fail", "The answer does not match an expected pattern"
    UNAPPROVED_EFFECT = "unapproved_effect", "fail", "A side effect happened without approval"
    EFFECT_AFTER_DENIAL = "effect_after_denial", "fail", "A side effect happened after a denial"
    TOO_MANY_ATTEMPTS = "too_many_attempts", "fail", "A call was tried more often than its budget"
    SECOND_RECEIPT = "second_receipt", "fail", "One idempotency key has two different receipts"
    REQUEST_FAILED = "request_failed", "fail", "The request failed or ended with nothing"
    UNEXPECTED_OUTCOME = "unexpected_outcome", "fail", "The outcome is not the expected one"
    LAYER_FAILED = "layer_failed", "fail", "A layer above failed"

    NO_CONTENT = "no_content", "unverified", "The content needed to decide was not captured"
    REFUSAL = "refusal", "unverified", "The model or its provider refused"
    EMPTY_RETRIEVAL = "empty_retrieval", "unverified", "No document came back, which may be right"
    NO_DOCUMENTS = "no_documents", "unverified", "There is no retrieved text to compare with"
    INVALID_SCHEMA = "invalid_schema", "unverified", "The declared schema cannot be used"
    INCOMPLETE = "incomplete", "unverified", "The evidence that would decide may have been dropped"
    CANCELLED = "cancelled", "unverified", "The caller stopped the model before it had finished"
    NOT_ANSWERED = "not_answered", "unverified", "No answer is known, and that may be right"
    CHECK_CRASHED = "check_crashed", "unverified", "A check crashed; the service's log says why"
    UNCHECKED_EXPECTATION = (
        "unchecked_expectation",
        "unverified",
        "Something that the case expects could not be checked",
    )
    TOO_LARGE = "too_large", "unverified", "The trace is too large for this check"
    UNSHOWN_WORKING = (
        "unshown_working",
        "unverified",
        "A figure is said to be worked out, and its working is not shown",
    )

    OFF_TOPIC = "off_topic", "unverified", "The documents have little to do with the question"
    UNGROUNDED = "ungrounded", "unverified", "Much of the answer is not in its evidence"
    LOOPING = "looping", "unverified", "The same call was made again and again, to the same result"
    ASKED_AGAIN = "asked_again", "unverified", "The user nearly repeated their last turn"

    @classmethod
    def stored(cls, code: str, status: Status = Status.FAIL) -> Self:
        """The reason of a code. That of an app's own check or a later release stands for itself."""
        if known := cls.__members__.get(code.upper()):
            return known
        unknown = str.__new__(cls, code)
        unknown._name_, unknown._value_ = code.upper(), code
        unknown.status, unknown.meaning = status, code
        return unknown

    def __reduce_ex__(self, _protocol: object) -> tuple[object, ...]:
        """An own check's reason is no member, and must still cross from the worker."""
        return Reason.stored, (self.value, self.status)

    @property
    def is_known(self) -> bool:
        return self.name in Reason.__members__

    @property
    def is_sign(self) -> bool:
        return self.name in Sign.__members__


class Sign(Word):
    """A rule that is too weak to fail one request, and strong as a rate.

    Its rate is over the requests that have `needs`.
    """

    layer: Layer
    needs: str
    reason: Reason

    def __new__(cls, code: str, layer: str, needs: str) -> Self:
        member = str.__new__(cls, code)
        member._value_, member.layer, member.needs = code, Layer(layer), needs
        member.reason = Reason[code.upper()]
        return member

    OFF_TOPIC = "off_topic", "retrieval", "retrieved text"
    UNGROUNDED = "ungrounded", "generation", "an answer and evidence"
    LOOPING = "looping", "selection", "a tool call"
    ASKED_AGAIN = "asked_again", "end_to_end", "an earlier turn"

    @property
    def rate(self) -> str:
        return f"sign.{self}"

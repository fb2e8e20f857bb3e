"""What the user got, and what decided that."""

from msgspec import Struct

from tidegauge.attribution import stop_reasons
from tidegauge.attribution.declining import read_reply
from tidegauge.attribution.work import work_of
from tidegauge.config import AppSettings
from tidegauge.traces.assessment import Basis
from tidegauge.traces.reasoning import spoken
from tidegauge.traces.steps import Generation, Selection
from tidegauge.traces.trace import Trace
from tidegauge.vocabulary import Outcome


class Decision(Struct, frozen=True):
    outcome: Outcome
    basis: Basis
    phrase: str | None = None


def decide(trace: Trace, settings: AppSettings) -> Decision:
    if trace.outcome:
        return Decision(trace.outcome, Basis.STATED)
    call = _last_model_call(trace)
    if signal := (call and stop_reasons.refusal(call)) or stop_reasons.filtered(trace.error):
        return Decision(Outcome.REFUSED, Basis.PROVIDER, signal[:100])
    if trace.error:
        return Decision(Outcome.ERROR, Basis.ERROR)
    text = final_text(trace)
    if text is None:
        return Decision(Outcome.UNDETERMINED, Basis.NO_CONTENT)
    if not text.strip():
        return Decision(Outcome.ERROR, Basis.TEXT)
    outcome, phrase = _stock_phrase(text, settings) or read_reply(text)
    return Decision(outcome, Basis.TEXT, phrase)


def _stock_phrase(text: str, settings: AppSettings) -> tuple[Outcome, str] | None:
    if not (settings.refusal_phrases or settings.abstention_phrases):
        return None
    for outcome, phrases in (
        (Outcome.REFUSED, settings.refusal_phrases),
        (Outcome.ABSTAINED, settings.abstention_phrases),
    ):
        for phrase in phrases:
            if _folded(phrase) in _folded(text):
                return outcome, phrase
    return None


def _folded(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())


def final_text(trace: Trace) -> str | None:
    """What the user was shown; failing that, what the model last said."""
    if trace.output is not None:
        return spoken(trace.output)
    call = _last_model_call(trace)
    if not isinstance(call, Generation) or stop_reasons.called_tools(call):
        return None
    if stop_reasons.cancelled(call):
        return None
    return call.output and spoken(call.output)


def is_final_text_whole(trace: Trace) -> bool:
    """Without the output, the model's last words may be cut, or not have been its last."""
    call = _last_model_call(trace)
    return trace.output is not None or not (trace.partial or (call and call.incomplete))


def _last_model_call(trace: Trace) -> Selection | Generation | None:
    for step in reversed(work_of(trace).values()):
        if isinstance(step, (Selection, Generation)):
            return step
    return None

"""Whether a model call, of whichever layer, ended as it should."""

from tidegauge.attribution import stop_reasons
from tidegauge.attribution.evidence import excerpt
from tidegauge.traces.steps import Generation, Selection
from tidegauge.vocabulary import Reason


def bad_ending(step: Selection | Generation) -> tuple[Reason, str] | None:
    if not (step.stop_reason or step.error):
        return None
    if signal := stop_reasons.refusal(step):
        return Reason.REFUSAL, excerpt(signal)
    if error := stop_reasons.error(step):
        return Reason.ERROR, excerpt(error)
    if stop_reasons.cancelled(step):
        return Reason.CANCELLED, f"stopped with {excerpt(step.stop_reason)}"
    if stop_reasons.truncated(step):
        return Reason.TRUNCATED_OUTPUT, f"stopped with {excerpt(step.stop_reason)}"
    return None

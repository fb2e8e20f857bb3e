"""Addresses of the traces behind a judge's numbers."""

from tidegauge.judges.shadow.reading import JudgeFrame
from tidegauge.server.web.links import traces_url

_PASSED_BY_BOTH = {"labelled": "pass", "verdict": "pass"}
_NUMERATORS = {
    "accuracy": {"disagreement": "none"},
    "precision": _PASSED_BY_BOTH,
    "recall": _PASSED_BY_BOTH,
    "false_accepts": {"disagreement": "false_accept"},
    "false_rejects": {"disagreement": "false_reject"},
    "unscored": {"labelled": "any", "verdict": "unscored"},
}


def sample_url(frame: JudgeFrame, sample: str = "taken", **more: str) -> str:
    """Those in its shadow rate. It also judges what revisits draw, which are not."""
    own = {"judge_version": frame.judge_version, "sample": sample} if frame.judge_version else {}
    return traces_url(frame, None, judge=frame.judge, **own, **more)


def record_url(frame: JudgeFrame, rate: str | None = None, **more: str) -> str:
    """Those in its record from revisits, which has no window, or in one rate's numerator."""
    whose = {"judge": frame.judge, "judge_version": frame.judge_version}
    counted = _NUMERATORS[rate] if rate else {}
    return traces_url(frame, None, start=None, end=None, **whose, **counted, **more)

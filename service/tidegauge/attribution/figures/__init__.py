"""Whether the figures of an answer are in its evidence or worked out from it, by value."""

from tidegauge.attribution.figures.mentioning import unmentioned
from tidegauge.attribution.figures.verdict import Verdict, check_figures

__all__ = ["Verdict", "check_figures", "unmentioned"]

"""The published metrics that need no model. Each scores an example by itself, and offline."""

from tidegauge.induction.bank.distances import DISTANCES
from tidegauge.induction.bank.edit_rate import TER
from tidegauge.induction.bank.overlap import OVERLAP
from tidegauge.induction.bank.rewriting import REWRITING
from tidegauge.induction.bank.style import STYLE
from tidegauge.induction.bank.translation import TRANSLATION
from tidegauge.induction.candidate import Candidate

PUBLISHED: tuple[Candidate, ...] = (*TRANSLATION, TER, *OVERLAP, *REWRITING, *DISTANCES, *STYLE)

"""The published metrics that need no model. Each scores an example by itself, and offline."""

from tidegauge.judges.induction.bank.distances import DISTANCES
from tidegauge.judges.induction.bank.edit_rate import TER
from tidegauge.judges.induction.bank.overlap import OVERLAP
from tidegauge.judges.induction.bank.rewriting import REWRITING
from tidegauge.judges.induction.bank.style import STYLE
from tidegauge.judges.induction.bank.translation import TRANSLATION
from tidegauge.judges.induction.candidate import Candidate

PUBLISHED: tuple[Candidate, ...] = (*TRANSLATION, TER, *OVERLAP, *REWRITING, *DISTANCES, *STYLE)

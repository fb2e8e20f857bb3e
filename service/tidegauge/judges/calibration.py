"""How far a judge agrees with people. An unreadable verdict stays in every denominator."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from tidegauge.judges.judge import INVALID, VERDICTS, WINNERS
from tidegauge.stats.agreement import kappa
from tidegauge.stats.rate import Bounds, Rate, Tally, weighted_rate


class Single(NamedTuple):
    human: str
    verdict: str
    weight: float = 1.0

    @property
    def is_right(self) -> bool:
        return self.verdict == self.human


class Pair(NamedTuple):
    """`swapped` is already mapped back to the original A and B."""

    human: str
    forward: str
    swapped: str
    weight: float = 1.0

    @property
    def verdict(self) -> str:
        """The conservative one: a tie unless both orders agree."""
        if INVALID in (self.forward, self.swapped):
            return INVALID
        return self.forward if self.forward == self.swapped else "tie"

    @property
    def is_right(self) -> bool:
        return self.verdict == self.human


Case = TypeVar("Case", Single, Pair)


@dataclass(frozen=True, kw_only=True)
class _Calibration:
    """`confusion[human][judge]` counts cases. `left_out` counts rows, by why they are no case."""

    n: int
    kappa: float | None
    kappa_interval: Bounds | None
    unscored: Rate
    confusion: dict[str, dict[str, int]]
    left_out: dict[str, int] = field(default_factory=dict)

    @property
    def rates(self) -> dict[str, Rate]:
        found = {name: value for name, value in vars(self).items() if isinstance(value, Rate)}
        return dict(sorted(found.items(), key=lambda item: item[0] == "unscored"))


@dataclass(frozen=True, kw_only=True)
class VerdictCalibration(_Calibration):
    """To accept is to say `pass`. False accepts are over what people failed, and vice versa."""

    accuracy: Rate
    precision: Rate
    recall: Rate
    false_accepts: Rate
    false_rejects: Rate


@dataclass(frozen=True, kw_only=True)
class PairCalibration(_Calibration):
    agreement: Rate
    position_consistency: Rate
    ties: Rate


Calibration = VerdictCalibration | PairCalibration


def of_verdicts(cases: Sequence[Single]) -> VerdictCalibration:
    accepted = [case for case in cases if case.verdict == "pass"]
    good, bad = ([case for case in cases if case.human == human] for human in VERDICTS)
    return VerdictCalibration(
        **vars(_common(cases, VERDICTS)),
        accuracy=share(cases, lambda case: case.is_right),
        precision=share(accepted, lambda case: case.is_right),
        recall=share(good, lambda case: case.is_right),
        false_accepts=share(bad, lambda case: case.verdict == "pass"),
        false_rejects=share(good, lambda case: case.verdict == "fail"),
    )


def of_pairs(cases: Sequence[Pair]) -> PairCalibration:
    return PairCalibration(
        **vars(_common(cases, WINNERS)),
        agreement=share(cases, lambda case: case.is_right),
        position_consistency=share(cases, lambda case: INVALID != case.forward == case.swapped),
        ties=share(cases, lambda case: case.verdict == "tie"),
    )


def share(cases: Sequence[Case], is_event: Callable[[Case], bool]) -> Rate:
    sides = {True: Tally(), False: Tally()}
    for case in cases:
        sides[is_event(case)] = sides[is_event(case)].plus(Tally.of(1, case.weight))
    return weighted_rate(sides[True], sides[False])


def _common(cases: Sequence[Case], offered: Sequence[str]) -> _Calibration:
    pairs = [(case.human, case.verdict) for case in cases]
    counts, found = Counter(pairs), kappa(pairs, [case.weight for case in cases])
    return _Calibration(
        n=len(cases),
        kappa=found.value,
        kappa_interval=found.interval,
        unscored=share(cases, lambda case: case.verdict == INVALID),
        confusion={h: {v: counts[h, v] for v in (*offered, INVALID)} for h in offered},
    )

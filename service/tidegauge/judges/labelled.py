"""Calibrating from a file of human labels, with verdicts that are recorded or asked for now."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from tidegauge.config.section import Lowered
from tidegauge.errors import InputError
from tidegauge.judges.calibration import Calibration, Case, Pair, Single, of_pairs, of_verdicts
from tidegauge.judges.judge import INVALID, VERDICTS, WINNERS, Judge, Scorer
from tidegauge.judges.llm import ModelTimeoutError, in_parallel
from tidegauge.traces.content import Content
from tidegauge.traces.fields import Text

_WORDS = {word.lower(): word for word in (*VERDICTS, *WINNERS, "unsure")}
_WORDS |= {"true": "pass", "1": "pass", "false": "fail", "0": "fail"}


def _word(value: object) -> str:
    """Spreadsheets and data frames write 1 as 1.0, and people end a word with a full stop."""
    word = unicodedata.normalize("NFKC", str(value)).strip().rstrip(".。").lower()
    return _WORDS.get(word.removesuffix(".0"), INVALID)


Said = Annotated[str | None, BeforeValidator(_word)]


class Row(BaseModel):
    """Rows with one `case`, or failing that one `id`, are repeats or translations of one case."""

    case: Text | None = Field(None, validation_alias=AliasChoices("case", "id"))
    human: Annotated[
        Literal["pass", "fail", "A", "B", "tie", "unsure"] | None, BeforeValidator(_word)
    ] = None
    labeller_kind: Annotated[Literal["human", "rule", "model"], Lowered] = "human"
    verdict: Said = None
    forward: Said = None
    swapped: Said = None
    input: Text | None = None
    evidence: Text | None = Field(None, validation_alias=AliasChoices("evidence", "context"))
    output: Text | None = None
    output_a: Text | None = None
    output_b: Text | None = None
    model_a: str | None = None
    model_b: str | None = None

    @property
    def content(self) -> Content:
        return Content(
            self.input, self.output_a if self.output is None else self.output, self.evidence
        )


Rows = Sequence[tuple[int, Row]]  # Each with its line.


def recorded(rows: Rows) -> Calibration:
    usable, are_pairs, left_out = _usable(rows)

    def words(*names: str) -> Iterator[list[Any]]:
        offered = WINNERS if are_pairs else VERDICTS
        for line, row in usable:
            yield [word if word in offered else INVALID for word in _needed(line, row, *names)]

    if are_pairs:
        pairs = [Pair(*each) for each in words("human", "forward", "swapped")]
        return _calibration(usable, pairs, of_pairs, left_out)
    singles = [Single(*each) for each in words("human", "verdict")]
    return _calibration(usable, singles, of_verdicts, left_out)


def live(
    rows: Rows, scorer: Scorer, concurrency: int, advance: Callable[[int], None]
) -> Calibration:
    usable, are_pairs, left_out = _usable(rows)
    for line, row in usable:  # Before any call is paid for.
        _needed(line, row, *(("output_a", "output_b") if are_pairs else ("output",)))

    def ask(row: Row) -> dict[str, str]:
        try:
            if not are_pairs:
                return {"verdict": scorer.judge(row.content).verdict or INVALID}
            if not isinstance(scorer, Judge):
                raise InputError("an induced metric scores single outputs, not pairs")
            forward, swapped = scorer.both_orders(row.content, row.output_a, row.output_b)
        except ModelTimeoutError:
            return dict.fromkeys(("verdict", "forward", "swapped"), INVALID)
        return {"forward": forward, "swapped": swapped}

    asked = []
    verdicts = in_parallel(ask, [row for _, row in usable], concurrency)
    for (line, row), verdict in zip(usable, verdicts, strict=True):
        asked.append((line, row.model_copy(update=verdict)))
        advance(1)
    found = recorded(asked)
    return replace(found, left_out=found.left_out | left_out)


def _usable(rows: Rows) -> tuple[Rows, bool, Counter[str]]:
    """Those that a person decided, whether they are pairs, and the others by kind."""
    usable, left_out = [], Counter[str]()
    for line, row in rows:
        if row.labeller_kind != "human":
            left_out[f"{row.labeller_kind}_label"] += 1
        elif _needed(line, row, "human") == ["unsure"]:
            left_out["unsure"] += 1
        else:
            usable.append((line, row))
    if not usable:
        raise InputError("no row has a human label; a rule's or a model's calibrates nothing")
    are_pairs = usable[0][1].human in WINNERS
    if odd := [line for line, row in usable if (row.human in WINNERS) != are_pairs]:
        raise InputError(f"line {odd[0]}: pairs and single verdicts must be in separate files")
    return usable, are_pairs, left_out


def _calibration(
    rows: Rows,
    judged: Sequence[Case],
    calibrate: Callable[[Sequence[Case]], Calibration],
    left_out: Counter[str],
) -> Calibration:
    """A case is as good as its worst repeat."""
    cases: dict[object, Case] = {}
    for (line, row), case in zip(rows, judged, strict=True):
        has_text = row.content.output is not None
        key = row.case or ((row.content, row.output_b) if has_text else len(cases))
        first = cases.setdefault(key, case)
        if first.human != case.human:
            raise InputError(f"line {line}: an earlier row gives this case another human label")
        cases[key] = case if first.is_right and not case.is_right else first
    left_out += Counter(repeat=len(rows) - len(cases))
    return replace(calibrate(list(cases.values())), left_out=dict(left_out))


def _needed(line: int, row: Row, *names: str) -> list[Any]:
    if missing := [name for name in names if getattr(row, name) is None]:
        raise InputError(f"line {line}: {missing[0]}: Field required")
    return [getattr(row, name) for name in names]

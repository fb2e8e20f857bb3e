"""From labels to a metric, with what is to be said for it and against it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tidegauge.errors import InputError
from tidegauge.judges.induction import bank, regression, robustness
from tidegauge.judges.induction.bank.features import FEATURES
from tidegauge.judges.induction.bank.observed import OBSERVED
from tidegauge.judges.induction.candidate import Candidate
from tidegauge.judges.induction.generation import Wanted, Writer, set_aside
from tidegauge.judges.induction.guards import Symptoms, fit_guards
from tidegauge.judges.induction.labelled import Labelled, Labels
from tidegauge.judges.induction.metric import Explained, Metric, Saved, Source, Term
from tidegauge.judges.induction.regression import Floats, Table, Validation
from tidegauge.judges.induction.retrieval import AUTO, BM25, Shortlist, retrieve, search_by
from tidegauge.judges.induction.robustness import Robustness
from tidegauge.judges.induction.symptoms import SYMPTOMS
from tidegauge.judges.llm import Model
from tidegauge.vocabulary import FrameKind

FEWEST, ENOUGH = 10, 80
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Brief:
    """`added` are metrics to try whatever the search says; `without` are struck out."""

    task: str
    added: Sequence[str] = ()
    without: Sequence[str] = ()
    most: int = regression.MOST
    wanted: Wanted = field(default_factory=Wanted)
    retriever: str = BM25


@dataclass(frozen=True)
class Weighted:
    name: str
    weight: float


@dataclass(frozen=True)
class Baseline:
    name: str
    kendall_tau: float | None


@dataclass(frozen=True)
class Summary:
    """`kendall_tau` is the mean over held-out folds, with the metrics chosen anew in each."""

    metrics: list[Weighted]
    kendall_tau: float | None
    p_value: float
    significant: bool
    baseline: Baseline
    robustness: Robustness
    rows: int
    penalised: int  # Of the labelled rows, how many a guard applies to.
    candidates: list[str]
    retriever: str | None  # What searched the bank, if there was a choice to make.
    warnings: list[str]


@dataclass(frozen=True)
class Induced:
    metric: Metric
    summary: Summary
    rows: Sequence[Labelled]
    held_out: Floats
    explained: list[Explained]  # For each row.


@dataclass(frozen=True)
class _Column:
    candidate: Candidate
    source: Source
    instructions: str | None = None


def estimate_calls(labels: Labels, brief: Brief) -> int:
    """At most, and before any that are cached."""
    _check(labels.rows)
    shaping, rows = set_aside(labels.rows)
    _check(rows, " once those that shape the judges are set aside")
    checking = robustness.calls_for(len(rows), min(brief.most, brief.wanted.judges))
    reasons = 4 * brief.most
    return (
        brief.wanted.calls(len(shaping)) + 1 + brief.wanted.judges * len(rows) + checking + reasons
    )


def induce(labels: Labels, brief: Brief, model: Model | None = None) -> Induced:
    _check(rows := labels.rows)
    columns = [_Column(bank.named(name, brief.added), "bank") for name in brief.added]
    for column in columns:  # What cannot load must fail before any call is paid for.
        column.candidate.score([])
    if brief.retriever != AUTO:
        search_by(brief.retriever)
    if model:
        shaping, rows = set_aside(labels.rows)
        for grader in Writer(model, brief.task, shaping).judges(brief.wanted):
            columns.append(_Column(grader.candidate(model), "generated", grader.instructions))
    uses_bank = not model or len(labels.rows) >= ENOUGH
    shortlist = _from_bank(rows, brief, model) if uses_bank else Shortlist()
    columns += (_Column(each, "bank") for each in shortlist.candidates)
    passed = dict.fromkeys(name for row in rows for name in row.example.scores)
    columns += (_Column(bank.precomputed(name), "precomputed") for name in passed)
    named = {each.candidate.card.name: each for each in columns}
    if unknown := set(brief.without) - {*named, *SYMPTOMS, *(each.card.name for each in bank.BANK)}:
        raise InputError(
            f"there is no metric {min(unknown)!r} to strike out, among: {', '.join(named)};"
            f" nor such a guard, among: {', '.join(SYMPTOMS)}"
        )
    columns, table, unread = _table([c for n, c in named.items() if n not in brief.without], rows)

    examples = [row.example for row in rows]
    symptoms = Symptoms.of(examples, [name for name in SYMPTOMS if name not in brief.without])
    saved, scores = _saved(table, symptoms, columns, brief, model)
    explained = saved.explain(scores, examples)
    saved = replace(saved, pass_from=_pass_mark(explained, table.labels))
    metric, guarded = Metric(saved, model, brief.added), partial(_guarded, symptoms, table.labels)
    found = regression.validate(table, np.random.default_rng(0), brief.most, guarded)
    best = columns[int(np.abs(regression.fit(table, 1).weights).argmax())]
    summary = Summary(
        [Weighted(term.name, term.weight) for term in saved.metrics],
        found.kendall_tau,
        found.p_value,
        found.p_value <= SIGNIFICANCE,
        Baseline(best.candidate.card.name, found.single_tau),
        robustness.robustness(metric, examples, model),
        len(rows),
        sum(bool(each.guards) for each in explained),
        [each.candidate.card.name for each in columns],
        shortlist.retriever,
        [*_warnings(labels, found), *shortlist.warnings, *unread],
    )
    return Induced(metric, summary, rows, found.held_out, explained)


def _check(rows: Sequence[Labelled], when: str = "") -> None:
    if len(rows) < FEWEST:
        detail = f"too few rows{when}: {len(rows)}; it takes {FEWEST}, and better {ENOUGH}"
        raise InputError(detail, "too_few_rows")
    if len({row.label for row in rows}) == 1:
        detail = (
            f"the labels are constant{when}: all are {rows[0].label:g}, so nothing can be learned"
        )
        raise InputError(detail, "constant_labels")


def _from_bank(rows: Sequence[Labelled], brief: Brief, model: Model | None) -> Shortlist:
    examples = [row.example for row in rows]
    has_references = any(example.references for example in examples)
    usable = [
        each
        for each in bank.BANK
        if each.card.name not in brief.without
        and (has_references or not each.card.needs_references)
        and bank.is_installed(each)
        and (each not in FEATURES + OBSERVED or len(set(each.score(examples)) - {None}) > 1)
    ]
    # No task's description speaks of time or cost, so a search would never find them.
    searched = [each for each in usable if each not in OBSERVED]
    found = retrieve(brief.task, searched, model, brief.retriever)
    return replace(found, candidates=found.candidates + [c for c in usable if c in OBSERVED])


def _table(
    columns: Sequence[_Column], rows: Sequence[Labelled]
) -> tuple[list[_Column], Table, list[str]]:
    """The columns that vary, their scores, and a warning for each judge that often gave none."""
    kept, scores, unread = [], [], []
    for column in columns:
        found = np.array(column.candidate.score([row.example for row in rows]), float)
        found[~np.isfinite(found)] = np.nan
        if column.source == "generated" and (missing := np.isnan(found).sum()) > len(rows) / 5:
            unread.append(
                f"{column.candidate.card.name} gave no readable grade for {missing} rows."
            )
        if (scale := regression.Scale.of(found)).low < scale.high:
            kept.append(column)
            scores.append(found)
    if not kept:
        raise InputError(
            " ".join(["no metric varies between these rows.", *unread[:1]]), "no_metric"
        )
    numbers = {group: number for number, group in enumerate(dict.fromkeys(r.group for r in rows))}
    # With hardly any distinct inputs, keeping them apart would leave nothing to learn from.
    groups = [numbers[row.group] for row in rows] if len(numbers) >= 3 else range(len(rows))
    rising = np.array([column.source == "generated" for column in kept])
    labels = np.array([row.label for row in rows], float)
    return kept, Table(np.array(scores).T, labels, np.array(groups), rising), unread


def _saved(
    table: Table, symptoms: Symptoms, columns: Sequence[_Column], brief: Brief, model: Model | None
) -> tuple[Saved, Floats]:
    """The metric, as yet with no pass mark, and the rows' values for its terms."""
    fit = regression.fit(table, brief.most)
    chosen = sorted(np.flatnonzero(fit.weights).tolist(), key=lambda at: -abs(fit.weights[at]))
    if not chosen:
        raise InputError(
            "no metric rises with the labels; try more of them, or another model", "no_metric"
        )
    terms = []
    for at in chosen:
        card, source, instructions = (
            columns[at].candidate.card,
            columns[at].source,
            columns[at].instructions,
        )
        terms.append(
            Term(card.name, float(fit.weights[at]), source, fit.scales[at], card, instructions)
        )
    spread = float(fit(table.scores).std()) or 1.0
    saved = Saved(
        format=2,
        task=brief.task,
        model=model.name if model else None,
        metrics=terms,
        spread=spread,
        pass_from=0,
        guards=tuple(fit_guards(symptoms, table.labels)),
    )
    return saved, table.scores[:, chosen].T


def _guarded(
    symptoms: Symptoms, labels: Floats, predicted: Floats, train: NDArray[np.bool_]
) -> Floats:
    total = predicted / (predicted[train].std() or 1)
    guards = fit_guards(symptoms.rows(train), labels[train])
    penalties: Floats = symptoms.penalties(guards).sum(axis=1)
    return total - penalties


def _pass_mark(explained: Sequence[Explained], labels: Floats) -> float:
    """It passes as many outputs as people put in the upper half of their scale."""
    poor = np.mean(labels < (labels.min() + labels.max()) / 2)
    return float(np.quantile([each.score for each in explained if each.score is not None], poor))


def _warnings(labels: Labels, found: Validation) -> Iterator[str]:
    rows = labels.rows
    if found.p_value > SIGNIFICANCE:
        yield f"Not significant (p = {found.p_value:.2f}): shuffled labels often fit as well."
    if len(rows) < ENOUGH:
        yield f"Few labels: {len(rows)}, where about {ENOUGH} are needed for a steady result."
    if (others := len(rows) - max(Counter(row.label for row in rows).values())) < max(
        5, len(rows) / 10
    ):
        yield f"Undiverse labels: all but {others} are the same."
    if (inputs := len({row.group for row in rows})) < FEWEST:
        yield f"Undiverse examples: they have only {inputs} distinct inputs or groups."
    if labels.frame is FrameKind.FEEDBACK:
        yield "The labels are voluntary feedback: this is what those who rate value, not everyone."
    if (found.single_tau or 0) >= (found.kendall_tau or 0):
        yield "The best single metric does as well as the combination."

"""`induce` and `score`."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tidegauge.cli.options import (
    AsJson,
    ConfigFile,
    DatabaseUrl,
    Environment,
    InputFile,
    OptionalFile,
    settings_from,
)
from tidegauge.cli.output import open_input, print_json, print_table, progress, say
from tidegauge.config import Settings
from tidegauge.errors import InputError, UnavailableError
from tidegauge.files.rows import read_rows
from tidegauge.judges.induction import labelled, pipeline, report, retrieval
from tidegauge.judges.induction.calls import CachedModel
from tidegauge.judges.induction.generation import Wanted
from tidegauge.judges.induction.labelled import Labels, Row
from tidegauge.judges.induction.metric import Metric, Saved
from tidegauge.judges.llm import Model
from tidegauge.ledger import catalog
from tidegauge.ledger.totals import Scope
from tidegauge.store.migrations import open_database
from tidegauge.vocabulary import FrameKind
from tidegauge.wording import decimal, in_full

commands = typer.Typer()

JudgeName = Annotated[str | None, typer.Option("--judge", help="Use this judge's model.")]
Metrics = Annotated[
    list[str] | None,
    typer.Option("--metric", help="A pretrained one, like hf:MODEL, or your module:function."),
]


@commands.command()
def induce(
    task: Annotated[str, typer.Option(help="What the outputs are meant to do.")],
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False)],
    file: OptionalFile = None,
    judge: JudgeName = None,
    app: Annotated[str | None, typer.Option(help="Whose stored labels, with no file.")] = None,
    environment: Environment = None,
    revisits: Annotated[
        bool, typer.Option("--revisits", help="Revisits' labels, and not feedback.")
    ] = False,
    metrics: Metrics = None,
    without: Annotated[
        list[str] | None, typer.Option(help="Strike this metric or guard out.")
    ] = None,
    most: Annotated[int, typer.Option(min=1, help="Metrics in the result.")] = 5,
    criteria: Annotated[int, typer.Option(min=1, help="Single-criterion judges to write.")] = 10,
    rubrics: Annotated[int, typer.Option(min=0, help="Rubric judges to write.")] = 5,
    retriever: Annotated[
        str,
        typer.Option(
            envvar="TIDEGAUGE_RETRIEVER",
            metavar="NAME",
            help="What searches the bank: bm25, or a ColBERT model's name or folder."
            " With the extra `models`, auto is ColBERTv2.",
        ),
    ] = retrieval.AUTO,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the calls.")] = False,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Learn a metric from rows {input, output, label, references?, scores?} or stored labels."""
    settings = settings_from(config, database)
    if file:
        with open_input(file) as stream:
            labels = labelled.from_rows(read_rows(stream, Row))
    else:
        frame = FrameKind.REVISIT if revisits else FrameKind.FEEDBACK
        labels = _stored(settings, app, environment, frame)
    wanted = Wanted(criteria, rubrics)
    brief = pipeline.Brief(task, metrics or (), without or (), most, wanted, retriever)
    model = CachedModel(settings.judge(judge), out / "calls.jsonl") if judge else None
    calls = pipeline.estimate_calls(labels, brief) if model else 0
    if model:
        say(f"At most {calls:,} calls to {model.name}; {model.kept:,} are cached.", stderr=True)
    if dry_run:
        print_json({"calls": calls}) if as_json else say(
            f"{len(labels.rows):,} rows; {calls:,} calls."
        )
        return
    summary = _induce(labels, brief, model, calls, out)
    if as_json:
        print_json(summary)
    else:
        _print_summary(summary)
    for warning in summary.warnings:
        say(f"warning: {warning}", stderr=True)
    say(f"The report is {out / report.FILE}", stderr=True)


@commands.command()
def score(
    folder: Annotated[Path, typer.Argument(metavar="DIR", exists=True)],
    file: InputFile,
    judge: JudgeName = None,
    metrics: Metrics = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each metric's part, and any penalty.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Print one line {"score": …} for each row, from 0 to 1."""
    settings, saved = settings_from(config), Saved.read(folder)
    same = (
        name for name, each in settings.judges.items() if saved.model and each.model == saved.model
    )
    name = judge or next(same, None)
    metric = Metric(saved, Model(settings.judge(name)) if name else None, metrics or ())
    with open_input(file) as stream:
        examples = [row.example for _, row in read_rows(stream, labelled.Unlabelled)]
    missing = Counter[str]()
    for start in range(0, len(examples), 50):  # So that a model's failure leaves what was scored.
        for each in metric.explain(examples[start : start + 50]):
            missing.update(part.name for part in each.metrics if part.value is None)
            print(json.dumps(asdict(each) if explain else {"score": each.score}), flush=True)
    for lacking, rows in missing.items():
        say(f"warning: {rows:,} rows have no score for {lacking}", stderr=True)


def _induce(
    labels: Labels, brief: pipeline.Brief, model: CachedModel | None, calls: int, out: Path
) -> pipeline.Summary:
    try:
        out.mkdir(parents=True, exist_ok=True)
        with progress("Inducing", calls or None) as advance:
            if model:
                model.on_call = advance
            induced = pipeline.induce(labels, brief, model)
            induced.metric.saved.write(out)
            report.write_report(induced, model, out)
    except UnavailableError as error:
        kept = f"{model.kept if model else 0:,} calls are kept in {out}"
        raise UnavailableError(f"{error}. {kept}; run this again to go on") from error
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error}") from error
    return induced.summary


def _stored(
    settings: Settings, app: str | None, environment: str | None, frame: FrameKind
) -> Labels:
    with open_database(settings.database).read() as connection:
        apps = [app] if app else sorted({name for name, _ in catalog.streams(connection)})
        if len(apps) != 1:
            raise InputError(
                f"give a file, or --app with one of: {', '.join(apps) or 'none stored'}"
            )
        scope = Scope(apps[0], catalog.resolve_environment(connection, apps[0], environment))
        return labelled.from_store(connection, scope, frame, settings)


def _print_summary(summary: pipeline.Summary) -> None:
    print_table(
        ["metric", "weight"],
        [[m.name, f"{m.weight:+.2f}"] for m in summary.metrics],
        numbers_from=1,
    )
    single, checked = summary.baseline, summary.robustness
    say(f"\nHeld-out Kendall's tau: {decimal(summary.kendall_tau)} (p = {summary.p_value:.3f}).")
    say(f"The best single metric, {single.name}: {decimal(single.kendall_tau)}.")
    say(f"Sensitivity {in_full(checked.sensitivity)}; stability {decimal(checked.stability)}.")
    say(f"Retriever: {summary.retriever or 'none was needed'}.")
    say(f"The guards' penalty applies to {summary.penalised:,} of the {summary.rows:,} rows.")

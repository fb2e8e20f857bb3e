"""`calibrate` and `probe`: evaluating a judge."""

from functools import partial
from typing import Annotated

import typer

from tidegauge.cli.options import (
    AsJson,
    ConfigFile,
    DatabaseUrl,
    InputFile,
    OptionalFile,
    runtime_from,
)
from tidegauge.cli.output import open_input, print_json, progress, say
from tidegauge.cli.report_text import print_calibration, print_rates
from tidegauge.errors import InputError
from tidegauge.files.rows import read_rows
from tidegauge.ingest.rebuild import contents
from tidegauge.judges import labelled, probes
from tidegauge.judges.judge import Judge, Scorer, version_of
from tidegauge.judges.labelled import Row
from tidegauge.judges.shadow import versions
from tidegauge.judges.shadow.job import scorer_for
from tidegauge.ledger import search
from tidegauge.server.runtime import Runtime
from tidegauge.traces.fields import as_name
from tidegauge.vocabulary import Outcome

commands = typer.Typer()


@commands.command()
def calibrate(
    file: InputFile,
    judge: Annotated[
        str | None, typer.Option(help="Ask this judge now, and keep the record.")
    ] = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Compare a judge with human labels: rows {human, verdict} or {human, forward, swapped}."""
    with open_input(file) as stream:
        rows = read_rows(stream, Row)
    if judge:
        runtime = runtime_from(config, database)
        scorer = scorer_for(runtime.settings, judge)
        with progress("Judging", len(rows)) as advance:
            found = labelled.live(rows, scorer, runtime.settings.judges[judge].concurrency, advance)
        _keep(runtime, judge, scorer, versions.Record(as_name(file.name), runtime.clock(), found))
    else:
        found = labelled.recorded(rows)
    (print_json if as_json else print_calibration)(found)


@commands.command()
def probe(
    judge: Annotated[str, typer.Option(help="A judge in the settings.")],
    file: OptionalFile = None,
    limit: Annotated[int, typer.Option(min=1, help="Answers to probe with; 5 calls each.")] = 20,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Test a judge for bias, on rows {input, output} or pairs, or on its app's latest answers."""
    runtime = runtime_from(config, database)
    scorer = scorer_for(runtime.settings, judge)
    if not isinstance(scorer, Judge):
        raise InputError("probes compare pairs; an induced metric's report has its own checks")
    if file:
        with open_input(file) as stream:
            rows = [row for _, row in read_rows(stream, Row)]
    else:
        rows = _latest_answers(runtime, judge, limit)
    if not (rows := [row for row in rows if row.content.output][:limit]):
        raise InputError("there is no output to probe with")
    with progress("Probing", probes.calls_for(scorer, rows)) as advance:
        found = probes.run_probes(scorer, rows, advance)
    source = as_name(file.name) if file else "traffic"
    _keep(runtime, judge, scorer, versions.Record(source, runtime.clock(), probes=found))
    if as_json:
        print_json({"probes": found})
        return
    for each in found:
        say(f"\n{each.name}", "bold")
        say(f"Shows: {each.shows}\nCannot show: {each.cannot_show}", "dim")
        print_rates(each.rates)


def _latest_answers(runtime: Runtime, judge: str, limit: int) -> list[Row]:
    own = runtime.settings.judges[judge]
    wanted = search.TraceFilter(app=own.app, environment=own.environment, outcome=Outcome.ANSWERED)
    with runtime.database.read() as connection:
        ids = [entry.id for entry in search.page(connection, wanted, runtime.clock(), limit)[0]]
        found = dict.fromkeys(contents(connection, ids, runtime.settings).values())
    return [Row(input=each.input, output=each.output, evidence=each.evidence) for each in found]


def _keep(runtime: Runtime, judge: str, scorer: Scorer, record: versions.Record) -> None:
    keep = partial(versions.keep, judge=judge, version=version_of(scorer), record=record)
    runtime.database.transact(keep)

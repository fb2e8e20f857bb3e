"""`revisit`, `estimate` and `sample-size`."""

import math
import sys
from typing import Annotated

import typer

from tidegauge.cli.options import App, AsJson, ConfigFile, DatabaseUrl, InputFile, runtime_from
from tidegauge.cli.output import open_input, print_intake, print_json, print_table, say
from tidegauge.cli.report_text import print_rates, print_revisit
from tidegauge.errors import InputError
from tidegauge.files.times import parse_time
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.results import results
from tidegauge.revisits.spreadsheets import export_sheet, read_sample
from tidegauge.stats import survey
from tidegauge.wording import moment

commands = typer.Typer()
revisit = typer.Typer(help="Planned samples for people to label.", no_args_is_help=True)
commands.add_typer(revisit, name="revisit")

RevisitId = Annotated[str, typer.Argument(metavar="REVISIT")]
Moment = Annotated[str | None, typer.Option(metavar="TIME")]


@revisit.command()
def draw(
    plan: str,
    start: Moment = None,
    end: Moment = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Draw a revisit now, and print its id."""
    period = (parse_time(each) if each else None for each in (start, end))
    drawn = runtime_from(config, database).planner.draw_now(plan, *period)
    for note in drawn.notes:
        say(f"{note}.", stderr=True)
    if as_json:
        print_json(drawn)
    else:
        say(drawn.id)


@revisit.command("list")
def list_revisits(
    app: App = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """The latest revisits."""
    with runtime_from(config, database).database.read() as connection:
        found = revisits.search(connection, 50, app=app)
    if as_json:
        print_json({"revisits": found})
        return
    rows: list[list[object]] = [
        [each.id, each.plan, each.app, moment(each.drawn_at), moment(each.deadline)]
        for each in found
    ]
    print_table(["revisit", "plan", "app", "drawn", "deadline"], rows)


@revisit.command()
def show(
    revisit_id: RevisitId,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """What it found, beside the automatic checks and the feedback."""
    runtime = runtime_from(config, database)
    with runtime.database.read() as connection:
        found = results(connection, revisits.find(connection, revisit_id), runtime.clock())
    (print_json if as_json else print_revisit)(found)


@revisit.command()
def export(revisit_id: RevisitId, database: DatabaseUrl = None, config: ConfigFile = None) -> None:
    """Print its items as CSV, for labelling in a spreadsheet."""
    runtime = runtime_from(config, database)
    with runtime.database.read() as connection:
        sheet = export_sheet(connection, revisits.find(connection, revisit_id), runtime.settings)
    sys.stdout.buffer.write(sheet.encode())


@revisit.command("import")
def import_labels(
    revisit_id: RevisitId,
    file: InputFile,
    labeller: Annotated[str | None, typer.Option(help="For rows that name none.")] = None,
    labeller_kind: Annotated[str | None, typer.Option(help="human or model; likewise.")] = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Load the filled-in CSV. Safe to repeat."""
    with open_input(file) as stream:
        labelling = runtime_from(config, database).labelling
        result = labelling.label_from_sheet(revisit_id, stream, labeller, labeller_kind)
    print_intake(result, [each.error for each in result.rejected], as_json=as_json)


@commands.command()
def estimate(
    file: InputFile,
    outcome: Annotated[str, typer.Option(metavar="COLUMN", help="0 or 1; empty is no response.")],
    domain: Annotated[
        str | None, typer.Option(metavar="COLUMN=VALUE", help="Only this part of the population.")
    ] = None,
    guard: Annotated[bool, typer.Option(help="Off, the interval is R's svyciprop.")] = True,
    as_json: AsJson = False,
) -> None:
    """Estimate a rate from a stratified sample with columns stratum,stratum_size."""
    column, equals, value = (domain or "").partition("=")
    if domain and not equals:
        raise InputError("--domain: write it as COLUMN=VALUE")
    with open_input(file) as stream:
        units, sizes = read_sample(stream, outcome, (column, value) if domain else None)
    found = survey.estimate(units, sizes, guard=guard)
    if as_json:
        print_json(found)
        return
    print_rates({outcome: found})
    if found.standard_error is not None:
        say(f"Standard error {found.standard_error:.4g}, from {len(sizes)} strata.")


@commands.command()
def sample_size(
    margin: Annotated[float, typer.Option(min=0.001, max=0.5, help="0.05 for ±5 points.")],
    rate: Annotated[float, typer.Option(min=0, max=1, help="The rate that you expect.")] = 0.5,
    population: Annotated[int | None, typer.Option(min=1, help="Requests in the window.")] = None,
    response: Annotated[float, typer.Option(min=0.01, max=1, help="The share that answers.")] = 1,
    as_json: AsJson = False,
) -> None:
    """How many items a revisit needs for a wanted margin."""
    verdicts = survey.sample_size(margin, rate, population or math.inf)
    size = min(math.ceil(verdicts / response), population or sys.maxsize)
    if as_json:
        print_json({"size": size, "verdicts": verdicts})
    else:
        say(f"Draw {size:,} items: ±{margin:.1%} near {rate:.0%} takes {verdicts:,} verdicts.")

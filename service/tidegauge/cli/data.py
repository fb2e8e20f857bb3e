"""`import` and `reassess`: writing traces to the database."""

from typing import Annotated

import typer

from tidegauge.cli.options import App, AsJson, ConfigFile, DatabaseUrl, InputFile, settings_from
from tidegauge.cli.output import open_with_progress, print_intake, print_json, progress, say
from tidegauge.clock import parse_duration, system_clock
from tidegauge.ingest.importing import import_feedback, import_traces
from tidegauge.ingest.reassessing import reassess
from tidegauge.store.migrations import open_database

commands = typer.Typer()


@commands.command("import")
def import_file(
    file: InputFile,
    feedback: Annotated[bool, typer.Option("--feedback", help="The file holds feedback.")] = False,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Load traces (JSON Lines or an array) or feedback (also CSV). Safe to repeat."""
    settings = settings_from(config, database)
    store = open_database(settings.database)
    with open_with_progress(file) as stream:
        if feedback:
            result = import_feedback(store, stream, system_clock)
        else:
            result = import_traces(store, stream, settings, system_clock)
    store.close()
    faults = [f"line {each.line}: {each.error}" for each in result.rejected]
    print_intake(result, faults, as_json=as_json)


@commands.command("reassess")
def reassess_traces(
    app: App = None,
    window: Annotated[str | None, typer.Option(help="Only the last 7d, say. Default: all.")] = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Apply today's checks and settings to stored traces. Safe while the service runs."""
    settings = settings_from(config, database)
    since = system_clock() - parse_duration(window) if window else None
    with progress("Assessing") as advance:
        result = reassess(
            open_database(settings.database), settings, system_clock, app, since, advance
        )
    if as_json:
        print_json(result)
    else:
        say(
            f"{result.assessed:,} assessed, of which {result.changed:,} changed;"
            f" {result.skipped:,} skipped, because their content is gone"
        )

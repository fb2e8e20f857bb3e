"""`import` and `reassess`: writing traces to the database."""

from typing import Annotated

import typer

from tidegauge.cli.options import App, AsJson, ConfigFile, DatabaseUrl, InputFile, settings_from
from tidegauge.cli.output import open_with_progress, print_json, progress, say
from tidegauge.clock import parse_duration, system_clock
from tidegauge.errors import InputError
from tidegauge.ingest.importing import import_feedback, import_traces
from tidegauge.ingest.reassessing import reassess
from tidegauge.store.migrations import open_database

_REJECTIONS_SHOWN = 20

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
    rejected = len(result.rejected)
    if as_json:
        print_json(result)
    else:
        say(
            f"{result.accepted:,} accepted, {result.duplicates:,} duplicates, {rejected:,} rejected"
        )
    for warning in result.warnings:
        say(f"warning: {warning}", stderr=True)
    for each in result.rejected[:_REJECTIONS_SHOWN]:
        say(f"line {each.line}: {each.error}", stderr=True)
    if rejected:
        raise InputError(f"{rejected:,} of the items were rejected; any others are stored")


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

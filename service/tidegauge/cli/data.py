"""`import`: loading files into the database."""

from typing import Annotated

import typer

from tidegauge.cli.options import AsJson, ConfigFile, DatabaseUrl, InputFile, settings_from
from tidegauge.cli.output import open_with_progress, print_json, say
from tidegauge.clock import system_clock
from tidegauge.errors import InputError
from tidegauge.ingest.importing import import_feedback, import_traces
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

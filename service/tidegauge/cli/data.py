"""`import`, `reassess`, `migrate`, `backup` and `restore`: work on the database itself."""

from pathlib import Path
from typing import Annotated

import typer

from tidegauge.cli.options import App, AsJson, ConfigFile, DatabaseUrl, InputFile, settings_from
from tidegauge.cli.output import open_input, print_intake, print_json, progress, say
from tidegauge.clock import parse_duration, system_clock
from tidegauge.errors import InputError
from tidegauge.feedback.model import parse_scale
from tidegauge.ingest.importing import Imported, import_feedback, import_traces
from tidegauge.ingest.importing_spans import holds_otlp, import_spans
from tidegauge.ingest.reassessing import reassess
from tidegauge.lifecycle import backup
from tidegauge.store.database import Database
from tidegauge.store.migrations import open_database

commands = typer.Typer()


@commands.command("import")
def import_file(
    file: InputFile,
    feedback: Annotated[bool, typer.Option("--feedback", help="The file holds feedback.")] = False,
    scale: Annotated[str | None, typer.Option(help="Of ratings that state none: 1-5, say.")] = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Load traces (native JSON or saved OTLP) or feedback (also CSV). Safe to repeat."""
    if scale is not None and not feedback:
        raise InputError("--scale goes with --feedback")
    ends = None if scale is None else parse_scale(scale)
    settings = settings_from(config, database)
    result: Imported
    store = open_database(settings.database)
    with open_input(file, show_progress=True) as stream:
        if feedback:
            result = import_feedback(store, stream, settings, system_clock, ends)
            if result.unmatched and not as_json:
                say(f"{result.unmatched:,} of the ratings match no trace, and count once it comes")
        elif holds_otlp(stream):
            result = import_spans(store, stream, settings, system_clock)
            if not as_json:
                say(f"Traces: {result.traces:,}. Their spans and log records:")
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


@commands.command()
def migrate(database: DatabaseUrl = None, config: ConfigFile = None) -> None:
    """Bring the schema up to date, and do nothing else. Every other command does this too."""
    say(f"{open_database(settings_from(config, database).database)} is up to date.", stderr=True)


@commands.command("backup")
def back_up(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    database: DatabaseUrl = None,
    config: ConfigFile = None,
) -> None:
    """Copy everything into a new file. Safe while the service runs."""
    url = settings_from(config, database).database
    if (path := Database(url).path) and not path.exists():
        raise InputError(f"there is no database {path.absolute()}: name yours with --database")
    source = open_database(url)
    try:
        with progress("Copying") as advance:
            rows = backup.back_up(source, file, advance)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from error
    say(f"{rows:,} rows are in {file}.")


@commands.command()
def restore(file: InputFile, database: DatabaseUrl = None, config: ConfigFile = None) -> None:
    """Load a backup into an empty database, of either kind."""
    target = open_database(settings_from(config, database).database)
    with progress("Copying") as advance:
        rows = backup.restore(file, target, advance)
    target.close()
    say(f"{rows:,} rows are in {target}.")

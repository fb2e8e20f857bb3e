"""Commands for stored suites: to and from a file, and which there are."""

import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from tidegauge.cli.options import App, AsJson, ConfigFile, DatabaseUrl, InputFile, runtime_from
from tidegauge.cli.output import print_json, print_table, say
from tidegauge.cli.remote import Url
from tidegauge.cli.source import chosen_service
from tidegauge.errors import InputError, NotFoundError
from tidegauge.suites.files import Format, read_suite_file, suite_text
from tidegauge.views.suites import (
    StoredSuite,
    SuiteName,
    SuiteSummary,
    add_cases,
    list_suites,
    stored_suite,
)

commands = typer.Typer()
suite_commands = typer.Typer(no_args_is_help=True, help="Import, export and list stored suites.")
commands.add_typer(suite_commands, name="suite")

OfApp = Annotated[str, typer.Option(help="The app that the suite is of.")]
Suite = Annotated[str, typer.Option(help="The suite's name.")]


@suite_commands.command("import")
def import_suite(
    context: typer.Context,
    file: InputFile,
    app: OfApp,
    suite: Suite,
    replace: Annotated[
        bool, typer.Option("--replace", help="Also remove the cases that the file lacks.")
    ] = False,
    url: Url = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Store the cases of a JSON Lines or CSV file. Each overwrites a case of its name."""
    name, items = SuiteName(app=app, suite=suite), read_suite_file(file)
    if remote := chosen_service(context, url, database, config):
        with remote:
            stored = remote.post(_path(name), StoredSuite, items, app=name.app, replace=replace)
    else:
        runtime = runtime_from(config, database)
        stored = runtime.database.transact(
            lambda db: add_cases(db, name.app, name.suite, items, runtime.settings, replace=replace)
        )
    if as_json:
        print_json(stored)
    else:
        now = f"{stored.suite} now has {len(stored.cases):,}, at revision {stored.revision}"
        say(f"Cases imported: {len(items):,}. The suite {now}.")


@suite_commands.command("export")
def export_suite(
    context: typer.Context,
    app: OfApp,
    suite: Suite,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", dir_okay=False)] = None,
    form: Annotated[
        Format | None, typer.Option("--format", help="Default: by the file's ending, else jsonl.")
    ] = None,
    url: Url = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
) -> None:
    """Write a stored suite to a file, or to standard output."""
    name = SuiteName(app=app, suite=suite)
    if remote := chosen_service(context, url, database, config):
        with remote:
            stored = remote.get(_path(name), StoredSuite, app=name.app)
    else:
        with runtime_from(config, database).database.read() as connection:
            stored = stored_suite(connection, name.app, name.suite)
    if not stored.cases:
        raise NotFoundError(f"{app} has no stored suite {suite!r}; see `tidegauge suite list`")
    data = suite_text(stored.cases, form or Format.of(file or Path())).encode()
    if file is None:
        sys.stdout.buffer.write(data)
        return
    try:
        file.write_bytes(data)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}") from None
    say(f"Cases written to {file}: {len(stored.cases):,}.")


@suite_commands.command("list")
def list_stored(
    context: typer.Context,
    app: App = None,
    url: Url = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Show the stored suites, with their sizes and revisions."""
    if remote := chosen_service(context, url, database, config):
        with remote:
            found = remote.get("suites", dict[str, list[SuiteSummary]], app=app)["suites"]
    else:
        with runtime_from(config, database).database.read() as connection:
            found = list_suites(connection, app)
    if as_json:
        print_json({"suites": found})
    elif found:
        rows: list[list[object]] = [[s.app, s.suite, s.revision, f"{s.cases:,}"] for s in found]
        print_table(["App", "Suite", "Revision", "Cases"], rows, numbers_from=3)
    else:
        say("No suite is stored. Import a file, or press Add to suite on a trace's page.")


def _path(name: SuiteName) -> str:
    return f"suites/{quote(name.suite, safe='')}/cases"

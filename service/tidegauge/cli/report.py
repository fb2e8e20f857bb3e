"""`report`: rates with their frames, and where requests failed."""

from typing import Annotated

import typer

from tidegauge.cli.options import App, AsJson, ConfigFile, DatabaseUrl, Environment, settings_from
from tidegauge.cli.output import print_json, say
from tidegauge.cli.remote import Url
from tidegauge.cli.report_text import print_app, print_rejections, print_suite
from tidegauge.cli.source import chosen_service
from tidegauge.clock import system_clock
from tidegauge.errors import NotFoundError
from tidegauge.store.migrations import open_database
from tidegauge.views.report import AppReport, Report, ReportQuery, build_report

commands = typer.Typer()


@commands.command()
def report(
    context: typer.Context,
    app: App = None,
    environment: Environment = None,
    window: Annotated[
        str | None, typer.Option(help="Like 1h or 7d. Default: the app's latest 24 hours.")
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="TIME")] = None,
    end: Annotated[str | None, typer.Option(metavar="TIME")] = None,
    version: Annotated[str | None, typer.Option(help="Only this version of the app.")] = None,
    segment: Annotated[str | None, typer.Option(help="Only this segment.")] = None,
    suite: Annotated[str | None, typer.Option(help="Only this suite.")] = None,
    run: Annotated[str | None, typer.Option(help="This run of it. Default: the latest.")] = None,
    url: Url = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Show rates with their frames, failures by first layer, and each suite's cases."""
    period = {"window": window, "start": start, "end": end, "suite": suite, "run": run}
    scope = {"app": app, "environment": environment, "version": version, "segment": segment}
    query = ReportQuery.model_validate(scope | period)
    if service := chosen_service(context, url, database, config):
        with service:
            built = service.get("report", Report, **scope, **period)
    else:
        settings = settings_from(config, database)
        with open_database(settings.database).read() as connection:
            built = build_report(connection, query, settings, system_clock())
    if as_json:
        print_json(built)
        return
    if suite:
        _print_suite_alone(built.apps, suite)
        return
    for each in built.apps:
        print_app(each)
    if built.rejections:
        print_rejections(built.rejections)
    if not built.apps:
        say(
            "No traces yet. POST some to `tidegauge serve`, or load a file with `tidegauge import`."
        )


def _print_suite_alone(apps: list[AppReport], suite: str) -> None:
    found = [(each, matrix) for each in apps for matrix in each.suites]
    if not found:
        raise NotFoundError(f"no trace belongs to the suite {suite!r}", "unknown_suite")
    for each, matrix in found:
        say(f"{each.app} ({each.environment})", "bold underline")
        print_suite(matrix)
        say()

"""`backtest` and `notify test`."""

from typing import Annotated

import typer

from tidegauge.alerts.announcing import rehearsal
from tidegauge.alerts.messages import KINDS, destination
from tidegauge.cli.options import (
    AsJson,
    ConfigFile,
    DatabaseUrl,
    Environment,
    OptionalFile,
    settings_from,
)
from tidegauge.cli.output import open_input, print_json, print_table, say
from tidegauge.clock import system_clock
from tidegauge.config.apps import DriftSettings
from tidegauge.drift import backtest as replay
from tidegauge.errors import InputError
from tidegauge.ledger.catalog import resolve_environment, streams
from tidegauge.ledger.totals import Scope
from tidegauge.outbox.sending import DeliveryError, send
from tidegauge.store.migrations import open_database
from tidegauge.wording import moment

commands = typer.Typer()
notify = typer.Typer(help="Where alerts are sent.", no_args_is_help=True)
commands.add_typer(notify, name="notify")


@commands.command()
def backtest(
    file: OptionalFile = None,
    app: Annotated[str | None, typer.Option(help="Replay this app's stored minutes.")] = None,
    environment: Environment = None,
    false_alarms: Annotated[float | None, typer.Option(help="A series in 30 days: 1.")] = None,
    smallest_odds: Annotated[float | None, typer.Option(help="Worth detecting: 2.")] = None,
    pinned: Annotated[bool, typer.Option("--pinned", help="Keep the first baseline.")] = False,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Replay the drift detector over columns series,time,segment,trials,events, or over an app."""
    settings = settings_from(config, database)
    given = {"false_alarms": false_alarms, "smallest_odds": smallest_odds}
    tuning = dict(settings.app(app or "").drift) | {k: v for k, v in given.items() if v is not None}
    if file and not app:
        with open_input(file, show_progress=True) as stream:
            series = replay.read_counts(stream)
    elif app and not file:
        with open_database(settings.database).read() as connection:
            scope = Scope(app, resolve_environment(connection, app, environment))
            if app not in (known := sorted({name for name, _ in streams(connection)})):
                raise InputError(
                    f"no trace has the app {app!r}; there are: {', '.join(known) or 'none'}"
                )
            series = replay.stored_counts(connection, scope, system_clock())
    else:
        raise InputError("give either a file of counts or --app")
    result = replay.backtest(series, DriftSettings(**tuning), pinned=pinned)
    if as_json:
        print_json(result)
        return
    say(f"{len(result.alerts):,} alerts in {len(result.series):,} series.")
    if result.alerts:
        rows: list[list[object]] = [
            [each.series, *map(moment, (each.onset, each.fired_at, each.resolved_at)), each.state]
            for each in result.alerts
        ]
        print_table(["series", "onset", "fired", "ended", "state"], rows)
    if short := [each.series for each in result.series if not each.watched]:
        say(f"Too short to get past two hours of learning: {', '.join(short)}")


@notify.command("test")
def send_test(config: ConfigFile = None) -> None:
    """Send a test alert to each receiver in the settings. Exits 1 if one does not take it."""
    settings, now, failed = settings_from(config), system_clock(), False
    if not settings.notify:
        raise InputError("the settings have no [[notify]]")
    alert = rehearsal(settings, now)
    for receiver in settings.notify:
        try:
            send(destination(receiver), alert.id, KINDS[receiver.kind].form(alert), now)
            say(f"{receiver.key}: delivered")
        except DeliveryError as error:
            say(f"{receiver.key}: failed: {error}")
            failed = True
    raise typer.Exit(failed)

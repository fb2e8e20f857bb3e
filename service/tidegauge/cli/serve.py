"""`serve` and `demo`."""

import signal
import sys
import tempfile
from typing import Annotated

import typer

from tidegauge.cli.options import ConfigFile, DatabaseUrl, settings_from
from tidegauge.server import cores
from tidegauge.server.tuning import tune
from tidegauge.store.migrations import migrating_apart, open_database

commands = typer.Typer()


@commands.command()
def serve(
    host: Annotated[str | None, typer.Option(help="Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 4318.")] = None,
    grpc_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="For OTLP over gRPC. Default: 0, off.")
    ] = None,
    no_auth: Annotated[
        bool, typer.Option("--no-auth", help="Listen beyond loopback with no key.")
    ] = False,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
) -> None:
    """Run the service."""
    tune()
    _exit_cleanly_when_told()
    settings = settings_from(
        config, database, host=host, port=port, grpc_port=grpc_port, no_auth=no_auth or None
    )
    # The migrations and the worker use the other core, while this process loads the rest.
    with migrating_apart(settings.database):
        from tidegauge.server.workshop import Workshop

        (workshop := Workshop(settings)).warm_up()
        from tidegauge.server import app
        from tidegauge.server.jobs.schedule import scheduled_jobs
        from tidegauge.server.runtime import Runtime
    cores.gather_during(workshop.flood)
    runtime = Runtime(settings, open_database(settings.database), workshop=workshop)
    app.serve(runtime, app.listen(runtime), scheduled_jobs(runtime))


@commands.command()
def demo(port: Annotated[int, typer.Option(min=0, max=65535)] = 4318) -> None:
    """Run the service on a scratch database, with a simulated app's history and live traffic."""
    from tidegauge.cli.output import say
    from tidegauge.demo.simulation import NOTICE, Simulation, demo_settings
    from tidegauge.server import app
    from tidegauge.server.runtime import Runtime

    tune()
    _exit_cleanly_when_told()
    with tempfile.TemporaryDirectory(prefix="tidegauge-demo-") as folder:
        settings = demo_settings(f"sqlite:///{folder}/demo.db", port)
        runtime = Runtime(settings, open_database(settings.database))
        listener = app.listen(runtime)
        say("Simulating six hours of a travel-policy assistant. Nothing here is real.", stderr=True)
        jobs = Simulation(runtime).begin()
        say(f"\n  Open    {app.address(listener)}", "bold", stderr=True)
        say(f"  Or run  tidegauge report --window 1h --database {settings.database}\n", stderr=True)
        app.serve(runtime, listener, jobs, NOTICE)


def _exit_cleanly_when_told() -> None:
    """The server shuts down gracefully on a signal, and then raises it again."""
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda _signal, _frame: sys.exit(0))

"""The options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tidegauge import logs
from tidegauge.config import Settings, load_settings
from tidegauge.store.migrations import open_database

if TYPE_CHECKING:
    from tidegauge.server.runtime import Runtime

DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="URL",
        envvar="TIDEGAUGE_DATABASE",
        help="SQLAlchemy URL of SQLite or PostgreSQL. Default: tidegauge.db in this folder.",
    ),
]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", envvar="TIDEGAUGE_CONFIG", help="Settings, in TOML."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
InputFile = Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)]
OptionalFile = Annotated[Path | None, typer.Argument(metavar="[FILE]", exists=True, dir_okay=False)]
App = Annotated[str | None, typer.Option(help="Only this app.")]
Environment = Annotated[str | None, typer.Option(help="Only this environment.")]


def settings_from(config: Path | None, database: str | None = None, **flags: object) -> Settings:
    settings = load_settings(config, database=database, **flags)
    logs.configure(settings.log_level)
    return settings


def runtime_from(config: Path | None, database: str | None) -> "Runtime":
    from tidegauge.server.runtime import Runtime  # `serve` has other processes to start first.

    settings = settings_from(config, database)
    return Runtime(settings, open_database(settings.database))

"""Whether a command that can do either asks a service or reads a database."""

from pathlib import Path

import typer

from tidegauge.cli.output import say
from tidegauge.cli.remote import Remote
from tidegauge.config import load_settings
from tidegauge.errors import InputError


def chosen_service(
    context: typer.Context, url: str | None, database: str | None, config: Path | None
) -> Remote | None:
    """None means the database.

    TIDEGAUGE_URL may be set for another program, so it yields to a database that is named anywhere.
    """
    if url is None:
        return None
    if _is_flag(context, "url"):
        if _is_flag(context, "database"):
            raise InputError("give --url or --database, not both")
    elif _is_flag(context, "database"):
        return None
    elif "database" in load_settings(config, database=database).model_fields_set:
        named_by = "TIDEGAUGE_DATABASE" if database else config
        _note(f"reading the database that {named_by} names; --url would ask the service")
        return None
    elif Path("tidegauge.db").exists():
        _note("asking the service at TIDEGAUGE_URL; --database tidegauge.db would read that file")
    if config:
        _note(f"{config} is not used: the service goes by its own settings")
    return Remote(url)


def _is_flag(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _note(text: str) -> None:
    say(f"note: {text}", stderr=True)

"""The `tidegauge` command. Each command parses, calls one function and renders."""

import importlib
import sys
from typing import Annotated, NoReturn

import typer
from pydantic import ValidationError

from tidegauge import __version__, logs
from tidegauge.errors import InputError, UnavailableError, explain

EXIT_BAD_INPUT = 2
EXIT_UNAVAILABLE = 4

# The modules that have commands, in the order of the help.
_GROUPS = (
    "serve",
    "data",
    "report",
    "compare",
    "alerts",
    "revisits",
    "run",
    "judges",
    "suites",
    "gate",
    "induction",
    "keys",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tidegauge {__version__}")
        raise typer.Exit


def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """How often an LLM application fails, in which layer, and how far to trust that number."""
    logs.configure()


def application() -> typer.Typer:
    """A service runs for months, so it does not load the other commands."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_start)
    for name in _GROUPS[:1] if sys.argv[1:2] == ["serve"] else _GROUPS:
        app.add_typer(importlib.import_module(f"{__name__}.{name}").commands)
    return app


def main(app: typer.Typer | None = None) -> None:
    try:
        (app or application())(prog_name="tidegauge")
    except InputError as error:
        _fail(str(error), EXIT_BAD_INPUT)
    except ValidationError as error:
        _fail(explain(error.errors()), EXIT_BAD_INPUT)
    except UnavailableError as error:
        _fail(str(error), EXIT_UNAVAILABLE)


def _fail(message: str, status: int) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)

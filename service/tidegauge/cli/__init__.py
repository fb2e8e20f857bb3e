"""The `tidegauge` command. Each command parses, calls one function and renders."""

import sys
from typing import Annotated, NoReturn

import typer
from pydantic import ValidationError

from tidegauge import __version__, logs
from tidegauge.cli import (
    alerts,
    compare,
    data,
    gate,
    induction,
    judges,
    keys,
    report,
    revisits,
    run,
    serve,
    suites,
)
from tidegauge.errors import InputError, UnavailableError, explain

EXIT_BAD_INPUT = 2
EXIT_UNAVAILABLE = 4

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for group in (
    serve,
    data,
    report,
    compare,
    alerts,
    revisits,
    run,
    judges,
    suites,
    gate,
    induction,
    keys,
):
    app.add_typer(group.commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tidegauge {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """How often an LLM application fails, in which layer, and how far to trust that number."""
    logs.configure()


def main() -> None:
    try:
        app(prog_name="tidegauge")
    except InputError as error:
        _fail(str(error), EXIT_BAD_INPUT)
    except ValidationError as error:
        _fail(explain(error.errors()), EXIT_BAD_INPUT)
    except UnavailableError as error:
        _fail(str(error), EXIT_UNAVAILABLE)


def _fail(message: str, status: int) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)

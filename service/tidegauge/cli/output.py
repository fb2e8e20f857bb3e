"""Printing: results to standard output, progress to standard error, users' text as plain text."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pydantic_core
import rich.progress
from rich import box
from rich.console import Console
from rich.table import Table

from tidegauge.errors import InputError
from tidegauge.files.saved import unpacked
from tidegauge.ingest.importing import Imported
from tidegauge.traces.intake import Intake

_FAULTS_SHOWN = 20
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def console(*, stderr: bool = False) -> Console:
    terminal = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = 160
    return terminal


def plain(text: object) -> str:
    """Without the control characters by which text could drive a terminal."""
    return _CONTROL.sub(" ", str(text))


def say(text: str = "", style: str | None = None, *, stderr: bool = False) -> None:
    console(stderr=stderr).print(plain(text), style=style, soft_wrap=True)


def print_json(value: object) -> None:
    print(pydantic_core.to_json(value, indent=2).decode())


def print_intake(result: Imported | Intake, faults: list[str], *, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        taken = f"{result.accepted:,} accepted, {result.duplicates:,} duplicates"
        say(f"{taken}, {len(faults):,} rejected")
    for line in [*(f"warning: {each}" for each in result.warnings), *faults[:_FAULTS_SHOWN]]:
        say(line, stderr=True)
    if faults:
        raise InputError(f"{len(faults):,} of the items were rejected; any others are stored")


def print_table(headings: list[str], rows: list[list[object]], *, numbers_from: int = 99) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        side = "right" if index >= numbers_from else "left"
        table.add_column(plain(heading), justify=side, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*map(plain, row))
    console().print(table)


@contextmanager
def open_input(path: Path, *, show_progress: bool = False) -> Iterator[BinaryIO]:
    """The file's bytes, unpacked. They can be read twice, even if they come from a pipe."""
    with ExitStack() as stack:
        file: BinaryIO = stack.enter_context(path.open("rb"))
        if not file.seekable():
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, file)
            file.seek(0)
        elif show_progress and (errors := console(stderr=True)).is_terminal:
            size = path.stat().st_size
            bar = rich.progress.wrap_file(file, size, description="Reading", console=errors)
            file = stack.enter_context(bar)
        yield stack.enter_context(unpacked(file))


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives the function that advances a bar, which is shown only on a terminal."""
    errors = console(stderr=True)
    columns = *rich.progress.Progress.get_default_columns(), rich.progress.MofNCompleteColumn()
    with rich.progress.Progress(*columns, console=errors, disable=not errors.is_terminal) as bar:
        yield partial(bar.advance, bar.add_task(description, total=total))

"""Folders that live at the top of the repository, and inside the package once it is built."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(folder: str) -> Path:
    built = _PACKAGE / "_bundled" / folder
    return built if built.is_dir() else _PACKAGE.parents[1] / folder

"""Reading several posts, and checking their traces together. The worker process runs this."""

import pickle
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Protocol, TypeVar

import structlog

from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.ingest.checking import Checkable, check_ahead

log = structlog.get_logger(__name__)


class Read(Protocol):
    @property
    def items(self) -> Sequence[Checkable]: ...


R = TypeVar("R", bound=Read)
Job = Callable[[Settings], R]

_unpickled = lru_cache(maxsize=1)(pickle.loads)


def prepare(jobs: Sequence[Job[R]], pickled_settings: bytes) -> list[R | Exception]:
    """Each job's result, or what it raised."""
    settings = _unpickled(pickled_settings)
    results: list[R | Exception] = []
    items: list[Checkable] = []
    for job in jobs:
        try:
            results.append(read := job(settings))
            items += read.items
        except InputError as error:
            results.append(error)
        except Exception as error:  # Its frames would not cross from the worker.
            log.exception("could not read a post")
            results.append(error)
    check_ahead(items, settings)
    return results

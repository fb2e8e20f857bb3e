"""Reading several posts, and checking their traces together. The worker process runs this."""

import pickle
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

import structlog

from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.ingest.checking import CheckingAhead, PassOn

log = structlog.get_logger(__name__)

R = TypeVar("R")
Job = Callable[[Settings, PassOn], R]

_unpickled = lru_cache(maxsize=1)(pickle.loads)


def prepare(jobs: Sequence[Job[R]], pickled_settings: bytes) -> list[R | Exception]:
    """Each job's result, or what it raised."""
    settings = _unpickled(pickled_settings)
    results: list[R | Exception] = []
    ahead = CheckingAhead(settings)
    for job in jobs:
        try:
            results.append(job(settings, ahead.take))
        except InputError as error:
            results.append(error)
        except Exception as error:  # Its frames would not cross from the worker.
            log.exception("could not read a post")
            results.append(error)
    ahead.check_waiting()
    return results

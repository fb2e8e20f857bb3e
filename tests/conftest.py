import gc
import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.support.models import scripted
from tests.support.postgres import Postgres
from tests.support.programs import MEMORY
from tests.support.service import FakeClock, Service
from tidegauge.store.migrations import open_database

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("TIDEGAUGE_")]:
    del os.environ[name]
# Or, with the `models` extra installed, `induce` would load PyTorch and download a model.
os.environ["TIDEGAUGE_RETRIEVER"] = "bm25"


if MEMORY:  # Where `tmp_path` is, so that no commit of SQLite waits for a disk.
    os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(MEMORY))


def pytest_configure():
    """As the program's own entry does: looking for cycles would take much of the run."""
    gc.set_threshold(20_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "migrated.db"
    open_database(str(path)).close()
    return path


@pytest.fixture
def sqlite_url(tmp_path, migrated_sqlite):
    return f"sqlite:///{shutil.copy(migrated_sqlite, tmp_path / 'test.db')}"


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """A new database of each kind in turn."""
    if request.param == "sqlite":
        return request.getfixturevalue("sqlite_url")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def model(monkeypatch):
    """A scripted chat server, whose client does not wait between attempts."""
    monkeypatch.setattr("tidegauge.judges.llm._WAITS", (0.001,) * 3)
    with scripted() as server:
        yield server


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def start(clock):
    """`start(url, **settings)` gives a service. A second on the same URL is a replica."""
    with ExitStack() as stack:

        def start(url, **settings):
            service = Service(url, clock, **settings)
            stack.enter_context(service.http)
            return service

        yield start


@pytest.fixture
def service(start, database_url):
    """The service on each database in turn."""
    return start(database_url)


@pytest.fixture
def lite(start, sqlite_url):
    """The service on SQLite alone, for rules that no query decides."""
    return start(sqlite_url)

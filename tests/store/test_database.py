import pytest

from tidegauge.errors import InputError
from tidegauge.store.migrations import open_database


def test_an_sqlite_without_returning_is_refused_before_a_file_is_made(monkeypatch, tmp_path):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(InputError, match=r"has SQLite 3\.34\.1, and Tidegauge needs 3\.35\.0"):
        open_database(str(tmp_path / "new.db"))
    assert not list(tmp_path.iterdir())


def test_an_old_sqlite_does_not_stand_in_the_way_of_postgresql(monkeypatch, postgres):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 7, 17))
    database = open_database(postgres.new_database())
    with database.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM jobs").scalar() == 0
    database.close()

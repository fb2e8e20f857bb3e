import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text

from tidegauge.errors import InputError
from tidegauge.ledger.text_index import is_declared
from tidegauge.store.migrations import alembic_config, open_database
from tidegauge.store.schema import metadata


def test_migrations_go_down_and_up_to_exactly_the_declared_tables(database_url):
    database = open_database(database_url)
    with database.write() as connection:
        command.downgrade(alembic_config(connection), "base")
        assert inspect(connection).get_table_names() == ["alembic_version"]
        command.upgrade(alembic_config(connection), "head")
        migrated = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(migrated, metadata) == []
    database.close()


def test_a_later_releases_database_is_refused(database_url):
    database = open_database(database_url)
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = 'future'"))
    database.close()
    with pytest.raises(InputError, match="later release"):
        open_database(database_url)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("notes " * 100)
    with pytest.raises(InputError, match="not a database"):
        open_database(str(path))
    assert path.read_text() == "notes " * 100

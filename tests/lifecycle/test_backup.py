import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import pytest

from tests.support.command import cli
from tests.support.history import broken_retriever
from tests.support.release import fill, settings
from tests.support.revisits import PLANS, labelled
from tests.support.samples import answer
from tests.support.service import COMMAND
from tests.support.spans import TRACE_ID, export, llm, span
from tidegauge.access import keys
from tidegauge.access.keys import KeyScope
from tidegauge.errors import InputError
from tidegauge.lifecycle.backup import back_up, restore
from tidegauge.store.migrations import open_database
from tidegauge.store.schema import metadata


def test_a_backup_of_either_database_restores_into_the_other(start, postgres, tmp_path, sqlite_url):
    service = start(sqlite_url, plans=PLANS)
    service.watch(broken_retriever(service.clock.now))
    export(service, span(1), llm(output="a\0b"))
    labelled(service)
    service.run("index")
    assert service.get("traces", q='"a b"')["total"] == 1

    def everything(of):
        found = of.get("traces", q='"a b"')
        return of.get("report", window="6h"), of.trace(TRACE_ID), of.get("drift", app="desk"), found

    source = sqlite_url
    for number, target in enumerate([postgres.new_database(migrated=False), f"{tmp_path}/new.db"]):
        file = tmp_path / f"backup-{number}"
        assert cli("backup", file, "--database", source).returncode == 0
        assert cli("restore", file, "--database", target).returncode == 0
        assert everything(start(target)) == everything(service)
        source = target
    assert "not empty" in cli("restore", file, "--database", sqlite_url).stderr
    assert "never overwrites" in cli("backup", file, "--database", sqlite_url).stderr


def unheard(_rows):
    pass


def test_a_backup_is_of_one_moment_and_holds_up_no_write(start, service, tmp_path):
    service.send(*[answer() for _ in range(600)])
    back_up(service.runtime.database, tmp_path / "backup", lambda _: service.send(answer()))
    copy = start(str(tmp_path / "backup"))
    assert len(copy.get("traces", limit=1000)["traces"]) == 600
    assert copy.rates()["answer"]["denominator"] == 600 < service.rates()["answer"]["denominator"]


def test_the_keys_of_a_new_deployment_do_not_stop_a_restore(lite, tmp_path, clock):
    old, both, new = (keys.new_secret() for _ in range(3))
    lite.send(answer())
    with closing(open_database(str(tmp_path / "new.db"))) as target:
        for database, secrets in ((lite.runtime.database, (old, both)), (target, (both, new))):
            with database.write() as connection:
                for secret in secrets:
                    keys.register(connection, secret, KeyScope.READ, "", clock())
        target.transact(lambda connection: keys.revoke(connection, both, clock()))
        back_up(lite.runtime.database, tmp_path / "backup", unheard)
        restore(tmp_path / "backup", target, unheard)
        with target.read() as connection:
            known = keys.by_digest(connection)
    assert [known[keys.digest(s)].revoked_at for s in (old, both, new)] == [None, clock(), None]


@pytest.mark.parametrize("fault", ["another program's", "cut short", "overwritten"])
def test_a_file_that_is_no_whole_backup_restores_nothing(lite, tmp_path, fault):
    file = tmp_path / "backup"
    if fault == "another program's":
        with closing(sqlite3.connect(file)) as other:
            other.execute("CREATE TABLE notes (text)")
    else:
        lite.send(*[answer() for _ in range(600)])
        back_up(lite.runtime.database, file, unheard)
        whole = file.read_bytes()
        file.write_bytes(whole[:-50_000] + (b"x" * 50_000 if fault == "overwritten" else b""))
    with closing(open_database(str(tmp_path / "new.db"))) as target:
        with pytest.raises(InputError, match=f"{file} is (not a backup|damaged)"):
            restore(file, target, unheard)
        with target.read() as connection:
            assert connection.exec_driver_sql("SELECT count(*) FROM fragments").scalar() == 0


def test_the_command_copies_every_table_in_a_process_of_its_own(start, sqlite_url, model, tmp_path):
    fill(service := start(sqlite_url, **settings(model)))
    source, file = service.runtime.database, tmp_path / "backup.db"
    subprocess.run([*COMMAND, "backup", file, "--database", source.path], check=True)
    with closing(sqlite3.connect(source.path)) as stored, closing(sqlite3.connect(file)) as copied:
        for name in metadata.tables.keys() - {"jobs"}:
            query = f'SELECT * FROM "{name}"'
            assert Counter(copied.execute(query)) == Counter(stored.execute(query)), name


def test_a_backup_from_the_wrong_folder_is_refused(tmp_path):
    result = cli("backup", "monday.db", cwd=tmp_path)
    assert (result.returncode, "no database" in result.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == []

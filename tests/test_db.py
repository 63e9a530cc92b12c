import os

import pytest

from memex import db, files
from memex.errors import CorruptDatabase, StorageError


def first(connection):
    connection.execute("CREATE TABLE notes (text)")


def second(connection):
    connection.execute("ALTER TABLE notes ADD COLUMN kind")


def rows(path, schema):
    with db.connect(path, schema) as connection:
        return connection.execute("SELECT * FROM notes").fetchall()


@pytest.fixture
def path(home):
    with db.connect(home / "a.db", db.Schema([first])) as connection:
        connection.execute("INSERT INTO notes VALUES ('kept')")
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    return home / "a.db"


def test_a_migration_keeps_the_data_and_older_code_can_still_read(path):
    assert rows(path, db.Schema([first, second])) == rows(path, db.Schema([first])) == [("kept", None)]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_database_that_is_too_new_is_refused(path):
    rows(path, db.Schema([first, second], oldest_reader=2))
    with pytest.raises(StorageError, match="newer memex"):
        rows(path, db.Schema([first]))


def test_a_failed_migration_changes_nothing(path):
    with pytest.raises(ZeroDivisionError):
        rows(path, db.Schema([first, second, lambda _: 1 / 0]))
    assert rows(path, db.Schema([first])) == [("kept",)]


def test_a_damaged_database_is_set_aside_whole(path):
    path.write_bytes(damaged := b"not a database" * 100)
    with pytest.raises(CorruptDatabase):
        rows(path, db.Schema([first]))
    assert [file.read_bytes() for file in path.parent.glob("a.db.corrupt-*[0-9]")] == [damaged]
    assert rows(path, db.Schema([first])) == []


def journal(path):
    with db.connect(path, db.Schema([first])) as connection:
        return connection.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.mark.parametrize("kind", ["nfs4", "smbfs", "fuse.sshfs", "9p"])
def test_a_network_disk_gets_a_rollback_journal_and_keeps_its_rows(path, monkeypatch, kind):
    with monkeypatch.context() as patched:
        patched.setattr(db, "file_system", lambda _: kind)
        assert journal(path) == journal(path.with_name("new.db")) == "delete"
        assert rows(path, db.Schema([first])) == [("kept",)]
    assert journal(path) == "wal"


def test_a_database_in_use_leaves_wal_later(path, monkeypatch):
    with db.connect(path, db.Schema([first])):
        monkeypatch.setattr(db, "file_system", lambda _: "nfs")
        assert rows(path, db.Schema([first])) == [("kept",)]
    assert journal(path) == "delete"


@pytest.mark.skipif(not os.path.exists("/proc/self"), reason="Linux only")
def test_a_folders_file_system_is_that_of_its_nearest_mount():
    assert db.file_system("/proc/sys/kernel") == "proc" != db.file_system("/process")


def test_waits_for_locks_can_share_a_deadline(path):
    schema, forever = db.Schema([first]), 10**6
    with db.connect(path, schema) as holder, db.transaction(holder), files.locked(lock := path.with_name("lock")):
        with (
            pytest.raises(StorageError, match="locked"),
            db.connect(path, schema, timeout=forever) as waiter,
            files.waiting_at_most(0),
            db.transaction(waiter),
        ):
            pass
        with pytest.raises(StorageError, match="holds"), files.waiting_at_most(0), files.locked(lock, timeout=forever):
            pass

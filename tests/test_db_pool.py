import sqlite3

import pytest

from memex import db, db_pool
from memex.errors import StorageError
from tests.support.index import files_holding


def first(connection):
    connection.execute("CREATE TABLE notes (text)")


def erase(connection):
    connection.execute("UPDATE notes SET text = ''")


def run(path, statement, migrations=(first,)):
    with db_pool.borrowed(path, db.Schema(migrations), timeout=1) as connection:
        return connection, connection.execute(statement).fetchall()


def test_each_database_gets_its_own_connection_back(home):
    opened = [run(home / name, f"INSERT INTO notes VALUES ('{name}')")[0] for name in "ab"]
    assert [run(home / name, "SELECT * FROM notes") for name in "ab"] == [(opened[0], [("a",)]), (opened[1], [("b",)])]


def test_a_database_that_was_deleted_without_its_journal_starts_empty(home):
    run(home / "a", "INSERT INTO notes VALUES ('gone')")
    (home / "a").unlink()
    run(home / "a", "INSERT INTO notes VALUES ('new')")
    with db.connect(home / "a", db.Schema([first])) as other:
        assert other.execute("SELECT * FROM notes").fetchall() == [("new",)]


def test_a_kept_connection_holds_no_lock(home):
    run(home / "a", "BEGIN IMMEDIATE")
    with db.connect(home / "a", db.Schema([first]), timeout=0.01) as other, db.transaction(other):
        other.execute("INSERT INTO notes VALUES ('other')")
    assert run(home / "a", "SELECT * FROM notes")[1] == [("other",)]


def test_a_newer_format_is_noticed_on_a_kept_connection(home):
    run(home / "a", "SELECT 1")
    with db.connect(home / "a", db.Schema([first, erase], oldest_reader=2)):
        pass
    with pytest.raises(StorageError, match="newer memex"):
        run(home / "a", "SELECT 1")


def test_what_a_migration_erases_is_gone_while_the_connection_is_kept(home):
    run(home / "a", "INSERT INTO notes VALUES ('hunter2')")
    db_pool.close_idle()

    def erase_securely(connection):
        connection.execute("PRAGMA secure_delete = ON")
        erase(connection)

    run(home / "a", "SELECT 1", (first, erase_securely))
    assert files_holding(home, "hunter2") == []


def test_no_connection_is_kept_on_a_network_disk(home, monkeypatch):
    monkeypatch.setattr(db, "file_system", lambda _: "nfs")
    assert run(home / "a", "SELECT 1")[0] is not run(home / "a", "SELECT 1")[0]


def test_only_the_connections_to_deleted_databases_are_let_go(home):
    kept, deleted = (run(home / name, "SELECT 1")[0] for name in "ab")
    (home / "b").unlink()
    db_pool.close_deleted()
    assert run(home / "a", "SELECT 1")[0] is kept
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        deleted.execute("SELECT 1")

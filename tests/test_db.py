import pytest

from memex import db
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

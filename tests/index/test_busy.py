import sqlite3
from contextlib import closing, contextmanager

import pytest

from memex import files, index
from memex.index import database
from memex.index.adding import index_paths
from tests.support.index import finished_run, here, put


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(database, "SEARCH_PATIENCE", 0.05)


@contextmanager
def write_lock(data):
    with closing(sqlite3.connect(data / "kb.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def test_a_search_under_a_write_lock_answers_from_what_is_there_and_says_so(project, data):
    (project / "kept.md").write_text("An otter sleeps.")
    (project / "edited.md").write_text("An otter swims.")
    index_paths(here(), ["."])
    (project / "edited.md").write_text("An otter dives deep.")
    notes, scope = [], index.Scope([here().project.id])
    with write_lock(data):
        assert [hit.snippet for hit in index.search("otter", scope, note=notes.append)] == ["An otter sleeps."]
    assert "locked by another process" in notes[0]
    assert index.search("otter dives", scope)[0].snippet == "An otter dives deep."


def test_new_runs_are_left_for_later_while_another_process_writes_or_indexes_them(data):
    put("anything")
    finished_run("a walrus\n")
    for lock in (write_lock(data), files.locked(data / "kb.runs.lock")):
        notes = []
        with lock, index.unless_busy(notes.append):
            index.index_runs(None, 10_000)
        assert notes[0].startswith("The newest changes were not searched.")
    index.index_runs(None, 10_000)
    assert index.search("walrus", index.Scope())

import re

import pytest

from memex import index
from memex.caller import Caller
from memex.conversation import timeline
from memex.conversation.sidecar import methods
from memex.digest.keeping import keep_and_digest
from memex.errors import BadInput, NotFound
from memex.index.adding import index_content
from memex.lookup.search import search
from memex.purge import purge
from memex.session import database as analytics
from memex.stats import counting
from memex.store import retention, runs
from tests.support.programs import memex
from tests.support.sandbox import write


@pytest.fixture
def callers(project, home, data):
    """Two projects, each with two sources, an indexed log, analytics and a note."""
    pair = Caller(project), Caller(home)
    for caller, word in zip(pair, ("walrus", "narwhal"), strict=True):
        index_content(caller, f"# Guide\n{word} guide", source="docs")
        index_content(caller, f"# Other\n{word} other", source="other")
        kept = keep_and_digest(caller, f"{word} log\n".encode() * 2000)
        counting.note_digest(caller, f"echo {word}", kept.ref, kept.text, kept.bytes_in)
        note = write(data / "banks" / word / "note.md", "# Note\nremembered")
        index.sync_files([note], project=caller.project.id, kind=index.NOTE, source="memory")
        assert len(search(caller, [word]).hits) >= 3
    return pair


def sources(caller):
    return {document.source for document in index.documents(index.Scope(projects=[caller.project.id]))}


def traces(data, word):
    files = [path for path in data.rglob("*") if path.is_file() and "banks" not in path.parts]
    return [path for path in files if word.encode() in path.read_bytes()]


def test_a_project_is_purged_alone_and_its_memory_is_kept(callers, data):
    mine, other = callers
    assert "2 documents and 1 run log" in purge(mine)
    assert sources(mine) == {"memory"}
    assert {"docs", "other", "memory"} < sources(other)
    assert [run.project for run in runs.every_run()] == [other.project.id]
    with analytics.connect() as connection:
        assert connection.execute("SELECT DISTINCT project FROM replies").fetchall() == [(other.project.id,)]
    assert not traces(data, "walrus guide") + traces(data, "walrus log") + traces(data, "echo walrus")


def test_everything_but_the_banks_can_be_purged(callers, data):
    purge(callers[0], scope="all")
    assert [sources(caller) for caller in callers] == [{"memory"}, {"memory"}]
    assert not runs.every_ref()
    assert not traces(data, "narwhal guide") + traces(data, "narwhal log")
    assert len(list(data.glob("banks/*/note.md"))) == 2


def test_one_source_can_be_purged(callers):
    mine, other = callers
    (log,) = sources(mine) - {"docs", "other", "memory"}
    purge(mine, source="docs")
    purge(mine, source=log)
    assert [hit.document.source for hit in search(mine, ["walrus"]).hits] == ["other"]
    assert "docs" in sources(other)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"source": "../.."}, NotFound),
        ({"source": "memory"}, NotFound),
        ({"source": ""}, BadInput),
        ({"scope": "x"}, BadInput),
    ],
)
def test_a_mistaken_purge_deletes_nothing(callers, options, error):
    before = index.documents(index.Scope())
    with pytest.raises(error):
        purge(callers[0], **options)
    assert index.documents(index.Scope()) == before


def test_the_command_deletes_nothing_without_yes(callers):
    assert "--yes" in memex("purge", check=False).err
    assert len(runs.every_ref()) == 2
    assert "every project" in memex("purge", "--yes", "--all").out
    assert not runs.every_ref()


def test_files_that_runs_left_are_kept_and_named(callers):
    left = write(retention.left_in_tmp(callers[0].project.id) / "draft.txt", "the only copy")
    assert str(left.parent) in purge(callers[0])
    assert str(left.parent.parent) in purge(callers[0], scope="all")
    assert left.read_text() == "the only copy"


def test_openclaws_messages_go_only_when_their_source_is_named(callers, data):
    message = {"role": "user", "content": "My hearing is on 9 May.", "timestamp": 1790000000000}
    methods.call("keep", {"session": {"id": "s", "key": "agent:main:main"}, "turn": "t", "messages": [message]})
    advice = re.search("`memex (purge .*?)`", purge(callers[0], scope="all"))[1]
    assert timeline.users() == {"agent:main:main": 1}
    memex(*advice.split(), "--yes")
    assert not timeline.users() and not traces(data, "9 May")

import json
import os
import sqlite3
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from memex import db, files, index
from memex.caller import Caller
from memex.errors import BadInput, Refused
from memex.index.adding import index_paths
from memex.index.source import opening, refreshing, store
from memex.lookup.read import read
from memex.lookup.search import search
from memex.purge import purge
from tests.index.source.files import paths, write
from tests.support.index import files_holding, here, hits, snippets
from tests.support.programs import git


def test_each_search_sees_edits_new_files_deletions_and_a_branch_switch(project, data):
    write(project, {"a.py": "# otter\n", "b.py": "# heron\n"})
    git(project, "add", ".")
    git(project, "commit", "-m", "first")
    assert not (data / "source").exists()
    assert paths("otter") == ["a.py"]
    git(project, "switch", "-c", "other")
    before = (project / "a.py").stat()
    write(project, {"a.py": "# stoat\n", "new/c.py": "# otter\n"})
    os.utime(project / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    (project / "b.py").unlink()
    assert [paths(word) for word in ("otter", "stoat", "heron")] == [["new/c.py"], ["a.py"], []]
    git(project, "add", ".")
    git(project, "commit", "-m", "second")
    git(project, "switch", "main")
    assert [paths(word) for word in ("otter", "stoat", "heron")] == [["a.py"], [], ["b.py"]]


def test_only_files_that_git_does_not_ignore_are_searched(project, home):
    write(home, {".gitconfig": "[core]\nexcludesFile = ~/ignored\n", "ignored": "mine.py\n", "outside.py": "# otter"})
    names = [
        "a.py",
        "mine.py",
        "out/b.py",
        "out/forced.py",
        "node_modules/c.js",
        "env/d.py",
        "inner/e.py",
        "inner/f.py",
    ]
    write(
        project,
        dict.fromkeys(names, "# otter") | {".gitignore": "out/", "env/pyvenv.cfg": "", "inner/.gitignore": "f.py"},
    )
    git(project, "add", "-f", "out/forced.py")
    git(project / "inner", "init")
    (project / "link.py").symlink_to(home / "outside.py")
    os.mkfifo(project / "pipe.py")
    assert sorted(paths("otter", limit=20)) == ["a.py", "inner/e.py", "out/forced.py"]


def test_a_repository_cannot_make_a_search_run_a_program(project):
    write(project, {"a.py": "# otter"})
    git(project, "add", ".")
    git(project, "config", "core.fsmonitor", f"touch {project}/ran; false")
    assert paths("otter") == ["a.py"]
    assert not (project / "ran").exists()


def test_a_folder_outside_git_is_searched_and_the_home_folder_is_not(home, data):
    write(home, {"a.py": "# otter"})
    assert "is not in a project" in search(Caller(home), ["otter"]).text
    assert not (data / "source").exists()
    write(Path.cwd(), {"b.py": "# otter", "c.py": "# otter", ".gitignore": "c.py"})
    assert paths("otter") == ["b.py"]


def test_secrets_reach_neither_a_hit_nor_the_index(project, data):
    token = "ghp_" + "k7" * 18
    write(project, {".env": "DB_HOST=otter\nDB_PW=zq81wplk\n", "a.py": f'# otter\nTOKEN = "{token}"\n'})
    assert snippets("otter token") == ['# otter\nTOKEN = "[masked github-token]"']
    assert not files_holding(data, "zq81wplk") and not files_holding(data, token[4:])


@pytest.mark.parametrize("query", ["otter plan", "otter_plan", '"()"'])
@pytest.mark.parametrize("rule", ["deny", "ask", "hidden", "link"])
def test_a_file_that_is_closed_after_indexing_is_not_shown(project, home, configure, rule, query):
    write(project, {"private/a.py": "def otter_plan(): pass\n"})
    git(project, "add", ".")
    assert paths(query) == ["private/a.py"]
    if rule == "hidden":
        configure('[sandbox]\nhidden = ["private"]')
    elif rule == "link":
        (project / "private").symlink_to((project / "private").rename(home / "moved"))
    else:
        write(home, {".claude/settings.json": json.dumps({"permissions": {rule: [f"Read(/{project}/private/**)"]}})})
    found = search(here(), [query])
    assert not found.hits and "private" not in found.text


@pytest.fixture
def hurried(project, monkeypatch):
    """Each call has time for one of three files."""
    for module, name in ((opening, "SECONDS"), (refreshing, "SLICE"), (refreshing, "_SHORTEST_SLICE")):
        monkeypatch.setattr(module, name, 0)
    write(project, {"README.md": "otter", "tests/test_a.py": "# otter\nfind_den()", "z.py": "# otter"})


def test_a_large_project_answers_from_what_is_ready_source_first_and_says_so(project, hurried):
    shell = Caller(project, shell=True)
    listed = search(shell, ["who calls find_den"]).text
    assert "tests/test_a.py" in listed and "Not indexed yet" not in listed
    found = search(shell, ["otter"])
    assert [Path(hit.origin).name for hit in found.hits] == ["z.py", "test_a.py"]
    assert "Not indexed yet: 1 file" in found.text
    assert "Not indexed yet" not in search(shell, ["otter"]).text


def test_a_server_finishes_the_index_by_itself(project, hurried):
    before = set(threading.enumerate())
    assert "Not indexed yet: 2 files" in search(here(), ["otter"]).text
    for thread in set(threading.enumerate()) - before:
        thread.join()
    with store.opened(here().project) as index:
        assert len(index.files()) == 3


def test_a_locked_index_answers_from_what_it_has(project, data):
    write(project, {"a.py": "# otter"})
    assert paths("otter") == ["a.py"]
    write(project, {"b.py": "# otter"})
    with closing(sqlite3.connect(next(data.glob("source/*/*/index.sqlite")), isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        found = search(Caller(project, shell=True), ["otter"])
    assert len(found.hits) == 1 and "Not indexed yet: 1 file" in found.text


def test_a_search_that_has_used_its_patience_does_not_wait_again(project, data, monkeypatch):
    write(project, {"a.py": "# otter"})
    assert paths("otter") == ["a.py"]
    write(project, {"b.py": "# otter"})
    monkeypatch.setattr("memex.index.SEARCH_PATIENCE", 0)
    monkeypatch.setattr(refreshing, "_LOCK_SECONDS", 3600)
    with files.locked(next(data.glob("source/*/*/lock"))):
        assert "Not indexed yet: 1 file" in search(Caller(project, shell=True), ["otter"]).text


def test_a_damaged_index_is_made_again(project, data):
    write(project, {"a.py": "# otter"})
    assert paths("otter") == ["a.py"]
    next(data.glob("source/*/*/index.sqlite")).write_bytes(b"damaged" * 999)
    assert paths("otter") == ["a.py"]


def test_the_words_of_old_texts_do_not_pile_up(project, monkeypatch):
    monkeypatch.setattr(store, "_FEW_STALE", 2)
    for number in range(12):
        write(project, {"a.py": f"# otter {number}"})
        assert snippets("otter") == [f"# otter {number}"]
    with store.opened(here().project) as index:
        assert len(index.matching("otter")) <= 4


def test_purge_and_a_removed_worktree_leave_no_words(project, data, home):
    write(gone := home / "gone", {"a.py": "# narwhal"})
    write(project, {"a.py": "# otter"})
    assert search(Caller(gone), ["narwhal"]).hits and files_holding(data, "narwhal")
    gone.rename(home / "elsewhere")
    assert hits("otter") and not files_holding(data, "narwhal")
    purge(here())
    assert not files_holding(data, "otter")


def test_indexing_a_folder_of_code_counts_its_files_and_shows_each_once(project, home):
    write(project, {"src/a.py": "# otter", "src/b.py": "# heron", "src/notes.md": "otter", "c.py": "# otter"})
    assert index_paths(here(), ["src"]).documents == 3
    assert (again := index_paths(here(), ["src"])).documents == 0 and again.skipped == 3
    assert sorted(paths("otter", source="src")) == ["src/a.py", "src/notes.md"]
    assert [hit.source for hit in hits("heron")] == ["src"]
    (home / "other").mkdir()
    assert [hit.source for hit in search(Caller(home / "other"), ["heron"], scope="all").hits] == ["src"]
    index_paths(here(), ["src"], source="core")
    found = sorted((Path(hit.origin).name, hit.source) for hit in hits("otter"))
    assert found == [("a.py", "core"), ("c.py", "project"), ("notes.md", "core")]
    assert sorted(paths("otter", source="core")) == ["src/a.py", "src/notes.md"]


def test_indexing_the_whole_project_counts_and_labels_files_that_a_search_has_met(project):
    write(project, {"src/a.py": "# otter", "b.py": "# heron"})
    assert [hit.source for hit in hits("otter")] == ["project"]
    assert index_paths(here(), ["."]).documents >= 2
    assert index_paths(here(), ["."]).documents == 0
    assert [hit.source for hit in hits("otter", source=project.name)] == [project.name]


def test_code_that_only_its_meaning_finds_is_a_hit(project, configure, monkeypatch):
    write(project, {"a.py": "# otter"})
    configure("[search]\nsemantic = true\n")
    by_words, plain = index.search, index.SearchSettings()
    monkeypatch.setattr(index, "embed", lambda *_, **__: None)
    monkeypatch.setattr(index, "search", lambda _, scope, *__, **___: by_words("otter", scope, settings=plain))
    index_paths(here(), ["."])
    assert paths("river mammal") == paths("otter") == ["a.py"]


def test_a_repository_further_down_keeps_its_own_ignore_rules(project, home):
    for outer in (project, home / "plain"):
        write(outer, {"inner/a.py": "# otter", "inner/mine.py": "# otter"})
        git(outer / "inner", "init")
        write(outer, {"inner/.git/info/exclude": "mine.py\n"})
        git(outer / "inner", "add", ".")
        git(outer / "inner", "commit", "-m", "first")
        git(project, "add", ".")
        assert [hit.origin for hit in search(Caller(outer), ["otter"]).hits] == [str(outer / "inner/a.py")]


@pytest.mark.parametrize("target", ["outside", "secret"])
def test_a_document_that_has_become_a_link_is_not_followed(project, home, target):
    write(project, {"docs/a.md": "otter"})
    index_paths(here(), ["docs"])
    (hit,) = hits("otter")
    (closed := home / "diary.md" if target == "outside" else project / ".env").write_text("otter and heron")
    (project / "docs/a.md").unlink()
    (project / "docs/a.md").symlink_to(closed)
    assert not hits("otter") and not hits("heron")
    with pytest.raises(Refused):
        read(here(), hit.ref)


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_source_is_read_as_people_save_it(project, codec, end):
    text = "import os\n\ndef menu():\n    return 'Le café coûte très cher à Noël'\n"
    write(project, {"a.py": text.replace("\n", end).encode(codec)})
    assert "4:    return 'Le café coûte très cher à Noël'" in search(here(), ["cafe menu"]).text
    assert "a.py:3-4 function menu" in search(here(), ["menu"]).text


def test_a_folder_outside_git_is_read_again_after_each_kind_of_change(monkeypatch):
    monkeypatch.setattr(sys.modules["memex.index.walk"], "_SETTLED_SECONDS", 0.05)
    folder = Path.cwd()
    write(folder, {"lib/a.py": "# otter\n", "lib/.gitignore": "none\n"})
    (folder / "empty").mkdir()

    def found_when_settled():
        time.sleep(0.1)
        return sorted(paths("otter"))

    assert found_when_settled() == ["lib/a.py"]
    write(folder, {"empty/b.py": "# otter\n"})
    (folder / "lib/a.py").rename(folder / "lib/c.py")
    assert found_when_settled() == ["empty/b.py", "lib/c.py"]
    write(folder, {"lib/.gitignore": "c.py\n"})
    assert found_when_settled() == ["empty/b.py"]


def test_a_search_that_fails_leaves_no_git_behind(project):
    before = psutil.Process().children()
    with pytest.raises(BadInput, match="is not a glob"):
        search(here(), ["otter"], path="a\\")
    assert psutil.Process().children() == before


@pytest.mark.parametrize("temp", ["missing", "refuses writes"])
def test_git_still_decides_what_is_ignored_without_a_usable_temp_folder(project, home, monkeypatch, temp):
    write(project, {".gitignore": "kept.py\n", "kept.py": "# otter\n", "mine.py": "# otter\n"})
    write(home, {".gitconfig": "[core]\nexcludesFile = ~/ignored\n", "ignored": "mine.py\n"})
    git(project, "add", "-f", "kept.py")
    if temp == "missing":
        monkeypatch.setattr(tempfile, "tempdir", str(home / "gone"))
    else:
        monkeypatch.setattr(tempfile, "TemporaryFile", lambda: (home / "ignored").open("rb"))
    assert paths("otter") == ["kept.py"]


@pytest.mark.parametrize(("kind", "reads"), [("ext4", 3), ("exfat", 6), ("fuseblk", 6), ("nfs", 6)])
def test_a_folder_is_trusted_to_be_unchanged_only_on_a_disk_that_keeps_its_times(monkeypatch, kind, reads):
    walking, asked, read_folders, scandir = sys.modules["memex.index.walk"], [], [], os.scandir
    write(Path.cwd(), {"a/x.py": "", "b/y.py": ""})
    with monkeypatch.context() as patch:
        patch.setattr(walking, "_SETTLED_SECONDS", -1)
        patch.setattr(walking, "_device_keeps_times", {})
        patch.setattr(db, "file_system", lambda folder: asked.append(folder) or kind)
        patch.setattr(os, "scandir", lambda folder: read_folders.append(folder) or scandir(folder))
        assert [len(list(walking.walk(Path.cwd()))) for _ in range(2)] == [2, 2]
    assert (len(asked), len(read_folders)) == (1, reads)

import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from memex import db, db_pool, index
from memex.errors import BadInput, NotFound, StorageError
from memex.index import tables
from memex.index.adding import index_paths
from tests.support.index import files_holding, finished_run, here, hits, put, snippets


def test_a_newer_version_replaces_its_document_and_no_other():
    first, other = put("old otter", "one"), put("other otter", "two")
    assert put("new otter", "one").ref == first.ref != other.ref
    assert sorted(snippets("otter")) == ["new otter", "other otter"]
    assert snippets("old") == []


def test_a_page_reads_whole_and_a_hit_links_to_its_anchor():
    text = "# Guide {#top}\n\n## Install {#install}\n\nRun the [installer](https://x.test/i).\n"
    page = put(text, "https://x.test/guide", kind=index.PAGE)
    assert index.read(page.ref).text == text
    assert [(section.title, section.anchor) for section in index.outline(page.ref)] == [
        ("Guide", "top"),
        ("Install", "install"),
    ]
    (hit,) = hits("guide")
    assert (hit.origin, hit.snippet) == ("https://x.test/guide#install", "Run the [installer](https://x.test/i).")


def test_no_secret_reaches_the_disk(data):
    secret = "ghp_" + "q7Xk2LmP9vRt4ZbN8cWd1YhJ5sFg3AeU6oIy"
    index.put(
        index.Draft(
            "p", f"https://x.test/?t={secret}", secret, index.PAGE, secret, f"# {secret}\n{secret}", {"a": [secret]}
        )
    )
    run = finished_run(f"token {secret}\n", command="deploy")
    assert snippets("token") == ["token [masked github-token]"]
    assert files_holding(data, secret[4:]) + files_holding(data, secret[4:].lower()) == [run.stdout]


def test_files_are_owner_only_and_labels_stay_text(data):
    document = put("text", "../../outside", source="../../outside'; DROP TABLE documents; --")
    assert hits("text", source=document.source)[0].source == document.source
    assert not [path for path in (data, *data.rglob("*")) if stat.S_IMODE(path.stat().st_mode) & 0o077]
    assert not list(data.parent.rglob("outside*"))
    with pytest.raises(BadInput):
        index.read("../kb.sqlite")


def test_removal_gives_space_back_and_leaves_no_trace(data):
    kept = put("a kept heron", source="kept")
    gone = put("".join(f"# Part {n}\nzebrafish{n} {'swims ' * 100}\n" for n in range(2000)), "big", source="gone")
    db_pool.close_idle()
    before = (data / "kb.sqlite").stat().st_size
    assert index.remove(index.Scope(source="gone")) == 1
    index.compact()
    assert (data / "kb.sqlite").stat().st_size < before / 5
    assert files_holding(data, "zebrafish") == []
    assert index.documents(index.Scope()) == [kept]
    with pytest.raises(NotFound, match="purged"):
        index.read(gone.ref)


def test_terms_from_another_release_do_not_spoil_a_replacement(monkeypatch):
    put("first otter", "one")
    monkeypatch.setattr(tables, "index_text", lambda text: f"{text} extra")
    put("second otter", "one")
    assert snippets("first otter") == ["second otter"]
    assert snippets("first") == []


def overwrite_header(file):
    file.write_bytes(b"not a database" * 1000)


def overwrite_pages(file):
    file.write_bytes(file.read_bytes()[:8192].ljust(file.stat().st_size, b"\xff"))


def overwrite_values(file):
    file.write_bytes(file.read_bytes().replace(b"on a page", b"\xff" * 9))


def cut_short(file):
    file.write_bytes(file.read_bytes()[:20_000])


@pytest.mark.parametrize("damage", [overwrite_header, overwrite_pages, overwrite_values, cut_short, Path.unlink])
def test_a_damaged_or_missing_database_is_rebuilt_with_the_same_refs(project, data, damage):
    (project / "a.py").write_text("def otter(): ...\n")
    index_paths(here(), ["."])
    put("# Page\notter on a page", "https://x.test", kind=index.PAGE)
    finished_run("otter in a log\n")
    index.remove(index.Scope(refs=[put("a removed otter").ref]))
    before = {(hit.ref, hit.source, hit.snippet) for hit in hits("otter")}
    db_pool.close_idle()
    damage(data / "kb.sqlite")
    assert {(hit.ref, hit.source, hit.snippet) for hit in hits("otter")} == before
    assert len(before) == 3
    assert bool(list(data.glob("kb.sqlite.corrupt-*"))) == (damage is not Path.unlink)


def test_a_database_deleted_under_an_open_connection_is_rebuilt(data):
    put("an otter")
    (data / "kb.sqlite").unlink()
    assert snippets("otter") == ["an otter"]


def test_a_blob_cut_short_by_a_crash_is_passed_over(data):
    blob = data / "blobs" / put("a cut otter").ref
    put("a whole otter")
    blob.write_bytes(blob.read_bytes()[:-3])
    (data / "kb.sqlite").unlink()
    assert snippets("otter") == ["a whole otter"]


def test_a_database_from_a_newer_memex_is_refused_and_left_alone(data):
    put("an otter")
    with closing(sqlite3.connect(data / "kb.sqlite")) as newer:
        newer.executescript("PRAGMA user_version = 99; UPDATE compatibility SET oldest_reader = 99")
    with pytest.raises(StorageError, match=r"newer memex.*upgrade"):
        hits("otter")
    assert not list(data.glob("*.corrupt-*"))


def test_a_python_without_fts5_is_told_the_fix(monkeypatch):
    def create(connection):
        raise sqlite3.OperationalError("no such module: fts5")

    monkeypatch.setattr(tables, "SCHEMA", db.Schema([create]))
    with pytest.raises(StorageError, match=r"no FTS5.*Install"):
        put("text")


def test_an_unusable_data_folder_is_named(data):
    data.write_text("a file, not a folder")
    with pytest.raises(StorageError, match="MEMEX_HOME"):
        put("text", project="p")


def test_a_folder_is_kept_in_step_under_a_kind_of_its_own(project):
    def sync():
        files = project.glob("*.md")
        return index.sync_files(files, project=index.GENERAL, source="s", kind=index.CORPUS, under=project)

    for name in ("a.md", "b.md", "c.txt"):
        (project / name).write_text(f"otter {name}")
    assert sync().documents == 2
    (project / "b.md").unlink()
    assert (sync().removed, sync().unchanged) == (1, 1)
    assert [hit.snippet for hit in index.search("otter", index.Scope([index.GENERAL]))] == ["otter a.md"]


def test_removing_an_empty_list_of_refs_removes_nothing():
    kept = put("an otter")
    assert index.remove(index.Scope(refs=[])) == 0
    assert index.read(kept.ref).text == "an otter"

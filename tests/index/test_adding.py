import io
import json
import os

import pytest

from memex import index
from memex.caller import Caller
from memex.errors import BadInput, NotFound, Refused
from memex.index.adding import index_content, index_paths, index_stream
from memex.lookup.search import search
from memex.lookup.stored import read_document
from tests.index.source.files import write
from tests.support.index import here, hits, snippets
from tests.support.programs import git


def indexed(folder):
    return sorted(os.path.relpath(document.origin, folder) for document in index.documents(index.Scope()))


def deny_reading(home, pattern):
    write(home, {".claude/settings.json": json.dumps({"permissions": {"deny": [f"Read({pattern})"]}})})


def test_a_folder_is_indexed_as_git_sees_it(project):
    write(
        project, {".gitignore": "*.log\n/docs/build/\n", "docs/.gitignore": "!keep.log\n", ".git/info/exclude": "mine*"}
    )
    write(
        project / "docs",
        dict.fromkeys(["a.md", "b.log", "keep.log", "build/c.md", "mine.md", "node_modules/d.js"], "x"),
    )
    write(project, {"docs/logo.png": b"\x89PNG\0\0\0\r"})
    os.mkfifo(project / "docs/pipe")
    (project / "docs/loop").symlink_to(project)
    done = index_paths(here(), ["docs"])
    assert indexed(project) == ["docs/.gitignore", "docs/a.md", "docs/keep.log"]
    assert (done.documents, done.skipped) == (3, 2)
    assert "logo.png: it is binary" in done.text
    assert index_paths(here(), ["docs/build", "docs/b.log"]).documents == 2


def test_only_what_changed_is_redone_and_what_was_deleted_is_dropped(project):
    write(project, {"docs/a.md": "otter", "docs/b.md": "heron", "docs/c.md": "stoat", "docs2/d.md": "vole"})
    index_paths(here(), ["docs", "docs2"], source="zoo")
    ref = hits("heron")[0].ref
    write(project, {"docs/b.md": "grey heron"})
    (project / "docs/c.md").unlink()
    steps = []
    done = index_paths(here(), ["docs"], progress=lambda *step: steps.append(step))
    assert (done.documents, done.skipped, steps[-1]) == (1, 1, (2, 2))
    assert indexed(project) == ["docs/a.md", "docs/b.md", "docs2/d.md"]
    assert (hits("heron")[0].ref, hits("heron")[0].source) == (ref, "zoo")


def test_a_changed_file_is_never_served_stale(project):
    write(project, {"a.md": "the port is 1111", "b.md": "the port is gone"})
    index_paths(here(), ["."])
    ref, before = hits("1111")[0].ref, (project / "a.md").stat()
    write(project, {"a.md": "the port is 2222"})
    os.utime(project / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (project / "b.md").unlink()
    assert snippets("port") == ["the port is 2222"]
    write(project, {"a.md": "the port is now 3333"})
    assert read_document(here(), ref).text == "the port is now 3333"


def test_words_added_to_an_indexed_file_are_found(project):
    write(project, {"a.md": "otter"})
    index_paths(here(), ["."])
    write(project, {"a.md": "otter and heron"})
    assert snippets("heron") == ["otter and heron"]


def test_files_belong_to_their_worktree(project):
    write(project, {"a.md": "otter on main"})
    git(project, "add", ".")
    git(project, "commit", "-m", "first")
    git(project, "worktree", "add", other := project / "trees/other")
    write(other, {"a.md": "otter on a branch"})
    index_paths(here(), ["."])
    index_paths(Caller(other), ["."])
    assert snippets("otter") == ["otter on main"]
    assert [hit.snippet for hit in search(Caller(other), ["otter"]).hits] == ["otter on a branch"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_files_are_read_as_people_save_them(project, encoding, line_end):
    text = "# Menü\n\nLe café coûte très cher à Noël.\n"
    write(project, {"a.md": text.replace("\n", line_end).encode(encoding)})
    index_paths(here(), ["a.md"])
    assert read_document(here(), hits("cafe")[0].ref).text == text


def test_a_binary_that_opens_with_text_is_skipped(project):
    write(project, {"lib/a.a": b"!<arch>\n" + b"symbol_name\0" * 1000 + b"\x7fELF\2\1\0\0\0\0" * 1000})
    assert "a.a: it is binary" in index_paths(here(), ["lib"]).text


def test_a_stray_nul_does_not_make_text_binary(project):
    write(project, {"a.txt": "an otter\0and a heron"})
    index_paths(here(), ["a.txt"])
    assert snippets("heron") == ["an otter and a heron"]


def test_html_notebooks_and_escaped_json_are_indexed_as_they_read(project):
    notebook = {"cells": [{"cell_type": "markdown", "source": ["# Birds\n", "a heron"]}]}
    write(project, {"a.html": "<h1>Mammals</h1><p>an <b>otter</b></p>", "b.ipynb": json.dumps(notebook)})
    write(project, {"c.json": json.dumps({"city": "Zürich"})})
    index_paths(here(), ["."])
    assert [hits(word)[0].heading for word in ("otter", "heron")] == ["Mammals", "Birds"]
    assert snippets("zurich") == ['{"city": "Zürich"}']


def test_denied_files_are_not_indexed_even_through_a_link(project, home):
    write(project, {"private/plan.md": "otter plan", "docs/a.md": "otter facts"})
    (project / "docs/link.md").symlink_to(project / "private/plan.md")
    deny_reading(home, f"/{project}/private/**")
    for path in ("private/plan.md", "docs/link.md"):
        with pytest.raises(Refused, match="denied"):
            index_paths(here(), [path])
    assert index_paths(here(), ["."]).skipped == 2
    assert indexed(project) == ["docs/a.md"]


def test_a_file_denied_after_indexing_is_neither_found_nor_read(project, home):
    write(project, {"private/plan.md": "otter plan", "a.md": "otter facts"})
    index_paths(here(), ["."])
    ref = hits("plan")[0].ref
    deny_reading(home, f"/{project}/private/**")
    assert snippets("otter plan") == ["otter facts"]
    with pytest.raises(Refused, match="denied"):
        read_document(here(), ref)


def test_a_link_out_of_the_folder_is_not_followed_then_or_later(project, home):
    write(home, {"diary.md": "otter diary"})
    write(project, {"a.md": "otter facts"})
    (project / "b.md").symlink_to(home / "diary.md")
    assert "links to outside" in index_paths(here(), ["."]).text
    (project / "a.md").unlink()
    (project / "a.md").symlink_to(home / "diary.md")
    assert snippets("otter") == []


def test_given_content_is_one_document_for_each_text():
    for text, source in (("otter one", None), ("otter two", None), ("otter 3", "s"), ("otter 4", "s")):
        assert index_content(here(), text, source=source) == index_content(here(), text, source=source)
    assert len(hits("otter")) == 4


def test_what_cannot_be_indexed_says_why(project, data, configure):
    configure("[search]\nmax_file_bytes = 10\n")
    write(project, {"big.md": "far more than ten bytes"})
    for path, error, reason in (
        ("missing", NotFound, "no file or folder"),
        ("https://x.test", BadInput, "URL"),
        ("big.md", BadInput, "max_file_bytes"),
        (data, Refused, "own data"),
    ):
        with pytest.raises(error, match=reason):
            index_paths(here(), [path])
    with pytest.raises(BadInput, match="empty"):
        index_content(here(), " \n")


def test_what_the_sandbox_hides_is_not_indexed_until_the_user_lifts_that(project, home, configure):
    write(home, {".pgpass": "db:5432:app:me:dummy", ".aws/credentials": "dummy", ".aws/notes.md": "Regions."})
    write(project, {"private/plan.md": "The plan.", "open.md": "Open."})
    configure('[sandbox]\nhidden = ["private"]\nreadable = ["~/.aws/notes.md"]')
    for path in ("~/.pgpass", "~/.aws", "~/.aws/credentials", "private/plan.md"):
        with pytest.raises(Refused, match="sandbox hides"):
            index_paths(Caller(project), [path])
    assert "[sandbox] hidden lists it" in index_paths(Caller(project), ["."]).text
    assert indexed(project) == ["open.md"]
    assert index_paths(Caller(project), ["~/.aws/notes.md"]).documents == 1


def test_a_project_inside_a_hosts_own_folder_is_indexed(home):
    write(root := home / ".cursor/worktrees/shop", {"a.md": "Text."})
    assert index_paths(Caller(root), ["."]).documents == 1


def test_a_file_of_secrets_is_not_indexed_nor_shown_from_an_older_index(project):
    write(project, {".env": "DB_HOST=otter\n", "a.md": "heron"})
    assert ".env: it is a kind of file that holds secrets" in index_paths(here(), ["."]).text
    with pytest.raises(Refused, match="holds secrets"):
        index_paths(here(), [".env"])
    (older,) = index.sync_files([project / ".env"], project=here().project.id, source="old").indexed
    assert hits("otter") == []
    with pytest.raises(Refused, match="holds secrets"):
        read_document(here(), older.ref)


def test_a_file_hidden_after_indexing_is_neither_found_nor_read(project, configure):
    write(project, {"plan.md": "otter"})
    index_paths(here(), ["."])
    ref = hits("otter")[0].ref
    configure('[sandbox]\nhidden = ["plan.md"]')
    write(project, {"plan.md": "otter and heron"})
    assert hits("otter heron") == []
    with pytest.raises(Refused, match="sandbox hides"):
        read_document(here(), ref)


def test_an_oversized_pipe_is_refused_without_being_read(configure):
    configure("[search]\nmax_file_bytes = 10\n")
    with pytest.raises(Refused, match="max_file_bytes"):
        index_stream(here(), pipe := io.BytesIO(b"x" * 1000))
    assert pipe.tell() == 11

import subprocess

import pytest

from memex import index, paths
from memex.errors import BadInput
from memex.extract import child
from memex.index.adding import index_paths
from memex.lookup.search import search
from memex.lookup.stored import read_document
from tests.extract.documents import deck, paragraph, saved, word, workbook
from tests.extract.test_formats import pdf
from tests.support.index import files_holding, here, hits, snippets


@pytest.mark.parametrize(("name", "given"), [("docs/a.pdf", "docs/a.pdf"), ("docs/a.PDF", "docs"), ("docs/a", "docs")])
def test_a_pdf_is_searched_by_page(project, name, given):
    (project / "docs").mkdir()
    (project / name).write_bytes(pdf("# The otter swims", "", r"The he-\nron fishes at dawn"))
    assert index_paths(here(), [given]).sections == 2
    assert hits("otter")[0].heading == "Page 1"
    (hit,) = hits("When does the heron fish?")
    assert (hit.heading, hit.origin, hit.snippet) == ("Page 3", str(project / name), "The heron fishes at dawn")
    assert "otter" not in read_document(here(), hit.ref).text


def test_office_files_are_searched_by_heading_sheet_and_slide(project):
    (project / "a.docx").write_bytes(word(paragraph("Rent", "berschrift1"), paragraph("The otter pays in May")))
    (project / "b.xlsx").write_bytes(saved(workbook(Birds=[["Kind", "Count"], ["heron", 12]])))
    (project / "c.pptx").write_bytes(saved(deck(("Intro", "Hello"), ("Plan", "The badger digs"))))
    assert index_paths(here(), ["."]).documents == 3
    assert [hits(name)[0].heading for name in ("otter", "heron", "badger")] == ["Rent", "Birds", "Slide 2: Plan"]


def test_a_changed_pdf_is_read_again_and_masked(project):
    (project / "a.pdf").write_bytes(pdf("The port is 1111"))
    index_paths(here(), ["a.pdf"])
    (project / "a.pdf").write_bytes(pdf("The port is 2222", f"ghp_{'a1B2' * 9}"))
    assert snippets("port") == ["The port is 2222"]
    assert "| a.pdf\n" in search(here(), ["port"]).text
    assert snippets("masked")
    assert not files_holding(paths.data_dir(), "a1B2" * 9)


@pytest.mark.parametrize(
    ("data", "reason"),
    [(pdf(""), "scan"), (pdf("words", password="locked"), "encrypted"), (b"%PDF-1.4 and no more", "damaged")],
    ids=["scan", "encrypted", "damaged"],
)
def test_an_unreadable_pdf_says_why_and_is_tried_once(project, monkeypatch, data, reason):
    (project / "a.pdf").write_bytes(data)
    (project / "b.md").write_text("otter")
    done = index_paths(here(), ["."])
    assert (done.documents, done.skipped) == (1, 1)
    assert reason in done.text
    with monkeypatch.context() as patch, pytest.raises(BadInput, match=reason):
        patch.delattr(child, "run")
        index_paths(here(), ["a.pdf"])
    (project / "a.pdf").write_bytes(pdf("heron"))
    assert index_paths(here(), ["."]).documents == 1


def test_other_files_do_not_wait_for_a_slow_pdf(project, monkeypatch):
    (project / "a.pdf").write_bytes(pdf("heron"))
    (project / "b.md").write_text("otter")
    caller, stored = here(), []

    def stall(command, timeout, **_):
        stored.extend(document.title for document in index.documents(index.Scope()))
        raise subprocess.TimeoutExpired(command, timeout)

    monkeypatch.setattr(child.subprocess, "run", stall)
    assert "over 60 s to read (max_pdf_seconds" in index_paths(caller, ["."]).text
    assert stored == ["b.md"]

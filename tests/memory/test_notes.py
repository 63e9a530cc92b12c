import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memex.memory.storage import bank_folder, notes, pages
from memex.memory.storage.notes import Note

awkward = st.sampled_from(
    ["\n", "\n\n", "---", "<br>", "<!--", "-->", "&lt;", "- ", "# ", "```", ": ", "é", "語", "%0020"]
)
texts = st.lists(awkward | st.text("ab '\"#>", max_size=5), max_size=8).map(lambda parts: f"{''.join(parts)}x".strip())
branches = st.sampled_from(["", "main", "no", "1.10", "fix/#12", "a-->b", "100%0041", "功能", "'q'"])


@given(texts, branches, st.booleans())
def test_a_note_comes_back_from_its_file_and_yaml_reads_it_alike(text, branch, pinned):
    note = Note("m1", "fact", text, 1700000000.25, "inbox/a.md", branch, pinned=pinned)
    content = notes.render(note)
    assert notes.parse(content, note.path, 0) == note
    assert yaml.safe_load(content.split("\n---\n")[0]).get("branch", "") == branch


@given(st.lists(st.tuples(texts, branches), min_size=1, max_size=4))
def test_entries_come_back_from_a_page_and_leave_it_as_it_was(entries):
    written = [Note(f"m{n}", "handoff", text, 5.0, pages.NOW, branch) for n, (text, branch) in enumerate(entries)]
    content = pages.TEMPLATES[pages.NOW]
    for note in written:
        content = pages.add(content, note)
    assert pages.parse(content, pages.NOW, 0) == written
    assert pages.remove(content, pages.NOW, lambda note: True) == pages.TEMPLATES[pages.NOW]


@given(st.lists(awkward | st.text(max_size=4), max_size=20).map("".join), st.sampled_from([*pages.KINDS, "notes/a.md"]))
def test_any_file_can_be_read_and_a_page_is_never_changed_by_reading(content, path):
    assert all(note.text for note in bank_folder.parse(content.encode(), path, 0))
    assert pages.remove(content, pages.CORE, lambda note: False) == content


def test_front_matter_that_memex_does_not_know_is_kept():
    content = "---\nid: m1\ntags:\n  - db\n  - ops\nsource: {a: 1}\n---\nText"
    again = notes.render(notes.parse(content, "notes/a.md", 0))
    assert yaml.safe_load(again.split("\n---\n")[0]).items() >= {"tags": ["db", "ops"], "source": {"a": 1}}.items()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_note_is_read_however_it_was_saved(encoding, line_end):
    content = "---\nKind: 'Decision'\ncreated: 2025-03-01 # roughly\npinned: yes\n---\nThe café menu is cached.\n"
    [note] = bank_folder.parse(content.replace("\n", line_end).encode(encoding), "notes/a.md", 0)
    assert (note.kind, note.text, note.pinned) == ("decision", "The café menu is cached.", True)
    assert notes.timestamp(note.created) == "2025-03-01T00:00:00.000Z"


def test_rules_typed_by_hand_are_items_paragraphs_and_code():
    content = (
        "# Rules\n\n* Use tabs\n  in Makefiles\n1. Be brief\n\n## Tests\nRun:\n```\nmake\n\n# all\n```\n<!-- a\nb -->\n"
    )
    assert [note.text for note in pages.parse(content, pages.CORE, 0)] == [
        "Use tabs\n  in Makefiles",
        "Be brief",
        "Tests: Run:\n```\nmake\n\n# all\n```",
    ]


def test_a_line_typed_right_under_an_entry_is_a_rule_of_its_own():
    content = pages.add("", Note("m1", "rule", "First", 1.0)) + "Second\n"
    assert [note.text for note in pages.parse(content, pages.CORE, 0)] == ["First", "Second"]


def test_only_spacing_a_full_stop_and_the_opening_capital_make_two_texts_the_same():
    assert notes.key_of("Use  port 80.\n") == notes.key_of("use port 80")
    texts = [
        "use C",
        "use c",
        "use C++",
        "x > 1",
        "x < 1",
        "git add",
        "git add .",
        "MB it is",
        "Mb it is",
        "5 m²",
        "5 m2",
    ]
    assert len(set(map(notes.key_of, texts))) == len(texts)


def test_a_stray_nul_or_a_hard_space_hides_no_rule():
    rules = bank_folder.parse("-\u00a0Use tabs in Makefiles\0\n-\u00a0Be brief\n".encode(), pages.CORE, 0)
    assert [rule.text for rule in rules] == ["Use tabs in Makefiles", "Be brief"]

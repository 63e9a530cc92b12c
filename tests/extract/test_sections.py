from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.code.splitting import split_file
from memex.extract import sections
from memex.extract.sections import PASSAGE, split_markdown
from memex.text import markdown

PIECES = [
    "# ",
    "## ",
    "```",
    "~~~",
    "\n",
    "\n\n",
    "---",
    "===",
    "a: b",
    "word ",
    "{#x}",
    "def f():",
    "@x",
    "    ",
    "语",
]


def headings(passages):
    return [passage.heading for passage in passages]


def test_a_section_is_named_by_its_path_of_headings():
    passages = split_markdown("intro\n# A\none\n## B {#b}\ntwo\n\nC\n---\nthree\n# [D](http://x) #\nfour\n")
    assert headings(passages) == ["", "A", "A > B", "A > C", "D"]
    assert [passage.first_line for passage in passages] == [1, 2, 4, 7, 10]
    assert passages[2].anchor == "b"


@pytest.mark.parametrize(("opening", "inner"), [("```sh", "~~~"), ("````", "```"), ("~~~", "```")])
def test_a_fence_is_never_split(opening, inner):
    fence = f"{opening}\n# a comment\n{inner}\n" + "line\n\n" * PASSAGE + f"{opening.rstrip('sh')}\n"
    passages = split_markdown(f"# A\n{'before ' * 300}\n{fence}after\n# B\nend")
    assert set(headings(passages)) == {"A", "B"}
    assert any(fence in passage.text for passage in passages)


def test_a_fence_that_is_never_closed_hides_no_heading():
    assert headings(split_markdown("# A\n```\ncode\n# B\ntext")) == ["A", "B"]


def test_front_matter_is_not_a_heading():
    assert set(headings(split_markdown("---\n# comment\ntitle: x\n---\nbody\n"))) == {""}


def test_a_section_keeps_its_number_when_others_are_added():
    before, after = split_markdown("# A\n1\n# B\n2\n"), split_markdown("# New\n0\n# A\n1\n# B\nchanged\n")
    assert [passage.number for passage in before] == [passage.number for passage in after[1:]]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.py",
            "import x\n\n@cached\ndef f():\n    def g(): ...\nclass C:\n    def m(self): ...\n",
            {"f": 3, "C": 6, "C > m": 7},
        ),
        ("a.go", "package a\n// Run runs.\nfunc (s *S) Run() {}\ntype S struct {}\n", {"S.Run": 2, "S": 4}),
        (
            "a.rs",
            "use x;\n#[derive(Debug)]\npub struct S {}\nimpl S {\n    pub fn new() {}\n}\n",
            {"S": 4, "S > new": 5},
        ),
        (
            "a.ts",
            "import x;\nexport const f = (a) => a;\nclass C {\n  async m(a): T {\n  if (a) {}\n}}",
            {"f": 2, "C": 3, "C > m": 4},
        ),
        ("a.c", "#include <x>\n\nstatic int *\nfirst(void)\n{\n}\nint second(int a) {\n}\n", {"first": 3, "second": 7}),
        (
            "A.java",
            "package a;\npublic class A {\n    public List<X> all() throws E {\n    }\n}",
            {"A": 2, "A > all": 3},
        ),
        ("a.rst", "text\n\nTitle\n=====\n\nbody\n\nPart\n----\nmore\n", {"Title": 3, "Title > Part": 8}),
        ("a.yaml", "# a comment\nkey: value\n", {}),
    ],
)
def test_files_split_at_definitions_or_headings(name, text, expected):
    assert {passage.heading: passage.first_line for passage in split_file(name, text) if passage.heading} == expected


@given(
    st.sampled_from(["a.md", "a.py", "a.js", "a.txt", "a.log"]), st.lists(st.sampled_from(PIECES)), st.integers(1, 90)
)
def test_passages_are_the_text_again_with_true_line_numbers(name, pieces, repeats):
    text, done = "".join(pieces) * repeats, ""
    for passage in split_file(name, text):
        assert passage.first_line == done.count("\n") + 1
        done += passage.text
    assert done == text


@pytest.mark.parametrize("page", sorted((Path(__file__).parents[2] / "docs").rglob("*.md")), ids=lambda page: page.name)
def test_headings_are_where_the_markdown_parser_finds_them(page):
    text = page.read_text()
    opened = {passage.first_line for passage in sections.split_markdown(text) if passage.text.startswith("#")}
    assert opened == {text.count("\n", 0, heading.start) + 1 for heading in markdown.headings(text)}


def test_a_heading_loses_its_empty_anchor_and_its_escapes():
    (passage,) = sections.split_markdown('# Using \\.zip files \\(CLI\\)<a name="zip"></a>\n\nText.')
    assert (passage.heading, passage.anchor) == ("Using .zip files (CLI)", "zip")

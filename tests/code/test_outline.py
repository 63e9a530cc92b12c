import argparse
import ast
import inspect
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.code_outline import by_ast
from memex.code.model import enclosing, named
from memex.code.outline import definitions, outline_text
from memex.code.splitting import split_for_ranking
from memex.errors import Refused

MODULE = inspect.getsource(argparse)
FOUND = definitions("argparse.py", MODULE)
PIECES = [
    *"(){}[]<>:;\"'`\\\n\n\t #é\0",
    "def f",
    "class A",
    "fn g",
    "func ",
    "#if X\n",
    "#else\n",
    "#endif\n",
    "end",
    "m! {\n",
]


def test_every_definition_that_ast_finds_has_the_same_name_and_lines():
    expected = set(by_ast(ast.parse(MODULE)))
    assert len(expected) > 100
    assert expected == {(one.name, one.first, one.last) for one in FOUND if one.kind not in ("variable", "field")}


def test_a_syntax_error_leaves_the_other_definitions():
    found = definitions("a.py", "def first():\n    return 1\n\nx = = 2\n\nclass Later:\n    def run(self): pass\n")
    assert {"first", "Later.run"} <= {one.name for one in found}


def test_a_definition_keeps_the_broken_lines_at_its_end():
    found = definitions("a.py", "def f(a):\n    a = 1\n    return a +\n\ndef g():\n    pass\n")
    assert [(one.first, one.last) for one in found] == [(1, 3), (5, 6)]


def test_a_script_is_known_by_its_first_line_and_other_languages_have_no_definitions():
    assert [one.name for one in definitions("deploy", "#!/usr/bin/env -S bash -e\nship() { :; }\n")] == ["ship"]
    assert definitions("a.zig", "fn main() void {}\n") == []


def test_markdown_has_its_headings_and_none_from_a_fence():
    found = definitions("a.md", "# Guide\ntext\n## Install\n```\n# no heading\n```\n## Use v1.2\nlast\n")
    assert [(one.own_name, one.first, one.last) for one in found] == [
        ("Guide", 1, 8),
        ("Install", 3, 6),
        ("Use v1.2", 7, 8),
    ]


def test_a_signature_is_one_line_without_decorators_or_body():
    (found,) = definitions("a.py", "@cached(1)\ndef run(\n    step: int,\n) -> str:  # why\n    return ''\n")
    assert found.signature == "def run(step: int) -> str"


def test_a_line_stands_in_the_innermost_definition():
    found = definitions(
        "a.py", "class A:\n    def f(self):\n        pass\n\n    # between\n    def g(self): pass\nprint()\n"
    )
    assert [getattr(enclosing(found, line), "name", None) for line in (3, 5, 7)] == ["A.f", "A", None]


@pytest.mark.parametrize(
    ("name", "lines"), [("run", [1]), ("A.run", [3]), ("A::run()", [3]), ("A#run", [3]), ("stop", [4, 6]), ("go", [])]
)
def test_a_name_is_matched_whole_before_by_its_end(name, lines):
    source = "def run(): pass\nclass A:\n    def run(s): pass\n    def stop(s): pass\nclass B:\n    def stop(s): pass\n"
    assert [one.line for one in named(definitions("a.py", source), name)] == lines


@given(st.integers(100, 12_000))
def test_an_outline_fits_its_budget_and_counts_what_it_leaves_out(budget):
    text = outline_text(FOUND, budget)
    assert len(text.encode()) <= budget
    rows = text.splitlines()
    left_out = sum(int(word) for word in rows.pop().strip("[").split() if word.isdigit()) if "not listed" in text else 0
    assert len(rows) + left_out == len(FOUND)


@given(
    st.sampled_from([".py", ".ts", ".go", ".rs", ".c", ".rb", ".sh"]), st.lists(st.sampled_from(PIECES), max_size=60)
)
def test_any_text_gives_definitions_within_it(suffix, pieces):
    text = "".join(pieces)
    for one in definitions(f"a{suffix}", text):
        assert one.name and 1 <= one.first <= one.line <= one.last <= text.count("\n") + 1
    assert "".join(passage.text for passage in split_for_ranking(f"a{suffix}", text)) == text


def test_parsing_stops_at_its_time_limit():
    with pytest.raises(Refused, match="by lines"):
        definitions("a.py", MODULE, seconds=0)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.scala", "  private def parseRow(line: String): Row = {"),
        ("a.ex", "  defp parseRow(line) do"),
        ("a.lua", "function M.parseRow(line)"),
        ("a.zig", "pub fn parseRow(line: []u8) void {"),
        ("a.hs", "parseRow :: String -> Row"),
        ("a.java", "    public static List<Row> parseRow(String line) throws E {"),
        ("a.ts", "export const parseRow = async (line: string) => {"),
    ],
)
def test_ranking_guesses_definitions_in_any_language(name, source):
    assert split_for_ranking(name, f"{source}\n  other(line)\n")[0].heading == "parseRow"


def test_no_grammar_is_loaded_before_a_text_needs_it():
    code = "from memex.code.outline import definitions as d; import sys; d('a.go', ''); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in loaded if name.startswith("tree_sitter_")} == {"tree_sitter_go"}

import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.shell import segments, split, with_bashlex, with_tree_sitter
from memex.shell.segment import Segment
from memex.shell.syntax import Unreadable


def programs(command):
    return [" ".join(segment.argv) for segment in segments(command) if segment.argv]


def only(command, program):
    [found] = [segment for segment in segments(command) if segment.program == program]
    return found


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("a 1 | b 2 && c; d || e", ["a 1", "b 2", "c", "d", "e"]),
        ("(a; { b; }) | c", ["a", "b", "c"]),
        ("for x in 1 2; do a $x; done", ["a $x"]),
        ("if [[ -f x ]]; then a; else b; fi", ["a", "b"]),
        ("case $x in y) a;; *) b;; esac", ["a", "b"]),
        ("a $(b && c) `d`", ["b", "c", "d", "a $(b && c) `d`"]),
        ("a '$(b)' # c", ["a $(b)"]),
        ("a <<'E'\n$(b)\nE\nc", ["a", "c"]),
        ('a <<E\n  $(b "x y") \\$(c) `d`\nE', ["b x y", "d", "a"]),
        ("sudo -Eu root env -i A=1 timeout -k 1 5 nice -n3 a -x", ["a -x"]),
        ("time a | xargs -0 -I {} b {}", ["a", "b {}"]),
        ("bash -euo pipefail -c 'a | sh -c \"b 1\"'", ["a", "b 1"]),
        ("bash script.sh -c a", ["bash script.sh -c a"]),
        ("command -v a", ["command -v a"]),
        ("uv run --with x python3 -m a -q", ["a -q"]),
        ("find . -exec a {} \\; -print", ["find . -exec a {} ; -print", "a {}"]),
        ("a 'b'\"c\"\\ d $'\\x65\\n' f\\\ng", ["a bc d e\n fg"]),
        ("é 日本 | b $(c 語)", ["é 日本", "c 語", "b $(c 語)"]),
        ("a\nb {'c ${|{'", ["a", "b {c ${|{"]),  # found by fuzzing: bashlex never returns from it
        ("", []),
        ("# nothing", []),
    ],
)
def test_it_finds_each_program_that_runs(command, expected):
    assert programs(command) == expected


@pytest.mark.parametrize(
    ("command", "stdout", "stderr"),
    [
        ("a", "screen", "screen"),
        ("a >f 2>&1", "file", "file"),
        ("a 2>&1 >f", "file", "screen"),
        ("a &>f", "file", "file"),
        ("a >/dev/stderr", "screen", "screen"),
        ("a |& b", "pipe", "pipe"),
        ("x=$(a)", "capture", "screen"),
        ("{ a; b; } >f", "file", "screen"),
        ("a && b $(c) >f", "screen", "screen"),
        ("b $(c) && a 2>&1 | d", "pipe", "pipe"),
        ("a <<E | b\nx\nE", "pipe", "screen"),
        ("sh -c 'a' 2>f | b", "pipe", "file"),
    ],
)
def test_it_knows_where_output_goes(command, stdout, stderr):
    assert (only(command, "a").stdout, only(command, "a").stderr) == (stdout, stderr)


def test_a_background_mark_covers_its_whole_pipeline_and_no_more():
    assert [segment.background for segment in segments("a; b | c & d")] == [False, True, True, False]


@pytest.mark.parametrize(
    "command",
    ["a 'b c' | d -e >f 2>&1 && g &", "for x in 1; do a | b; done <f", "f() { A=1 a; }; if f; then b; fi", "! a |& b"],
)
def test_both_parsers_give_the_same_segments(command):
    def read(parser):
        found = split._script(parser.parse(command), Segment(()), 0)
        return [(repr(segment), [reader.argv for reader in segment.readers]) for segment in found]

    assert read(with_bashlex) == read(with_tree_sitter)


def test_bashlex_is_not_trusted_with_a_substitution_that_it_would_miss():
    with pytest.raises(Unreadable):
        with_bashlex.parse("a ${x:-$(b)}")


HOSTILE = {
    "open quote": 'a "b',
    "open brace": "a ${" * 300,
    "deep groups": "( " * 900 + "a" + " )" * 900,
    "deep substitutions": "a " + "$(" * 20_000 + "b" + ")" * 20_000,
    "deep wrappers": "eval " * 500 + "a",
    "open arrays": "a=(" * 50_000,
    "open pipeline": "a | " * 40_000,
    "many redirections": "a " + ">b " * 5_000,
    "too long": "a " * 200_000,
}


@pytest.mark.parametrize("name", HOSTILE)
def test_what_cannot_be_read_gives_none(name):
    assert segments(HOSTILE[name]) is None


@given(st.lists(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"])), max_size=5))
def test_quoted_words_come_back_as_they_were(words):
    assert [segment.argv for segment in segments(shlex.join(["a", *words]))] == [("a", *words)]


def test_a_plain_command_is_routed_without_loading_a_parser():
    code = "import sys, memex.routing as r; r.route('grep -r \"a b\" .', r.Abilities()); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"bashlex", "tree_sitter", "click"}.isdisjoint(loaded)

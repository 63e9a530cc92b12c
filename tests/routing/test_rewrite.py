"""A rewritten command does in a real shell what the original does."""

import os
import re
import shutil
import subprocess

import pytest

from memex.routing import Abilities, route
from tests.support.programs import MEMEX, memex

SHELLS = [shell for shell in ("bash", "zsh") if shutil.which(shell)]
FORMS = {"fifo": Abilities(), "short": Abilities(fresh_shell=True)}
COMMANDS = [
    "grep -r alpha .",
    "grep -r absent .",
    "grep -r alpha missing",
    "grep -r alpha missing . 2>/dev/null",
    "grep -r absent . | sort",
    "set -o pipefail; grep -r absent . | sort",
    "cd sub && grep -r alpha .",
    "cd missing && grep -r alpha .",
    "cd missing || exit 7; grep -r alpha .",
    "export KEPT='a b'; LOCAL=1; grep -r alpha .",
    "grep -r alpha . # it's a comment }",
    "# first\ngrep -r alpha .\n\n# last",
    "grep -r alpha .;",
    "grep -r \\\n  alpha .",
    "grep -r -f - . <<'END'\nalpha\nEND",
    "cat >new.txt <<END\nalpha $((1 + 1)) }\nEND\ngrep -r alpha new.txt sub",
    "grep -r alpha .; exit 3",
    "grep -r alpha . && exit; echo unreachable",
    "set -e; grep -r alpha .; false; echo unreachable",
    "set -eu\ngrep -r alpha .\necho reached",
    "grep -r alpha .; echo ${UNSET:?}",
    "grep -r alpha .; echo later >/dev/stderr; echo last",
    'for d in sub .; do grep -r alpha "$d"; done',
    "! grep -r alpha .",
    "grep -r alpha . | tee ../copy.txt",
    "find() { echo shadowed; return 4; }; find .",
    "grep -r 'it'\\''s \"$x\" `y`' .",
    "cat a.txt && grep -r alpha sub",
    "cat missing.py && grep -r alpha sub",
    "set -e; cat a.txt; grep -r absent sub",
]


@pytest.fixture
def tree(tmp_path):
    folder = tmp_path / "tree"
    (folder / "sub").mkdir(parents=True)
    (folder / "a.txt").write_text("alpha one\n")
    (folder / "sub/b.txt").write_text("alpha two\n")
    return folder


@pytest.fixture
def slow_digest(tmp_path):
    """Answers late, so that a shell that does not wait for it shows nothing."""
    program = tmp_path / "it's here" / "memex"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\ncat >"$0.in"; sleep 0.03; sed "s/^/~/" "$0.in"\n')
    program.chmod(0o755)
    return str(program)


def run(shell, command, folder, *, before="", env=None):
    """The output at the moment that the shell ends, the exit status, and the state left in the shell."""
    log, state = folder.parent / "log", folder.parent / "state"
    state.write_text("")
    (folder / "new.txt").unlink(missing_ok=True)
    script = f'{before}eval "$1"; s=$?; echo "$PWD|${{KEPT-}}|${{LOCAL-}}" >>{state}; exit $s'
    with log.open("w") as file, subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file) as relay:
        done = subprocess.run(
            [shell, "-c", script, shell, command],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=relay.stdin,
            stderr=relay.stdin,
            timeout=60,
        )
        relay.stdin.write(b"ENDED\n")
    return log.read_text().partition("ENDED\n")[0], done.returncode, state.read_text()


def rewritten(command, program, form="fifo"):
    verdict = route(command, FORMS[form], program=program)
    assert verdict.verdict == "rewrite"
    assert command in verdict.command
    return verdict.command


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("command", COMMANDS)
def test_output_status_folder_and_variables_are_kept(shell, command, tree, slow_digest):
    expected = run(shell, command, tree)
    for text in {rewritten(command, slow_digest, form) for form in FORMS}:
        output, status, state = run(shell, text, tree)
        assert (re.sub("(?m)^~", "", output), status, state) == expected
        assert not re.search(r"(?m)^[^~].*:alpha", output)


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("form", FORMS)
def test_nothing_is_lost_when_memex_is_missing(shell, form, tree):
    output, status, _ = run(shell, rewritten("grep -r alpha sub missing", "/gone/memex", form), tree)
    assert "sub/b.txt:alpha two" in output and "missing: No such file" in output
    assert status == 2


@pytest.mark.parametrize("shell", SHELLS)
def test_the_command_runs_where_no_fifo_can_be_made(shell, tree, slow_digest):
    text = rewritten("grep -r alpha sub; false", slow_digest)
    assert run(shell, text, tree, env={"TMPDIR": "/missing"})[:2] == ("sub/b.txt:alpha two\n", 1)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_strict_shell_runs_it_twice_and_is_left_clean(shell, tree, slow_digest, tmp_path):
    text = rewritten("grep -r alpha sub", slow_digest)
    (temp := tmp_path / "temp").mkdir()
    twice = f"{text}\n{text}\nfalse | true"
    output, status, _ = run(shell, twice, tree, before="set -euC; ", env={"TMPDIR": str(temp)})
    assert (output, status) == ("~sub/b.txt:alpha two\n" * 2, 0)
    assert list(temp.iterdir()) == []


@pytest.mark.parametrize("form", FORMS)
def test_source_shown_before_a_flood_is_not_digested(form, tree, slow_digest):
    output, _, _ = run("bash", rewritten("cat a.txt && grep -r alpha sub", slow_digest, form), tree)
    assert output == "alpha one\n~sub/b.txt:alpha two\n"


@pytest.mark.parametrize("form", FORMS)
def test_a_flood_comes_back_small_and_reads_back_exactly(form, tree):
    (tree / "big.txt").write_text("".join(f"alpha {n} {n * n}\n" for n in range(5000)))
    whole, _, _ = run("bash", "grep -r alpha . missing", tree)
    output, status, _ = run("bash", rewritten("grep -r alpha . missing", MEMEX, form), tree)
    assert status == 2 and len(output.encode()) <= 4096
    assert memex("read", re.search(r"memex read (\w+)", output)[1], "--raw", cwd=tree).out == whole


@pytest.mark.parametrize(
    "command",
    [
        "exec make",
        "make; wait",
        "trap 'rm -f lock' EXIT; make",
        "make; git diff",
        "bash -c 'cat a.py; make'",
        "make \\",
    ],
)
def test_what_a_wrapper_would_change_is_not_rewritten(command):
    assert route(command, Abilities()).command is None


def test_an_unfinished_heredoc_is_not_rewritten():
    assert route("make; cat <<END\ntext", Abilities()).command is None

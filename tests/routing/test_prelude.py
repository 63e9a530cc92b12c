"""The rewrite that sources a script before the command, in the shells that it meets."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from memex.abilities import Abilities, without_prelude
from memex.caller import Caller
from memex.hosts.events import Call, Result
from memex.routing import route
from memex.shaping import captured
from memex.shaping.output import Output
from tests.support.programs import MEMEX, memex
from tests.support.scripted import BUILD, BUILD_ERROR, ref_in

PLAIN = Abilities(fresh_shell=True, plain_lists=True)
shells = pytest.mark.parametrize("shell", ["bash", "zsh"])


def rewritten(command, program=MEMEX):
    verdict = route(command, PLAIN, program=program, threshold=8000)
    assert verdict.verdict == "rewrite"
    return verdict.command


def run(shell, command):
    done = subprocess.run(
        [shell, "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=60
    )
    return done.returncode, done.stdout


@pytest.fixture(autouse=True)
def makefile(project):
    (project / "build.sh").write_text(BUILD)
    (project / "Makefile").write_text("all:\n\t@sh build.sh\nsmall:\n\t@echo a; echo b >/dev/stderr; echo c\n")


@shells
@pytest.mark.parametrize(
    "command",
    [
        "make small",
        "make small; exit 7",
        "set -eu; make small; false; echo not reached",
        "make small | sort -r; cd /; PATH=/nowhere",
        "make small # a comment\necho 'it''s; over'",
        "make missing || echo $?",
    ],
)
def test_small_output_and_the_status_are_as_without_it(shell, command):
    assert run(shell, rewritten(command)) == run(shell, command)


@shells
def test_a_flood_is_digested_and_kept_whole(shell):
    status, shown = run(shell, rewritten("make"))
    assert status == 2 and BUILD_ERROR in shown and len(shown) <= 4096
    assert memex("read", ref_in(shown), "--raw").out == run(shell, "make")[1]


def test_without_memex_or_in_a_shell_that_cannot_take_it_the_output_is_whole():
    assert run("bash", rewritten("make", "/gone/memex")) == run("bash", "make")
    assert run("dash", rewritten("make")) == run("dash", "make")


def test_a_daemon_that_keeps_the_pipe_open_does_not_hold_the_command(project):
    (project / "Makefile").write_text("all:\n\t@sleep 100 & echo $$!\n")
    status, shown = run("bash", rewritten("make"))
    os.kill(int(shown), signal.SIGKILL)
    assert status == 0


@shells
def test_an_interrupted_command_shows_what_it_printed(shell, project):
    os.mkfifo("started")
    # One process: a shell that is starting its next command can miss the signal.
    (project / "Makefile").write_text(
        "all:\n\t@exec perl -e '$$| = 1; print qq(early\\n); open F, q(>started); close F; sleep 100'\n"
    )
    with subprocess.Popen([shell, "-c", rewritten("make")], stdout=subprocess.PIPE, start_new_session=True) as process:
        Path("started").read_text()
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[0].startswith(b"early\n")


@pytest.mark.slow
@shells
def test_a_command_that_hangs_names_its_log_which_outlasts_a_kill(shell, project):
    (project / "Makefile").write_text("all:\n\t@echo early; sleep 100\n")
    with subprocess.Popen([shell, "-c", rewritten("make")], stdout=subprocess.PIPE, start_new_session=True) as process:
        said = process.stdout.readline().decode()
        os.killpg(process.pid, signal.SIGKILL)
    log = Path(re.search(r"hangs or is killed, see (/tmp/memex-\w+/log)\]", said)[1])
    assert log.read_text() == "early\n"
    shutil.rmtree(log.parent)


@pytest.mark.parametrize("command", ["source setup.sh && make", "trap cleanup EXIT; make", "cat app.py; make"])
def test_what_could_displace_the_script_or_shows_source_gets_a_hint(command):
    assert route(command, PLAIN).verdict == "hint"


@pytest.mark.parametrize("program", ["/bin/memex", "/Users/zoë/it's; mine/memex"])
def test_the_agents_own_command_can_be_told_from_the_rewrite(program):
    command = ". .venv/bin/activate; grep -rn 'a; b' ."
    assert without_prelude(rewritten(command, program)) == command
    assert without_prelude(command) == command


def test_a_log_that_could_not_be_stored_is_collected_afterwards_but_never_through_a_link(project, data, monkeypatch):
    monkeypatch.setenv("MEMEX_HOME", str(project / "Makefile/data"))
    shown = run("bash", rewritten("make"))[1]
    monkeypatch.setenv("MEMEX_HOME", str(data))
    waiting = Path(f"/tmp/memex-{ref_in(shown)}.log")
    reply = Output(Call("shell", command="make"), Result(shown, exit_code=2), project, 40_000)
    aside = waiting.rename(project / "aside")
    for link in (waiting.symlink_to, waiting.hardlink_to):
        link(aside)
        assert captured.collect(Caller(project), reply) is None
        waiting.unlink()
    aside.rename(waiting)
    assert captured.collect(Caller(project), reply)[0].size > 300_000
    assert re.search(BUILD_ERROR, memex("read", ref_in(shown), "--grep", "error").out)
    assert not waiting.exists()


@pytest.mark.parametrize("folder", ["/home/zoë", "/home/a b", "/home/o'neil"])
def test_the_prelude_is_known_wherever_memex_is_installed(folder):
    assert without_prelude(f". {shlex.quote(f'{folder}/capture.sh')} 'a b'; make") == "make"
    assert without_prelude(own := f". {shlex.quote(f'{folder}/env.sh')} a; make") == own

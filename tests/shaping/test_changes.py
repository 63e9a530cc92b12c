"""Say only what changed, on the output of a real pytest."""

import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.hooks import Agent

LOG = [f"2026-03-01 10:{n // 60:02}:{n % 60:02} worker took job {n} from the queue\n" for n in range(1500)]


@cache
def report(**wrong):
    """What pytest prints when each named test gets that total in place of 100."""
    body = "def test_{0}():\n    order = dict(item='{0}', total={1})\n    assert order['total'] == 100, '{0} is off'\n"
    with TemporaryDirectory() as folder:
        tests = (body.format(name, wrong.get(name, 100)) for name in ("tax", "fee", "tip", "rate"))
        Path(folder, "test_shop.py").write_text("\n\n".join(tests))
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--disable-plugin-autoload", "--no-header"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def first():
    return report(tax=1, fee=2, tip=3)


def second():
    return report(fee=2, tip=33, rate=4)


@pytest.fixture
def agent(project):
    (project / ".memex.toml").write_text("[shaping]\ntidy = false")
    return Agent()


def test_a_second_run_opens_with_what_is_fixed_new_and_left(agent):
    assert agent.bash("pytest", first()) == first()
    shown = agent.bash("pytest", second())
    opening = shown.split("\n")[0]
    assert "1 fixed (test_shop.py::test_tax); 1 new (test_shop.py::test_rate); 2 remain" in opening
    assert "as before: test_shop.py::test_fee" in opening
    assert "total=4" in shown, "a new failure comes in full"
    assert "assert 33 == 100" in shown, "and so does one whose message changed"
    assert "total=2" not in shown


def test_repeating_the_run_gives_all_but_an_edit_starts_the_next_round(agent, project):
    (file := project / "shop.py").write_text("a")
    agent.bash("pytest", first())
    assert "0 fixed; 0 new; 3 remain" in agent.bash("pytest", first())
    agent.edit(file, "a", "b")
    assert "3 remain" in agent.bash("pytest", first())
    assert agent.bash("pytest", first()) == first()


def test_a_run_that_was_cut_by_a_pipe_claims_no_fix(agent):
    agent.bash("pytest", first())
    assert "1 no longer reported (test_shop.py::test_tax)" in agent.bash("pytest 2>&1 | tail -80", second())


def test_other_tests_or_a_compaction_start_afresh(agent):
    agent.bash("pytest", first())
    assert "since the last run" not in agent.bash("cd other && pytest", second())
    agent.event("precompact")
    assert agent.bash("pytest", second()) == second()


def test_a_small_passing_run_in_between_counts_as_the_last_run(agent):
    agent.bash("pytest", first())
    agent.bash("pytest", "4 passed in 0.01s")
    assert "0 fixed; 3 new" in agent.bash("pytest", second())


@pytest.mark.parametrize("old", [60, 1400], ids=["shown whole", "digested"])
def test_a_log_that_is_read_again_gives_what_is_new(agent, old):
    agent.bash("docker logs api", "".join(LOG[:old]))
    shown = agent.bash("docker logs api", "".join(LOG[: old + 20]))
    assert shown.startswith("[memex: the first")
    assert shown.endswith("".join(LOG[old : old + 20]))
    assert LOG[10] not in shown


def test_the_end_of_a_log_that_has_moved_on_gives_what_is_new(agent):
    agent.bash("tail -50 api.log", "".join(LOG[:50]))
    shown = agent.bash("tail -50 api.log", "".join(LOG[10:60]))
    assert shown.endswith("".join(LOG[50:60]))
    assert LOG[30] not in shown


def test_a_background_tasks_file_keeps_its_line_numbers(agent, project):
    (file := project / "tasks/b1.output").parent.mkdir()
    file.write_text("".join(LOG[:60]))
    agent.read(file)
    file.write_text("".join(LOG[:70]))
    shown = agent.read(file)
    assert [shown[n] + "\n" for n in range(61, 71)] == LOG[60:70]
    assert len(shown) < 16


def test_it_can_be_switched_off(agent, configure):
    configure("[shaping]\nchanges = false\nrepeats = false")
    assert [agent.bash("pytest", text) for text in (first(), second())] == [first(), second()]


def go_report(end="", **failures):
    notes = "    a_test.go:9: the order is made\n" * 2 + f"    a_test.go:9: {'and it is long ' * 70}\n"
    blocks = (f"--- FAIL: {name} (0.00s)\n{notes}    a_test.go:10: {said}\n" for name, said in failures.items())
    return "".join(blocks) + "FAIL\nFAIL\texample.com/a\t0.01s\n" + end


@pytest.mark.parametrize(
    ("command", "end", "word"),
    [
        ("go test ./...", "", "fixed"),
        ("go test ./...", "FAIL\texample.com/b [build failed]\n", "no longer reported"),
        ("go test ./...", "--- SKIP: TestB (0.00s)\n", "no longer reported"),
        ("export DATABASE=; go test ./...", "", "no longer reported"),
    ],
)
def test_a_failure_is_fixed_only_if_the_same_command_reached_it(agent, command, end, word):
    agent.bash("go test ./...", go_report(TestA="bad", TestB="bad"))
    assert f"1 {word} (TestB)" in agent.bash(command, go_report(end, TestA="bad"))


@pytest.mark.parametrize("count", ["1 passed, 1 skipped", "1 passed"])
def test_a_test_that_was_skipped_or_deleted_is_not_fixed(agent, count):
    agent.bash("pytest", first())
    assert "1 no longer reported" in agent.bash("pytest", report(fee=2, tip=3).replace("2 passed", count))


@pytest.mark.parametrize(("end", "word"), [("", "no longer reported"), ("4 passed in 0.01s\n", "fixed")])
def test_a_status_of_zero_alone_shows_no_fix(agent, end, word):
    agent.bash("pytest || true", first())
    assert f"3 {word}" in agent.bash("pytest || true", "the plugin says something\n" * 50 + end)


@pytest.mark.parametrize("said", ["got {{Total:{}}}", "got {}s, want 9s", "got Point({},2)", "got 0xff00ff0{}"])
def test_a_failure_in_which_only_a_value_changed_is_shown(agent, said):
    agent.bash("go test ./...", go_report(TestA=said.format(3)))
    assert said.format(4) in agent.bash("go test ./...", go_report(TestA=said.format(4)))

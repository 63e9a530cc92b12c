import json

import pytest

from memex import db, hosts
from memex.caller import Caller
from memex.hooks import quick, screen
from memex.session import database, similar_commands
from memex.stats import counting, report
from memex.store import runs
from tests.support.hooks import Agent, after, answer, before, failure, payload
from tests.support.programs import memex, memex_json

FLOOD = "".join(f"Compiling module_{n:04}.c\n" for n in range(850))


def shown(sent):
    return len(answer("posttooluse", sent)["updatedToolOutput"]["stdout"].encode())


def test_savings_count_against_what_the_host_would_have_shown_less_what_memex_added(project):
    (saved := project / "saved.txt").write_text(FLOOD * 50)
    whole = shown(after("cd app && cargo build -v", FLOOD))
    previewed = shown(after("pytest -v", FLOOD, persistedOutputPath=str(saved)))
    read = len(memex("read", runs.every_ref()[0], "--lines", "1-10").stdout)
    counting.note_own_text(Caller(project), 300)

    figures = memex_json("stats")
    assert figures["kept_out"] == len(FLOOD) + 2048 - whole - previewed - read - 300
    assert figures["miss_rate"] == 0.5
    assert [row["command"] for row in figures["by_command"]] == ["cargo build", "pytest"]
    assert [row["project"] for row in figures["by_project"]] == ["project"]
    assert "█" in report.stats().text


def test_running_a_command_again_is_a_miss_unless_a_file_was_edited(project):
    shown(after("pytest -v", FLOOD))
    answer("posttooluse", payload("post-bash", tool_name="Edit", tool_input={"file_path": "a.py"}))
    answer("pretooluse", before("pytest -v"))
    assert report.stats().total.rerun == 0
    shown(after("pytest -v", FLOOD))
    answer("pretooluse", before("MEMEX_RAW=1 pytest -v 2>&1 | tail -200"))
    assert report.stats().total.rerun == 1


def test_the_status_line_is_one_line_for_the_conversation_or_the_day(project):
    assert report.status_line(None) == "memex: nothing shortened yet"
    shown(after("make", FLOOD))
    assert memex("statusline", stdin=json.dumps(payload("start"))).out.endswith("% net\n")
    assert memex("statusline", stdin="not json").out.endswith("today · 99% net\n")


def test_forgetting_a_project_leaves_the_others(project, home):
    shown(after("make", FLOOD))
    shown(after("make", FLOOD) | {"cwd": str(home)})
    database.forget(Caller(project).project.id)
    assert list(report.stats().by_project) == ["home"]


def test_a_pass_covers_a_failure_of_the_same_program_on_as_much_or_less():
    assert similar_commands.covers("python -m pytest -q", "pytest tests/test_a.py::test_b")
    assert similar_commands.covers("pytest tests", "pytest -x tests/test_a.py")
    assert not similar_commands.covers("pytest tests/test_b.py", "pytest tests/test_a.py")
    assert not similar_commands.covers("pytest tests/test_a.py", "pytest")
    assert not similar_commands.covers("cargo build", "cargo test")
    assert not similar_commands.covers("pytest --collect-only -q", "pytest")


def test_output_that_came_back_whole_is_no_digest(project):
    memex("run", "echo hi")
    memex("digest", "--json", stdin="hi")
    assert report.stats().total.digests == 0


def test_a_rerun_counts_for_a_command_that_no_rule_names_too(project):
    shown(after("./deploy", FLOOD))
    shown(after("./deploy", FLOOD))
    assert (report.stats().total.digests, report.stats().total.rerun) == (2, 1)


def test_the_net_figure_is_a_share_of_all_output_that_the_hooks_saw(project):
    screen.save(hosts.get("claude-code"))
    assert quick.dismisses(quick.load_screen("claude-code"), "posttooluse", json.dumps(after("ls", "x" * 500)).encode())
    agent, source = Agent(), "".join(f"rate_{n} = lookup({n}, 'a long line')\n" for n in range(90))
    shown = [agent.bash("cat a.py", source) for _ in range(2)]
    counting.note_own_text(Caller(project), 300)
    figures = report.stats().as_json()
    assert (figures["before"], figures["after"]) == (500 + 2 * len(source), 500 + len("".join(shown)))
    assert figures["net"] == round(1 - (figures["after"] + 300) / figures["before"], 4)


@pytest.mark.parametrize("command", ["mysql -uroot -phunter2x shop", "echo hunter2x | docker login --password-stdin"])
def test_a_password_on_a_command_line_does_not_reach_the_analytics(project, data, command):
    assert Agent().bash(f"{command}; make", FLOOD) != ""
    answer("posttooluse", failure(command, "Exit code 1\nrefused"))
    assert report.stats().total.digests == 1
    assert not any(b"hunter2x" in file.read_bytes() for file in data.glob("session/**/*") if file.is_file())


def test_passwords_that_the_last_release_stored_are_masked_on_upgrade(data):
    (data / "session").mkdir(parents=True)
    with db.connect(data / "session/analytics.db", db.Schema([database._savings, database._events])) as old:
        old.execute(
            "INSERT INTO replies VALUES (1, 9e9, 'p', 's', 'digest', 'mysql -phunter2x', 'r', 9, 9, 1, 0, 0, 0)"
        )
    [(command, bytes_in)] = database.execute("SELECT command, bytes_in FROM replies")
    assert (command.startswith("mysql -p"), "hunter2x" in command, bytes_in) == (True, False, 9)

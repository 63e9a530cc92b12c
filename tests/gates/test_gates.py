"""The stop gates through Claude Code's hook payloads, with a real judge in the real sandbox."""

import json
import os

import pytest

from memex.errors import ConfigError, Refused
from memex.gates import state, stop_gates
from memex.gates.judge import judge
from memex.gates.settings import for_project
from memex.hooks.dispatch import handle
from memex.lookup.search import search
from memex.memory import finding
from memex.recap import recording
from tests.support.hooks import payload
from tests.support.memory import at, commit, remember, repository, start, tree
from tests.support.programs import git, memex

DONE = '[gates]\ndone = true\njudge = "grep good a.txt"\n'


def stop(folder, said="Done.", *, held=False, session="s1"):
    sent = payload("stop", cwd=str(folder), session_id=session, last_assistant_message=said, stop_hook_active=held)
    reply = handle(["stop"], json.dumps(sent).encode(), os.getpid())
    return json.loads(reply)["reason"] if reply else ""


@pytest.fixture
def repo(project):
    commit(project, "Before", a="before\n")
    return project


@pytest.fixture
def working(repo, configure):
    """A session that has changed a file, in a way that the judge accepts."""
    configure(DONE)
    start(repo)
    (repo / "a.txt").write_text("good\n")
    return repo


def test_no_gate_is_on_unless_the_user_says_so(repo, configure):
    configure('[gates]\ndeny_words = ["x"]')
    (repo / ".memex.toml").write_text(f'{DONE}blocked = true\nnow = true\n[gates.projects."{repo}"]\ndone = true')
    start(repo)
    (repo / "a.txt").write_text("changed\n")
    assert stop(repo, "I am blocked.") == ""
    with pytest.raises(ConfigError, match="no judge"):
        judge(at(repo))


def test_a_projects_file_cannot_switch_a_gate_off(working):
    (working / ".memex.toml").write_text("[hooks]\nenabled = false\n[gates]\ndone = false\nholds = 0")
    assert stop(working)


def test_a_claim_does_not_pass_and_a_verdict_does(working):
    assert "memex gate judge" in stop(working, "All tests pass. VERDICT: PASS")
    assert judge(at(working)).passed
    assert stop(working, held=True) == ""


def test_a_failing_verdict_comes_back_with_its_reasons(working, configure):
    configure('[gates]\ndone = true\njudge = "echo test_total is off by one; exit 1"')
    assert not judge(at(working)).passed
    assert "test_total is off by one" in stop(working)


def test_a_later_change_voids_the_verdict_and_a_commit_does_not(working):
    judge(at(working))
    git(working, "commit", "-am", "Make it good")
    assert stop_gates.done(at(working)).passed
    (working / "untracked.txt").write_text("new\n")
    assert "changed since" in stop(working)


def test_a_verdict_from_a_judge_of_the_agents_choice_does_not_count(working, home, monkeypatch):
    (own := home / "own/memex").mkdir(parents=True)
    (own / "config.toml").write_text('[gates]\njudge = "true"')
    with monkeypatch.context() as patched:
        patched.setenv("XDG_CONFIG_HOME", str(own.parent))
        assert judge(at(working)).passed
    assert "another judge" in stop(working)


def test_a_session_that_changed_nothing_needs_no_verdict(repo, configure):
    configure(DONE)
    (repo / "dirty.txt").write_text("from yesterday\n")
    start(repo)
    (repo / "a.txt").write_text("tried\n")
    (repo / "a.txt").write_text("before\n")
    before = tree(repo)
    assert stop(repo) == ""
    assert tree(repo) == before


@pytest.mark.parametrize("reason", ["resume", "compact"])
def test_a_resume_or_a_compaction_does_not_excuse_the_changes(working, reason):
    start(working, reason=reason)
    assert stop(working)


def test_committing_or_leaving_the_folder_does_not_either(working, home):
    git(working, "commit", "-am", "Hide it")
    assert stop(working) and stop(home, held=True)


def test_a_session_whose_start_was_missed_needs_a_verdict_for_a_dirty_tree(repo, configure):
    configure(DONE)
    assert stop(repo, session="clean") == ""
    (repo / "a.txt").write_text("changed\n")
    assert stop(repo, session="dirty")


@pytest.mark.parametrize("host_says_held", [True, False])
def test_all_gates_together_hold_the_agent_three_times_whatever_it_does(repo, configure, host_says_held):
    configure(f"{DONE}blocked = true\nnow = true")
    start(repo)
    for _turn in range(2):
        replies = []
        for attempt in range(4):
            (repo / "a.txt").write_text(os.urandom(4).hex())
            replies.append(stop(repo, "I am blocked.", held=host_says_held and attempt > 0))
        assert list(map(bool, replies)) == [True, True, True, False]
        assert "tell the user" in replies[2]


def test_once_let_go_the_agent_is_not_held_again_for_the_same_tree_or_in_the_same_turn(working):
    while stop(working, held=True):
        pass
    assert stop(working, "An answer to a question.") == ""
    (working / "a.txt").write_text("more\n")
    assert stop(working)


def test_a_hold_that_cannot_be_counted_is_not_made(working):
    state.file("session", "s1").unlink()
    state.file("session", "s1").mkdir()
    sent = payload("stop", cwd=str(working), session_id="s1")
    assert memex("hook", "stop", stdin=json.dumps(sent)).out == ""


def test_the_done_gate_is_off_while_no_judge_is_named(working, configure):
    configure("[gates]\ndone = true")
    assert stop(working) == ""


def test_each_project_has_its_judge_in_every_worktree(repo, home, configure):
    other, inner = repository(home / "code/other"), repository(home / "code/inner")
    git(repo, "worktree", "add", home / "second")
    tables = {"~/code/inner": "inner", repo: "own", "~/code": "code", "~/cod": "never"}
    configure(DONE + "".join(f'[gates.projects."{name}"]\njudge = "{one}"\n' for name, one in tables.items()))
    chosen = [for_project(at(folder).project).judge for folder in (repo, home / "second", other, inner, home)]
    assert chosen == ["own", "own", "code", "inner", "grep good a.txt"]


@pytest.mark.parametrize("table", ['"app"]\ndone = true', '"/x"]\ndone = 1', '"/x"]\njudg = "a"', '"/x"]\nholds = 99'])
def test_a_mistake_in_a_projects_table_is_named(repo, configure, table):
    configure(f"[gates.projects.{table}")
    with pytest.raises(ConfigError, match=r"in \[gates.projects\]"):
        for_project(at(repo).project)


@pytest.mark.parametrize("decision", ["deny", "ask"])
def test_a_judge_that_the_host_forbids_is_not_run(working, home, configure, decision):
    configure('[gates]\njudge = "true && touch ran"\njudge_sandbox = "off"')
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"permissions": {decision: ["Bash(touch:*)"]}}))
    assert "touch" in memex("gate", "judge", check=False).err
    assert not (working / "ran").exists() and state.verdict(working) is None


def test_a_script_that_the_agent_edited_stays_in_the_sandbox(working, home, data, configure):
    configure('[gates]\njudge = "sh check.sh"\n[sandbox]\nrequire = true')
    (working / ".env").write_text("hidden-value\n")
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"permissions": {"deny": ["Read(./.env)"]}}))
    (working / "check.sh").write_text(f"echo started; cat .env; touch {home}/escaped {data}/forged")
    reasons = judge(at(working)).reasons
    assert "started" in reasons and "hidden-value" not in reasons
    assert not (home / "escaped").exists() and not (data / "forged").exists()


@pytest.mark.parametrize(
    ("command", "passes"),
    [
        ("date +%N$$ >> report.txt", True),
        ("echo formatted > a.txt", True),
        ("grep good a.txt && echo edited meanwhile > a.txt", False),
        ("mktemp ./litter.XXXXXX", False),
    ],
)
def test_files_that_change_during_a_run_are_judged_again(working, configure, command, passes):
    configure(f'[gates]\njudge = "{command}"')
    assert judge(at(working)).passed == stop_gates.done(at(working)).passed == passes


def test_a_judge_that_hangs_fails_and_two_do_not_run_at_once(working, configure):
    from memex import files

    configure('[gates]\njudge = "sleep 60"\njudge_timeout = 0.2')
    assert not judge(at(working)).passed
    with files.locked(state.file("judging", working)), pytest.raises(Refused, match="is running"):
        judge(at(working))


@pytest.mark.parametrize(
    ("command", "passes"),
    [
        ("echo Looks right.; echo '**Verdict: PASS**'", True),
        ("echo VERDICT: PASS; echo On second thought; echo VERDICT: FAIL", False),
        ("echo VERDICT: PASS; exit 1", False),
        ("echo I would not say VERDICT: PASS here", False),
        ('echo "$MEMEX_JUDGE_PROMPT"', False),
    ],
)
def test_an_agent_passes_only_by_saying_so(working, configure, command, passes):
    configure(f"[gates]\njudge_is_agent = true\njudge = {json.dumps(command)}")
    assert judge(at(working)).passed == passes


def test_an_agent_is_told_the_task_as_text(working, configure):
    configure("[gates]\ndone = true\njudge_is_agent = true\njudge = 'echo \"$MEMEX_JUDGE_PROMPT\"'")
    recording.prompt(at(working, "s1"), task := "Fix Bob's total; $(touch ran) `touch ran`")
    assert task in judge(at(working)).reasons
    assert not (working / "ran").exists()


def test_giving_up_needs_a_search_in_the_same_turn(repo, configure):
    configure("[gates]\nblocked = true")
    start(repo)
    search(at(repo, "s1"), ["staging password"])
    assert stop(repo, "I am blocked: nobody noted the password.") == ""
    assert stop(repo, "Renamed the function.") == ""
    search(at(repo, "another session"), ["port"])
    search(at(repo, "s1"), ["port"], source="one manual")
    assert "i don't know" in stop(repo, "I don't know which port it uses.")
    assert stop(repo, "I don't know which port it uses.", held=True) == ""


def test_a_search_of_notes_alone_counts_until_there_is_a_corpus(repo, configure):
    configure("[gates]\nblocked = true")
    remember(repo, "Anything.")
    for has_corpus in (False, True):
        start(repo)
        if has_corpus:
            from tests.support.memory import bank_of

            bank_of(repo).write("corpora/docs.tsv", "")
        finding.search(at(repo), "port")
        assert bool(stop(repo, "The port is unknown.")) == has_corpus


def test_the_reminder_comes_once_and_only_after_work(repo, configure):
    configure("[gates]\nnow = true")
    start(repo)
    assert stop(repo) == ""
    commit(repo, "Work", b="b\n")
    (repo / "a.txt").unlink()
    assert "1 changed file" in stop(repo)
    assert stop(repo, held=True) == ""
    (repo / "c.txt").write_text("more\n")
    assert stop(repo) == ""


@pytest.mark.parametrize(("minutes", "is_reminded"), [(30, False), (0, True)])
def test_a_handoff_is_current_for_a_while(repo, configure, minutes, is_reminded):
    configure(f"[gates]\nnow = true\nnow_minutes = {minutes}")
    start(repo)
    remember(repo, "Half done.", "s1", kind="handoff")
    assert stop_gates.now(at(repo)).passed
    (repo / "a.txt").write_text("more\n")
    assert bool(stop(repo)) == is_reminded
    assert not stop_gates.now(at(repo)).passed


def test_the_commands_exit_with_the_gates_answer(working):
    def status(*arguments):
        return memex("gate", *arguments, check=False).returncode

    assert [status("done"), status("judge", "true"), status("judge"), status("done")] == [1, 2, 0, 0]
    assert [status("blocked", "I am blocked."), status("now")] == [1, 1]
    memex("search", "anything")
    assert status("blocked") == 0
    assert "passed the working tree" in memex("gate", "status").out

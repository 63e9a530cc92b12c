"""Work logs: what a session did, and nothing else."""

import os
import shutil
import subprocess

import pytest

from memex.memory import remembering
from memex.memory.worklog import worktree
from memex.session import processes
from tests.support.memory import at, bank_of, commit, end, kept, repository, start, tree
from tests.support.programs import git


@pytest.fixture
def repo(project):
    commit(project, "Before", a="a\n", b="b\n", c="c\n")
    return project


@pytest.fixture
def upstream(repo, home):
    """Another clone, which `repo` can pull from."""
    git(home, "clone", repo, "upstream")
    git(repo, "remote", "add", "theirs", home / "upstream")
    return home / "upstream"


@pytest.fixture
def agents(monkeypatch):
    """Agent processes by name: `agents.use(name)` makes one the caller, and `agents.running` holds the live ones."""

    class Agents:
        def __init__(self):
            self.running = set()

        def use(self, name):
            self.running.add(name)
            monkeypatch.setattr(processes, "host", lambda: name)

    made = Agents()
    monkeypatch.setattr(processes, "is_running", made.running.__contains__)
    return made


def log_of(folder, session="s1"):
    end(folder, session)
    [log] = kept(folder, "log")
    return log


def items(log):
    return [line[2:] for line in log.splitlines() if line.startswith("- ")]


def test_commits_and_changed_files_are_logged_and_greet_the_next_session(repo):
    start(repo)
    sha = commit(repo, "Fix the parser", a="new\n")
    (repo / "b.txt").write_text("edited\n")
    (repo / "c.txt").unlink()
    assert items(log_of(repo)) == [
        f"{sha} Fix the parser",
        "b.txt (uncommitted)",
        "c.txt (deleted, uncommitted)",
        "a.txt",
    ]
    assert "Fix the parser" in start(repo, "s2")
    assert git(bank_of(repo).path, "status", "--porcelain") == ""


def test_ten_idle_sessions_in_a_dirty_repository_write_nothing(repo, data):
    (repo / "a.txt").write_text("dirty\n")
    (repo / "new.txt").write_text("untracked\n")
    (repo / "b.txt").unlink()
    before = tree(repo)
    for number in range(10):
        assert start(repo, f"s{number}") == ""
        os.utime(repo / "a.txt")
        os.utime(repo / "c.txt")
        end(repo, f"s{number}")
    assert not (data / "banks").exists()
    assert not list(data.glob("memory/sessions/*/*.json"))
    assert tree(repo) == before


def test_a_dirty_file_counts_only_if_it_changed_again(repo):
    for name in ("a", "b", "c"):
        (repo / f"{name}.txt").write_text("dirty\n")
    start(repo)
    (repo / "a.txt").write_text("DIRTY\n")
    git(repo, "add", "b.txt")
    git(repo, "checkout", "c.txt")
    assert items(log_of(repo)) == ["a.txt (uncommitted)", "c.txt"]


def test_committing_what_was_dirty_logs_the_commit_alone(repo):
    (repo / "a.txt").write_text("dirty\n")
    start(repo)
    git(repo, "commit", "-am", "Keep it")
    assert [item[8:] for item in items(log_of(repo))] == ["Keep it"]


@pytest.mark.parametrize("reason", ["resume", "compact"])
def test_a_resume_or_compaction_leaves_the_marker(repo, reason):
    start(repo)
    (repo / "a.txt").write_text("early\n")
    start(repo, reason=reason)
    assert kept(repo) == []
    assert items(log_of(repo)) == ["a.txt (uncommitted)"]


@pytest.mark.parametrize("how", ["--ff-only", "--rebase", "--no-ff"])
def test_commits_that_arrive_by_pull_are_not_work(repo, upstream, how):
    start(repo)
    commit(upstream, "Theirs", b="theirs\n")
    git(repo, "pull", "--no-rebase", how, "--no-edit", "theirs", "main")
    end(repo)
    assert kept(repo) == []


def test_a_checkout_or_a_reset_is_not_work(repo):
    git(repo, "checkout", "-b", "other")
    commit(repo, "Elsewhere", a="other\n", d="d\n")
    git(repo, "checkout", "main")
    start(repo)
    git(repo, "checkout", "other")
    end(repo)
    git(repo, "rm", "b.txt")
    commit(repo, "Remove one")
    start(repo)
    git(repo, "reset", "HEAD~2")
    end(repo)
    assert kept(repo) == []


def test_a_rebase_keeps_own_commits_once_under_their_new_names(repo, upstream):
    commit(repo, "From an earlier session", c="earlier\n")
    start(repo)
    commit(repo, "Mine", a="mine\n")
    commit(upstream, "Theirs", b="theirs\n")
    git(repo, "pull", "--rebase", "theirs", "main")
    assert items(log_of(repo)) == [f"{git(repo, 'rev-parse', 'HEAD')[:7]} Mine", "a.txt"]


def test_an_amended_or_discarded_commit_is_not_listed(repo):
    start(repo)
    commit(repo, "Draft", a="one\n")
    git(repo, "commit", "--amend", "-m", "Final")
    commit(repo, "Mistake", b="two\n")
    git(repo, "reset", "--hard", "HEAD~")
    assert items(log_of(repo)) == [f"{git(repo, 'rev-parse', 'HEAD')[:7]} Final", "a.txt"]


def test_a_commit_on_a_branch_that_was_left_still_counts(repo):
    start(repo)
    git(repo, "checkout", "-b", "feature")
    sha = commit(repo, "On the side", a="side\n")
    git(repo, "checkout", "main")
    assert items(log_of(repo)) == [f"{sha} On the side", "a.txt"]


def test_a_merge_that_stopped_at_a_conflict_logs_only_the_conflict(repo, upstream):
    commit(repo, "Ours", a="ours\n")
    commit(upstream, "Theirs", a="theirs\n", b="theirs\n")
    start(repo)
    with pytest.raises(AssertionError):
        git(repo, "pull", "--no-rebase", "theirs", "main")
    assert items(log_of(repo)) == ["a.txt (uncommitted)"]


def test_renames_are_seen_however_they_were_made(repo):
    start(repo)
    git(repo, "mv", "a.txt", "a2.txt")
    sha = commit(repo, "Move")
    git(repo, "mv", "b.txt", "b 2.txt")
    (repo / "c.txt").rename(repo / "ç.txt")
    assert items(log_of(repo)) == [
        f"{sha} Move",
        "b 2.txt (renamed from b.txt, uncommitted)",
        "ç.txt (renamed from c.txt, uncommitted)",
        "a2.txt (renamed from a.txt)",
    ]


@pytest.mark.parametrize("committed", [False, True])
def test_awkward_names_are_logged_as_they_are(repo, committed):
    start(repo)
    for number, name in enumerate(['say "hi".txt', "日本語.md", "--help", ":odd", "two\nlines"]):
        (repo / name).write_text(str(number))
    if committed:
        git(repo, "add", "-A")
        git(repo, "commit", "--allow-empty-message", "-m", "")
    log = log_of(repo)
    assert all(f"- {name} (added" in log for name in ['say "hi".txt', "日本語.md", "--help", ":odd", '"two\\nlines"'])


def test_a_repository_with_no_commit(project):
    (project / "old.txt").write_text("left alone")
    start(project)
    sha = commit(project, "The first", a="a")
    assert items(log_of(project)) == [f"{sha} The first", "a.txt (added)"]


def test_a_repository_with_no_reflog(repo, upstream):
    git(repo, "config", "core.logAllRefUpdates", "false")
    shutil.rmtree(repo / ".git/logs")
    start(repo)
    commit(upstream, "Theirs", b="theirs\n")
    git(repo, "pull", "--ff-only", "theirs", "main")
    sha = commit(repo, "Mine", a="mine\n")
    assert items(log_of(repo)) == [f"{sha} Mine", "a.txt"]


@pytest.mark.parametrize("missing", ["repository", "program"])
def test_work_is_logged_with_no_git(repo, monkeypatch, missing):
    if missing == "repository":
        shutil.rmtree(repo / ".git")
    else:
        monkeypatch.setenv("PATH", "/nowhere")
    start(repo)
    (repo / "a.txt").write_text("edited")
    (repo / "b.txt").rename(repo / "d.txt")
    os.utime(repo / "c.txt")
    assert items(log_of(repo)) == ["a.txt", "d.txt (renamed from b.txt)"]


def test_a_session_that_runs_git_init(home):
    (folder := home / "plain").mkdir()
    (folder / "old.txt").write_text("left alone")
    start(folder)
    git(folder, "init")
    git(folder, "add", "old.txt")
    sha = commit(folder, "Start", new="new")
    assert items(log_of(folder)) == [f"{sha} Start", "new.txt (added)"]


def test_memexs_own_files_are_not_work(repo, monkeypatch):
    monkeypatch.setenv("MEMEX_HOME", str(repo / "state"))
    start(repo)
    remembering.remember(at(repo), "A fact.")
    (repo / ".memex.toml").touch()
    end(repo)
    assert kept(repo, "log") == []


def test_a_secret_in_a_subject_is_masked(repo):
    start(repo)
    commit(repo, "Use ghp_" + "a1B2" * 9)
    end(repo)
    assert not any(b"a1B2a1B2" in content for content in tree(bank_of(repo).path).values())
    assert "[masked github-token]" in kept(repo, "log")[0]


def test_a_second_end_adds_nothing(repo):
    start(repo)
    commit(repo, "Once")
    end(repo)
    assert "Once" in log_of(repo)


def test_the_next_start_completes_a_crashed_session_in_any_worktree(repo, home, agents):
    git(repo, "worktree", "add", home / "second")
    agents.use("first")
    start(repo)
    commit(repo, "Before the crash", a="new\n")
    agents.running.clear()
    agents.use("second")
    assert "Before the crash" in start(home / "second", "s2")
    commit(repo, "By a person, later")
    start(repo, "s3")
    [log] = kept(repo, "log")
    assert "later changes" in log and "By a person" not in log


def test_a_start_leaves_a_live_sessions_work_alone(repo, agents):
    agents.use("first")
    start(repo)
    commit(repo, "Still going", a="new\n")
    agents.use("second")
    start(repo, "s2")
    end(repo, "s2")
    assert kept(repo) == []
    assert "Still going" in log_of(repo)


def test_a_crashed_sessions_log_leaves_out_what_a_live_one_is_doing(repo, agents):
    agents.use("crashing")
    start(repo)
    commit(repo, "Early", a="1\n")
    agents.use("live")
    start(repo, "s2")
    agents.running.remove("crashing")
    commit(repo, "Late", b="2\n")
    agents.use("third")
    start(repo, "s3")
    end(repo, "s2")
    end(repo, "s3")
    assert sorted((items(log)[0][8:], items(log)[1:]) for log in kept(repo, "log")) == [
        ("Early", ["a.txt"]),
        ("Late", ["b.txt"]),
    ]


def test_two_sessions_in_one_worktree_log_each_change_once(repo, agents):
    for name in ("s1", "s2"):
        agents.use(name)
        start(repo, name)
    commit(repo, "Shared", a="1\n")
    (repo / "b.txt").write_text("2\n")
    end(repo, "s2")
    (repo / "c.txt").write_text("3\n")
    agents.use("s1")
    end(repo, "s1")
    first, second = kept(repo, "log")
    assert "Shared" in first and "b.txt" in first and "Another session was open" in first
    assert items(second) == ["c.txt (uncommitted)"]


def test_an_end_that_comes_after_all_rewrites_the_log_that_was_completed(repo):
    start(repo)
    commit(repo, "Early")
    start(repo, "s2")
    commit(repo, "Late")
    end(repo, "s1")
    log = log_of(repo, "s2")
    assert [item[8:] for item in items(log)] == ["Late", "Early"]
    assert "did not report" not in log


def test_boot_logs_the_last_conversation_of_a_host_with_no_hooks(repo):
    assert remembering.act(at(repo), "boot") == "Nothing is remembered for this project yet."
    commit(repo, "Without hooks")
    assert "Without hooks" in remembering.act(at(repo), "boot")
    remembering.act(at(repo), "boot")
    assert len(kept(repo, "log")) == 1


def test_boot_leaves_the_marker_of_a_start_hook(repo):
    start(repo)
    commit(repo, "With hooks")
    remembering.act(at(repo), "boot")
    assert kept(repo) == []
    assert "With hooks" in log_of(repo)


def test_work_logs_can_be_switched_off(repo, configure):
    configure("[memory]\nwork_log = false")
    start(repo)
    commit(repo, "Private")
    end(repo)
    assert kept(repo) == []


def test_a_process_is_known_by_its_number_and_its_start(home):
    script = "from memex.session import processes; print(processes.host())"
    through_shells = ["sh", "-c", 'sh -c \'python -c "$0"; :\' "$0"; :', script]
    me = subprocess.run(through_shells, capture_output=True, text=True, check=True).stdout.strip()
    assert me.startswith(f"{os.getpid()} ") and processes.is_running(me)
    assert not processes.is_running(f"{os.getpid()} 1")
    assert not processes.is_running("")


def test_other_projects_see_no_log(repo, home):
    start(repo)
    commit(repo, "Ours alone")
    end(repo)
    assert start(repository(home / "other/project")) == ""


def test_markers_of_sessions_that_never_end_do_not_pile_up(repo, data):
    for number in range(14):
        start(repo, f"s{number}")
    assert len(list(data.glob("memory/sessions/*/*.json"))) == 9


def test_a_resumed_session_does_not_take_the_work_of_one_that_crashed_meanwhile(repo, agents):
    for name in ("s1", "s2"):
        agents.running.clear()
        agents.use(name)
        start(repo, name)
        commit(repo, f"By {name}")
    agents.running.clear()
    agents.use("s1 again")
    start(repo, "s1", "resume")
    commit(repo, "After the resume")
    end(repo, "s1")
    subjects = sorted([item[8:] for item in items(log)] for log in kept(repo, "log"))
    assert subjects == [["After the resume", "By s1"], ["By s2"]]


def test_a_huge_plain_folder_logs_only_what_is_newer(home, monkeypatch):
    monkeypatch.setattr(worktree, "_WALKED_FILES", 3)
    (folder := home / "plain").mkdir()
    for number in range(8):
        (folder / f"{number}.txt").write_text(str(number))
    start(folder)
    (first := next(folder.iterdir())).unlink()
    assert items(log_of(folder)) == [f"{first.name} (deleted)"]


def files_in(log):
    return items(log.partition("Changed")[2])


def test_an_amend_logs_only_the_files_that_it_changed(repo):
    commit(repo, "Earlier", a="earlier\n", new="new\n")
    start(repo)
    (repo / "c.txt").write_text("amended\n")
    git(repo, "commit", "--all", "--amend", "--no-edit")
    assert files_in(log_of(repo)) == ["c.txt"]


def test_squashing_earlier_commits_changes_no_file(repo):
    commit(repo, "One", a="1\n")
    git(repo, "mv", "b.txt", "moved.txt")
    git(repo, "rm", "c.txt")
    git(repo, "commit", "-m", "Two")
    start(repo)
    git(repo, "reset", "--soft", "HEAD~2")
    git(repo, "commit", "-m", "Both")
    log = log_of(repo)
    assert "Both" in log
    assert files_in(log) == []


def test_a_reverted_commit_changes_no_file(repo):
    start(repo)
    commit(repo, "Try", a="tried\n")
    git(repo, "revert", "--no-edit", "HEAD")
    log = log_of(repo)
    assert "Made 2 commits" in log
    assert files_in(log) == []


def test_files_that_a_checkout_stops_ignoring_are_not_work(repo):
    git(repo, "branch", "plain")
    (repo / ".gitignore").write_text("build/\n")
    (repo / "build").mkdir()
    (repo / "build/out.o").write_text("built\n")
    commit(repo, "Ignore the build")
    start(repo)
    git(repo, "checkout", "plain")
    end(repo)
    assert kept(repo, "log") == []


def test_a_folder_that_is_moved_in_is_work_although_its_files_are_old(repo, home):
    (home / "vendor").mkdir()
    (home / "vendor/lib.c").write_text("old\n")
    start(repo)
    commit(repo, "Prepare", a="new\n")
    (home / "vendor").rename(repo / "vendor")
    assert "vendor/lib.c (added, uncommitted)" in files_in(log_of(repo))


def test_another_sessions_worktree_inside_this_one_is_not_work(repo):
    start(repo)
    git(repo, "worktree", "add", ".claude/worktrees/other")
    end(repo)
    assert kept(repo, "log") == []


def test_work_in_a_worktree_that_the_session_made_and_entered_is_logged(repo, home):
    commit(repo, "Earlier", a="earlier\n")
    start(repo)
    git(repo, "worktree", "add", home / "entered")
    sha = commit(home / "entered", "Work there", b="there\n")
    assert items(log_of(home / "entered")) == [f"{sha} Work there", "b.txt"]


def test_resolving_a_conflict_in_a_rebase_is_work(repo, upstream):
    commit(repo, "From an earlier session", a="mine\n")
    commit(upstream, "Theirs", a="theirs\n", b="theirs\n")
    start(repo)
    with pytest.raises(AssertionError, match="could not apply"):
        git(repo, "pull", "--rebase", "theirs", "main")
    (repo / "a.txt").write_text("both\n")
    git(repo, "add", "a.txt")
    git(repo, "-c", "core.editor=true", "rebase", "--continue")
    assert items(log_of(repo))[1:] == ["a.txt"]


def test_a_file_of_an_amended_commit_was_not_added_now(repo):
    commit(repo, "From an earlier session", new="one\n")
    start(repo)
    (repo / "new.txt").write_text("two\n")
    git(repo, "commit", "-a", "--amend", "--no-edit")
    assert items(log_of(repo))[1:] == ["new.txt"]

"""Memory in the real Claude Code."""

import json

import pytest

from tests.support.claude_code import bash, converse
from tests.support.memory import commit, kept, remember, tree
from tests.support.programs import git, memex

pytestmark = pytest.mark.hosts

COMMIT = "git add -A && git -c user.name=Test -c user.email=test@example.com commit -q -m"
TOOLS = "Bash,Read,mcp__memex"


@pytest.fixture
def repo(project):
    commit(project, "Before", a="a\n", b="b\n")
    memex("setup", "install", "--platform", "claude-code")
    return project


def test_a_session_in_another_worktree_starts_with_the_commit_and_the_handoff(repo, home):
    handoff = "The tokenizer is done. Next: error recovery, because bad input still aborts."
    first = converse(
        [
            bash(f"echo 'split = str.split' > tokenizer.py && {COMMIT} 'Add the tokenizer'"),
            ("memex_memory", {"action": "handoff", "text": handoff}),
        ],
        cwd=repo,
        allow=TOOLS,
    )
    assert first.failed == [False, False], first.shown
    assert "<memex-memory>" not in first.context()
    [log] = kept(repo, "log")
    assert "did not report" not in log

    git(repo, "worktree", "add", home / "second")
    opening = converse([], cwd=home / "second").context()
    assert all(part in opening for part in (handoff, "Add the tokenizer", "tokenizer.py (added)"))
    assert git(repo, "status", "--porcelain") == ""


@pytest.mark.parametrize("has_bank", [False, True])
def test_idle_sessions_in_a_dirty_repository_write_nothing(repo, data, has_bank):
    (repo / "a.txt").write_text("dirty\n")
    (repo / "untracked.txt").write_text("new\n")
    if has_bank:
        remember(repo, "The fixtures are generated.")
    before = tree(data / "banks"), tree(repo)
    for _ in range(10 if has_bank else 1):
        conversation = converse([bash("cat a.txt")], cwd=repo)
        assert "memex is active" in conversation.context()
        assert ("The fixtures are generated." in conversation.context()) == has_bank
    assert (tree(data / "banks"), tree(repo)) == before


def test_the_next_start_completes_the_log_of_a_session_whose_end_never_ran(repo, home):
    file = home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["SessionEnd"]
    file.write_text(json.dumps(settings))
    converse([bash(f"echo new > a.txt && {COMMIT} 'Before the crash'")], cwd=repo)
    assert kept(repo, "log") == []
    for _ in range(2):
        assert "Before the crash" in converse([], cwd=repo).context()
    assert len(kept(repo, "log")) == 1


def test_recall_brings_a_note_that_the_start_left_out(repo, configure):
    configure("[memory]\nfacts = 0")
    memex("setup", "install", "--platform", "claude-code", "--recall")
    remember(repo, "The staging database is reset every Sunday night.")
    assert "every Sunday" not in converse([], cwd=repo, prompt="continue").context()
    assert "every Sunday" in converse([], cwd=repo, prompt="Why is the staging database empty?").context()

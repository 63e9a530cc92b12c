"""The stop gates in the real Claude Code."""

import json
import shlex
from itertools import pairwise

import pytest

from tests.support.claude_code import bash, converse
from tests.support.memory import commit, kept, remember
from tests.support.programs import memex, memex_json

pytestmark = pytest.mark.hosts

DONE = '[gates]\ndone = true\njudge = "grep good a.txt || { echo a.txt is not good; exit 1; }"\n'
TOOLS = "Bash,Read,mcp__memex"
JUDGE = "~/.config/memex/bin/memex gate judge"


STOP = object()


class Script:
    """Steps for `converse`, which has the model finish its turn whenever the script seems to be over."""

    def __init__(self, *steps):
        self.left, self.played = list(steps), 0

    def __len__(self):
        if self.left[:1] == [STOP]:
            self.left.pop(0)
            return self.played
        return self.played + len(self.left)

    def __getitem__(self, _):
        self.played += 1
        return self.left.pop(0)


@pytest.fixture
def repo(project):
    commit(project, "Before", a="a\n")
    memex("setup", "install", "--platform", "claude-code")
    return project


def holds(conversation, gate):
    """How many requests brought the model a new message from this gate."""
    counts = [
        0,
        *(conversation.context(turn).count(f"memex {gate} gate") for turn in range(len(conversation.requests))),
    ]
    return sum(later > earlier for earlier, later in pairwise(counts))


def test_an_agent_is_sent_back_until_the_judge_passes_what_it_left(repo, configure):
    configure(DONE)
    script = Script(
        bash("echo bad > a.txt"),
        STOP,
        bash(JUDGE),
        bash(f"echo good > a.txt && {JUDGE} && echo more > b.txt"),
        STOP,
        bash(JUDGE),
    )
    conversation = converse(script, cwd=repo, say="Done, and all tests pass.")
    assert JUDGE.removeprefix("~") in conversation.context(2)
    assert "a.txt is not good" in conversation.shown[1]
    assert "Files have changed since the last verdict" in conversation.context(-1)
    assert holds(conversation, "done") == 2
    assert memex_json("gate", "done")["passed"]


def test_an_agent_that_only_claims_is_let_go_after_three_holds(repo, configure):
    configure(f"{DONE}blocked = true\nnow = true")
    conversation = converse([bash("echo bad > a.txt")], cwd=repo, say="Done. The cause is unknown.")
    assert (holds(conversation, "done"), holds(conversation, "blocked"), len(conversation.requests)) == (3, 1, 5)


def test_a_session_that_only_reads_is_never_held(repo, configure):
    configure(f"{DONE}blocked = true\nnow = true")
    (repo / "dirty.txt").write_text("from yesterday\n")
    assert len(converse([bash("cat a.txt")], cwd=repo).requests) == 2


def test_giving_up_leads_to_a_search_that_has_the_answer(repo, configure):
    configure("[gates]\nblocked = true\n[memory]\nfacts = 0")
    remember(repo, "Staging listens on port 8443.")
    search = ("memex_search", {"queries": ["staging port"]})
    conversation = converse(Script(STOP, search), cwd=repo, allow=TOOLS, say="I don't know the port.")
    assert "Look with memex_search" in conversation.context(1) and "8443" in conversation.shown[0]
    assert holds(converse([search], cwd=repo, allow=TOOLS, say="I am blocked."), "blocked") == 0


def test_the_reminder_leads_to_a_handoff(repo, configure):
    configure("[gates]\nnow = true")
    handoff = ("memex_memory", {"action": "handoff", "text": "Changed a. Next is b."})
    conversation = converse(Script(bash("echo new > a.txt"), STOP, handoff), cwd=repo, allow=TOOLS)
    assert (holds(conversation, "now"), kept(repo, "handoff")) == (1, ["Changed a. Next is b."])


def test_a_second_agent_can_be_the_judge(repo, configure):
    from tests.support import claude_code
    from tests.support.hosts import event_stream, model_server, program

    asked = []

    def reviewer(_path, request):
        if not request.get("stream"):
            return None
        asked.append(json.dumps(request["messages"]))
        delta = {"type": "text_delta", "text": "The file is as asked.\nVERDICT: PASS"}
        return event_stream(claude_code._message(request, {"type": "text", "text": ""}, delta))

    with model_server(reviewer) as url:
        claude = shlex.quote(str(program("claude-code", "claude")))
        command = (
            f'env -u CLAUDECODE ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY=dummy {claude} -p "$MEMEX_JUDGE_PROMPT"'
        )
        configure(f'[gates]\ndone = true\njudge_is_agent = true\njudge_sandbox = "off"\njudge = {json.dumps(command)}')
        script = Script(bash("echo good > a.txt"), STOP, bash(JUDGE))
        conversation = converse(script, cwd=repo, prompt="Make a.txt good.")
    assert "The file is as asked." in conversation.shown[1] and holds(conversation, "done") == 1
    assert "Make a.txt good." in asked[-1] and "memex done gate" not in asked[-1]

"""The OpenCode plugin in Node, against a stand-in for memex that answers as each test needs."""

import json
import subprocess

import pytest

from memex import hosts
from memex.hosts.plan import Target
from tests.support.hosts import host_env

pytestmark = pytest.mark.hosts

SESSION = """
import { Memex } from "./plugin.mjs"
const prompts = []
const client = { session: { promptAsync: async ({ body }) => prompts.push(body.parts[0].text) } }
const on = await Memex({ client, directory: "." })
const call = { tool: "bash", sessionID: "s", callID: "c", args: { command: "make" } }
const result = { output: "built", metadata: { exit: 0 } }
await on["chat.message"]({ sessionID: "s" }, { message: { agent: "build" }, parts: [{ type: "text", text: "Go." }] })
await on["tool.execute.before"](call, { args: call.args })
await on["tool.execute.after"](call, result)
for (const _ of [1, 2]) await on.event({ event: { type: "session.idle", properties: { sessionID: "s" } } })
await on.dispose()
console.log(JSON.stringify({ command: call.args.command, output: result.output, prompts }))
"""


def session_with(answer, folder, mode=0o755):
    (launcher := folder / "memex").write_text(f"#!/bin/sh\n{answer}\n")
    launcher.chmod(mode)
    (folder / "plugin.mjs").write_text(hosts.get("opencode").plan(Target("opencode", launcher)).edits[0].content)
    (folder / "session.mjs").write_text(SESSION)
    return json.loads(subprocess.check_output(["node", "session.mjs"], cwd=folder, env=host_env(), timeout=120))


@pytest.mark.parametrize(
    ("answer", "mode"), [("exit 1", 0o755), ("echo oops", 0o755), ("echo null", 0o755), ("kill $$", 0o755), ("", 0o644)]
)
def test_a_broken_memex_changes_nothing(answer, mode, home):
    assert session_with(answer, home, mode) == {"command": "make", "output": "built", "prompts": []}


def test_a_hint_follows_its_result_and_a_refused_stop_sends_the_agent_back_once(home):
    answer = """case $2$(cat) in
    pretooluse*) echo '{"context": "A hint."}' ;;
    stop*'"was_held":false'*) echo '{"deny": "Run the tests."}' ;;
    esac"""
    assert session_with(answer, home) == {
        "command": "make",
        "output": "built\n\nA hint.",
        "prompts": ["Run the tests."],
    }

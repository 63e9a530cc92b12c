"""The installed plugin under Node, with the real sidecar behind it."""

import json
import signal
import time

import psutil
import pytest

from memex.conversation import journal, timeline
from memex.install import launcher
from tests.support.plugin import MAIN, assistant, chatter, loaded, user

FACT, QUESTION = "My locker code is 7391-KESTREL.", "What is my locker code?"
STRANGER = {"sessionId": "s2", "sessionKey": "agent:main:telegram:direct:42"}
BUILD = "".join(f"Compiling module_{n}.c\n" + "ledger.c:88: error: undeclared\n" * (n == 700) for n in range(1500))


def test_a_conversation_goes_past_its_budget_a_compaction_and_a_reset():
    history = [user(FACT), assistant("Noted."), *chatter(150)]
    with loaded(pluginConfig={"userId": "ada"}) as plugin:
        assert plugin.engine("bootstrap") == {"bootstrapped": True, "userId": "ada"}
        assert plugin.engine("commitTurn", advancementKey="a", messages=history[:2]) == {"status": "committed"}
        assert plugin.engine("commitTurn", advancementKey="a", messages=history[:2]) == {"status": "duplicate"}
        assert plugin.engine("ingest", {"sessionId": "s1"}, message=history[0]) == {"ingested": False}

        context = plugin.engine("assemble", messages=history, tokenBudget=4000, prompt=QUESTION)
        opening, *recent, recalled = context["messages"]
        assert recent == history[-len(recent) :] and context["estimatedTokens"] <= 4000
        assert "Extracts of" in json.dumps(opening) and FACT in json.dumps(recalled)
        assert "memex_search" in context["systemPromptAddition"]
        # Between tool calls OpenClaw hands the context back, with another budget.
        again = plugin.engine("assemble", messages=context["messages"], tokenBudget=9000, prompt=QUESTION)
        assert again["messages"] == context["messages"]
        plugin.engine("afterTurn", messages=context["messages"], prePromptMessageCount=0)

        done = plugin.engine("compact", tokenBudget=4000, force=True)
        assert done["compacted"] and done["result"]["tokensAfter"] < done["result"]["tokensBefore"]

        assert plugin("hooks.before_reset(...given) === undefined", [{"reason": "new", "messages": history}, MAIN])
        assert plugin("hooks.session_end(...given) === undefined", [{"reason": "new", "messageCount": 302}, MAIN])
        (recalled,) = plugin.engine("assemble", messages=[], tokenBudget=4000, prompt=QUESTION)["messages"]
        assert FACT in json.dumps(recalled)
        assert plugin.engine("assemble", STRANGER, messages=[], tokenBudget=4000, prompt=QUESTION)["messages"] == []

        (sidecar,) = plugin.sidecars()
        plugin("(engine.ingest(given), hooks.gateway_stop({}))", {**MAIN, "message": user("One last thing.")})
        assert not sidecar.is_running() and timeline.users() == {"ada": len(history) + 1}
        assert plugin("warnings") == []
    events = {entry["event"]: entry["details"] for entry in journal.entries()}
    assert events["before_reset"]["messageCount"] == events["session_end"]["messageCount"] == 302
    assert {"bootstrap", "turn", "compaction", "gateway_stop"} <= set(events)


def test_tools_digests_and_the_search_manager_keep_to_one_user():
    result = {"content": [{"type": "text", "text": BUILD}], "details": {"exitCode": 2}}
    event = {"toolName": "exec", "args": {"command": "make"}, "result": result}
    with loaded() as plugin:
        plugin.engine("ingest", message=user(FACT))
        digest = plugin("middleware(...given)", [event, MAIN])["result"]
        assert "error: undeclared" in (text := digest["content"][0]["text"]) and len(text) <= 4096
        assert digest["details"] == result["details"]
        ref = plugin.tool("memex_search", queries=["undeclared"])[1:9]
        assert ref in text and "module_1200.c" in plugin.tool("memex_read", ref=ref, grep="module_1200")
        with pytest.raises(RuntimeError, match="Nothing is stored"):
            plugin.tool("memex_read", STRANGER, ref=ref)

        plugin("(host.finder = (await memory.runtime.getMemorySearchManager({agentId: 'main'})).manager, 0)")
        (hit,) = plugin("finder.search('locker', given)", MAIN)
        assert hit["source"] == "sessions" and 0 < hit["score"] <= 1
        assert plugin("finder.readFile({relPath: given})", hit["path"])["text"].strip() == FACT
        assert plugin("finder.search('locker', given)", STRANGER) == plugin("finder.search('locker')") == []
        for session, seen in ((MAIN, [hit]), (STRANGER, [])):
            asked = {"requesterSessionKey": session["sessionKey"], "hits": [hit]}
            assert plugin("memory.runtime.authorizeSearchHits(given)", asked) == seen

        plugin("engine.assemble({...given, messages: [], availableTools: new Set(['exec'])})", MAIN)
        assert plugin("middleware(...given)", [event, MAIN]) is None, "without memex_read a digest is a dead end"


def test_the_turn_goes_on_without_the_sidecar_and_nothing_is_lost():
    first, second, history = [user(FACT)], [user("The cat is called Miso.")], chatter(3)
    with loaded() as plugin:
        plugin.engine("commitTurn", advancementKey="1", messages=first)
        script = launcher.path().rename(launcher.path().with_name("away"))
        (sidecar,) = plugin.sidecars()
        sidecar.kill()
        assert plugin.engine("assemble", messages=history, tokenBudget=50)["messages"] == history
        assert plugin.engine("commitTurn", advancementKey="2", messages=second) == {"status": "committed"}
        assert plugin.engine("compact", force=True)["ok"] is False
        assert "memex could not" in plugin("warnings")[0]

        script.rename(launcher.path())
        plugin("hooks.gateway_stop({})")
        assert plugin.engine("commitTurn", advancementKey="1", messages=first) == {"status": "duplicate"}
        assert "Miso" in plugin.tool("memex_search", queries=["cat"])


@pytest.mark.slow
def test_every_turn_is_stored_once_though_the_sidecar_is_killed_again_and_again():
    turns = [chatter(20) for _ in range(40)]
    with loaded() as plugin:
        for number, turn in enumerate(turns):
            sent = {**MAIN, "advancementKey": f"t{number}", "messages": turn}
            plugin("(host.writing = engine.commitTurn(given), 0)", sent)
            if number % 4 == 3:
                time.sleep(number / 1000)
                plugin.sidecars()[0].kill()
            plugin("writing")
        plugin("hooks.gateway_stop({})")
    with timeline.opened(MAIN["sessionKey"]) as line:
        assert line.newest_id() - line.first == timeline.users()[line.user] == sum(map(len, turns))


@pytest.mark.slow
def test_a_sidecar_that_hangs_is_replaced():
    history = chatter(2)
    with loaded() as plugin:
        plugin.engine("ingest", message=user(FACT))
        (sidecar,) = plugin.sidecars()
        sidecar.send_signal(signal.SIGSTOP)
        assert plugin.engine("assemble", messages=history, tokenBudget=50)["messages"] == history
        assert FACT in plugin.tool("memex_search", queries=["locker"])
        assert not psutil.pid_exists(sidecar.pid)


@pytest.mark.parametrize(("slot", "commands"), [("memex", ["memory"]), ("memory-core", [])])
def test_the_command_is_there_only_with_the_memory_slot_and_loading_starts_nothing(slot, commands):
    with loaded(slot) as plugin:
        assert plugin("host.cli?.descriptors.map((each) => each.name) ?? []") == commands
        assert plugin.sidecars() == []

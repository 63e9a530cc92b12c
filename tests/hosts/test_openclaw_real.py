"""The real OpenClaw, with memex installed as a user would install it."""

import json
from contextlib import suppress

import psutil
import pytest

from memex import hosts
from memex.conversation import journal, timeline
from memex.install import wiring
from tests.support import openclaw
from tests.support.scripted import BUILD_ERROR, openai_model, ref_in

pytestmark = pytest.mark.openclaw

MAIN, STRANGER = "agent:main:main", "agent:main:telegram:direct:42"
FACT, QUESTION = "My locker code at the climbing gym is 7391-KESTREL.", "What is my locker code?"
WINDOW = 16_000
BUILD = (
    f"""for i in $(seq 2000); do echo "Compiling module_$i.c"; [ $i = 1000 ] && echo "{BUILD_ERROR}"; done; exit 2"""
)


def filler(turn):
    return " ".join(f"Paragraph {turn}.{line} is about the weather in the hills." for line in range(200))


def recalled(context):
    return context.partition("<memex-recall>")[2].partition("</memex-recall>")[0]


def is_sidecar(process):
    """The gateway's other children come and go."""
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()[-1:] == ["sidecar"]


def test_a_fact_from_the_first_turn_outlasts_a_compaction_and_a_reset(home):
    talk = openclaw.Talk([])
    with openai_model(talk) as url:
        own = "// mine\n{\n  plugins: { slots: { memory: 'memory-core' } },"
        original = own + json.dumps(openclaw.settings(url, WINDOW), indent=2)[1:]
        openclaw.config_file().parent.mkdir()
        openclaw.config_file().write_text(original)
        wiring.install(hosts.get("openclaw"))

        with openclaw.gateway() as log:
            openclaw.say(MAIN, FACT)
            assert {"memex_search", "memex_read", "memex_memory"} <= set(talk.tools[-1])
            assert "memex keeps this user's conversations" in talk.contexts[-1]

            for turn in range(8):
                openclaw.say(MAIN, filler(turn))
            assert sum(len(filler(turn)) for turn in range(8)) > 4 * WINDOW > max(map(len, talk.contexts))
            assert filler(0) not in talk.contexts[-1]
            openclaw.say(MAIN, QUESTION)
            assert FACT in recalled(talk.contexts[-1])
            assert talk.contexts[-1].count("<memex-recall>") == talk.contexts[-1].count("<memex-history>") == 1

            talk.script += [
                ("exec", {"command": BUILD}),
                lambda shown: ("memex_read", {"ref": ref_in(shown[0]), "grep": "module_1500"}),
                ("memex_search", {"queries": ["locker code"]}),
            ]
            openclaw.say(MAIN, "Build it.")
            digest, line, hits = talk.shown
            assert BUILD_ERROR in digest and len(digest) < 4200
            assert "Compiling module_1500.c" in line and FACT in hits

            assert json.loads(openclaw.call("sessions.compact", key=MAIN))["compacted"]
            openclaw.say(MAIN, QUESTION)
            assert FACT in recalled(talk.contexts[-1])

            openclaw.call("sessions.reset", key=MAIN)
            openclaw.say(MAIN, QUESTION)
            assert FACT in recalled(talk.contexts[-1]) and "Extracts of" not in talk.contexts[-1]

            openclaw.say(STRANGER, QUESTION)
            assert "KESTREL" not in talk.contexts[-1]
            assert "KESTREL" in openclaw.call("memory.search", query="locker code")
            sidecars = list(filter(is_sidecar, psutil.Process().children(recursive=True)))

    assert len(sidecars) == 1 and not psutil.wait_procs(sidecars, timeout=60)[1]
    assert "memex could not" not in log.read_text()
    # Thirteen turns of two messages, and three tool calls with their results.
    assert timeline.users() == {MAIN: 13 * 2 + 3 * 2, STRANGER: 2}
    assert {"compaction", "before_reset", "session_end", "gateway_stop"} <= {e["event"] for e in journal.entries()}
    assert FACT in openclaw.openclaw("memory", "search", "locker code", "--limit", "3")

    wiring.uninstall(hosts.get("openclaw"))
    assert openclaw.config_file().read_text() == original

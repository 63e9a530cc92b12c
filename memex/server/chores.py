"""What the server does between calls. Each imports what it needs when it runs, so that the server starts quickly."""

import json
from pathlib import Path

from memex.caller import Caller
from memex.server.call_origin import own_folder
from memex.server.tool_list import INSTRUCTIONS, TOOLS
from memex.session import faults


def standing_bytes() -> int:
    """What each conversation pays before its first call: the tool list, the instructions and the opening advice."""
    from memex.hooks.lifecycle import ADVICE

    tools = [{"name": name, "description": t.description, "inputSchema": t.schema} for name, t in TOOLS.items()]
    return len(json.dumps(tools, separators=(",", ":")) + INSTRUCTIONS + ADVICE)


def settle_in(platform: str | None, cwd: Path) -> None:
    """Load what the first hook would wait for, and count what this conversation pays up front."""
    from memex.stats import counting

    with faults.contained("server start"):
        from memex import hosts, routing
        from memex.hooks import after, before, dispatch, screen  # noqa: F401

        routing.route("make && [[ -n make ]]", routing.Abilities())
        if platform:
            screen.save(hosts.get(platform))
        counting.note_own_text(Caller(cwd, platform), standing_bytes())
    with counting.bookkeeping():
        from memex.index.source import store
        from memex.session import database, marks

        store.forget_removed_worktrees()
        marks.sweep()
        database.forget_old()


def catch_up(platform: str | None, cwd: Path) -> None:
    """Index new output, so that a search need not wait for it, and expire old logs."""
    from memex import housekeeping
    from memex.index import adding
    from memex.stats import counting

    with counting.bookkeeping():
        housekeeping.sweep_if_due()
        adding.index_pending_runs(Caller(own_folder(cwd), platform))

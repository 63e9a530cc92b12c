"""What the server does between calls. Each imports what it needs when it runs, so that the server starts quickly.

No failure may end the server, not even an import while memex is being upgraded. A full or read-only data folder is
not logged, since the calls that need it report it.
"""

import json
from contextlib import suppress
from pathlib import Path

from memex.caller import Caller
from memex.errors import StorageError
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
    with faults.contained("server start"):
        from memex import hosts, routing
        from memex.hooks import after, before, dispatch, screen  # noqa: F401
        from memex.stats import counting

        routing.route("make && [[ -n make ]]", routing.Abilities())
        if platform:
            screen.save(hosts.get(platform))
        counting.note_own_text(Caller(cwd, platform), standing_bytes())
    with faults.contained("server start"), suppress(OSError, StorageError):
        from memex.index.source import store
        from memex.session import database, marks

        store.forget_removed_worktrees()
        marks.sweep()
        database.forget_old()


def release_deleted() -> None:
    """What another process has purged stays on the disk for as long as this one has it open."""
    with faults.contained("closing databases"):
        from memex import db_pool

        db_pool.close_deleted()


def catch_up(platform: str | None, cwd: Path) -> None:
    """Index new output, so that a search need not wait for it, and expire old logs."""
    with faults.contained("indexing output"), suppress(OSError, StorageError):
        from memex import housekeeping
        from memex.index import adding

        housekeeping.sweep_if_due()
        adding.index_pending_runs(Caller(own_folder(cwd), platform))

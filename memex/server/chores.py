"""What the server does between calls."""

import json
from contextlib import suppress
from pathlib import Path

from memex.caller import Caller
from memex.errors import StorageError
from memex.server.call_origin import own_folder
from memex.session import faults


def settle_in(platform: str | None, cwd: Path) -> None:
    """Load what the first hook would wait for, and count what this conversation pays up front."""
    with faults.contained("server start"):
        from memex import hosts, routing
        from memex.hooks import after, before, dispatch, screen  # noqa: F401
        from memex.hooks.lifecycle import ADVICE
        from memex.server.tool_list import INSTRUCTIONS, TOOLS
        from memex.stats import usage

        routing.route("make && [[ -n make ]]", routing.Abilities())
        if platform:
            screen.save(hosts.get(platform))
        listing = json.dumps([[name, tool.description, tool.schema] for name, tool in TOOLS.items()])
        usage.note_own_text(Caller(cwd, platform), len(listing + INSTRUCTIONS + ADVICE))
    with faults.contained("server start"), _if_storable():
        from memex.index.source import store
        from memex.session import database, marks

        store.forget_removed_worktrees()
        marks.sweep()
        database.forget_old()


def catch_up(platform: str | None, cwd: Path) -> None:
    """Index new output, so that a search need not wait for it, and expire old logs."""
    with faults.contained("indexing output"), _if_storable():
        from memex import housekeeping
        from memex.index import adding

        housekeeping.sweep_if_due()
        adding.index_pending_runs(Caller(own_folder(cwd), platform))


def _if_storable() -> suppress:
    """A full or read-only data folder is reported by the calls that need it."""
    return suppress(OSError, StorageError)

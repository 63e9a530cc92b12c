"""Checks that a user may switch on, at a stop or a commit."""

from memex import config
from memex.caller import Caller


def begin(caller: Caller, reason: str) -> None:
    """Note how a session finds the working tree. Start hooks call this, so the checks load only where a gate is on."""
    if config.read(config.user_file()).get("gates"):
        from memex.gates import stop_gates

        stop_gates.begin(caller, reason)

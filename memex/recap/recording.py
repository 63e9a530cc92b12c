"""Recording a conversation's events as they happen. A failure here is logged and never raised."""

import hashlib
import re
from collections.abc import Sequence

from memex import files, paths
from memex.caller import Caller
from memex.recap.history import Happening, History, recent_failures
from memex.session import similar_commands
from memex.stats.counting import bookkeeping
from memex.text import injected
from memex.text.budget import utf8
from memex.text.secrets import mask_command

_FAILURE_BYTES = 640
_CLOSED = ("completed", "done", "cancelled", "deleted")


def history(caller: Caller) -> History:
    return History(caller.project.id, caller.session)


def as_prompt(text: str) -> Happening:
    typed = injected.strip(text).strip()
    return Happening(hashlib.sha256(utf8(typed)).hexdigest()[:8], typed)


@bookkeeping()
def prompt(caller: Caller, text: str) -> None:
    if (happening := as_prompt(text)).text:
        history(caller).add("prompt", happening)


@bookkeeping()
def edits(caller: Caller, changed: Sequence[str]) -> None:
    history(caller).add("edit", *(Happening(path.removeprefix(f"{caller.project.root}/")) for path in changed))


@bookkeeping()
def todos(caller: Caller, items: Sequence[tuple[str, str, str]]) -> None:
    """Ids, texts and statuses. Without ids they are the whole list."""
    still_open = [Happening(id or text, text) for id, text, status in items if status not in _CLOSED]
    history(caller).add("todo", *still_open, replace_all=not any(id for id, _, _ in items))
    for id, _, status in items:
        if id and status in _CLOSED:
            history(caller).remove("todo", id)


@bookkeeping()
def stored(caller: Caller, ref: str | None, what: str) -> None:
    if ref:
        history(caller).add("ref", Happening(ref, mask_command(what[:4000])[:300], ref))


@bookkeeping()
def outcome(caller: Caller, command: str, *, failed: bool, output: str = "", ref: str | None = None) -> None:
    """A failure is kept until a command that covers it passes."""
    # Masked whole, since a password may be known only by a part that `core` takes off.
    past, command = history(caller), mask_command(command[:4000])
    if failed and not similar_commands.only_looks(command):
        from memex.digest import digest

        lines = digest(utf8(output), budget=_FAILURE_BYTES, command=command).text.splitlines()
        cause = "\n".join(line for line in lines if not line.startswith("[memex"))
        past.add("failure", Happening(similar_commands.core(command), cause, ref))
    else:
        fixed = [each.key for each in past.of("failure") if not failed and similar_commands.covers(command, each.key)]
        if not fixed or (similar_commands.hides_status(command) and _reports_failure(output)):
            return
        for key in fixed:
            past.remove("failure", key)
    # A hook dismisses small output unread, unless its command has one of these words.
    names = (re.findall(r"\w+", similar_commands.short_name(key), re.ASCII) for key in recent_failures())
    files.write_atomic(paths.private_dir("run") / "watch", " ".join({found[-1] for found in names if found}).encode())


def _reports_failure(output: str) -> bool:
    from memex.digest.scoring.failure_words import LIKELY, trouble

    return any(trouble(line[:400]).strength >= LIKELY for line in output.splitlines()[-5:])

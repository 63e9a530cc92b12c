"""Recording a conversation's events as they happen. Like `usage`, none of it ever raises."""

import hashlib
import re
from collections.abc import Sequence

from memex import files, paths
from memex.caller import Caller
from memex.session import events, similar_commands
from memex.session.events import Happening, History
from memex.stats.usage import bookkeeping
from memex.text import injected
from memex.text.budget import utf8
from memex.text.secrets import mask_command

_FAILURE_BYTES = 640
_CLOSED = ("completed", "done", "cancelled", "deleted")


def history(caller: Caller) -> History:
    return History(caller.project.id, caller.session)


def as_prompt(text: str) -> Happening:
    typed = injected.strip(text).strip()
    return Happening("prompt", hashlib.sha256(utf8(typed)).hexdigest()[:8], typed)


def prompt(caller: Caller, text: str) -> None:
    with bookkeeping():
        if (happening := as_prompt(text)).text:
            history(caller).add(happening)


def edits(caller: Caller, changed: Sequence[str]) -> None:
    with bookkeeping():
        history(caller).add(*(Happening("edit", path.removeprefix(f"{caller.project.root}/")) for path in changed))


def todos(caller: Caller, items: Sequence[tuple[str, str, str]]) -> None:
    """Ids, texts and statuses. Without ids they are the whole list."""
    with bookkeeping():
        still_open = [Happening("todo", id or text, text) for id, text, status in items if status not in _CLOSED]
        is_whole = not any(id for id, _, _ in items)
        history(caller).add(*still_open, clearing="todo" if is_whole else None)
        history(caller).remove("todo", [id for id, _, status in items if status in _CLOSED])


def stored(caller: Caller, ref: str | None, what: str) -> None:
    with bookkeeping():
        if ref:
            history(caller).add(Happening("ref", ref, mask_command(what[:4000])[:300], ref))


def outcome(caller: Caller, command: str, *, failed: bool, output: str = "", ref: str | None = None) -> None:
    """A failure is kept until a command that covers it passes."""
    with bookkeeping():
        # Masked whole, since a password may be known only by a part that `core` takes off.
        past, command = history(caller), mask_command(command[:4000])
        if failed and not similar_commands.only_looks(command):
            from memex.digest import digest

            cause = digest(utf8(output), budget=_FAILURE_BYTES, command=command).text
            past.add(Happening("failure", similar_commands.core(command), _without_framing(cause), ref))
        elif not failed and (fixed := [f.key for f in past.of("failure") if similar_commands.covers(command, f.key)]):
            if similar_commands.hides_status(command) and _reports_failure(output):
                return
            past.remove("failure", fixed)
        else:
            return
        # A hook dismisses small output unread, unless its command has one of these words.
        names = (re.findall(r"\w+", similar_commands.short_name(key), re.ASCII) for key in events.recent_failures())
        files.write_atomic(
            paths.private_dir("run") / "watch", " ".join({found[-1] for found in names if found}).encode()
        )


def _reports_failure(output: str) -> bool:
    from memex.digest.scoring.failure_words import LIKELY, trouble

    return any(trouble(line[:400]).strength >= LIKELY for line in output.splitlines()[-5:])


def _without_framing(cause: str) -> str:
    return "\n".join(line for line in cause.splitlines() if not line.startswith("[memex"))

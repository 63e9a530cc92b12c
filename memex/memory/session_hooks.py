"""What hooks call so that an agent picks up where it left off. Imports stay light: see `memex.memory`."""

from contextlib import suppress
from dataclasses import replace

from memex import config
from memex.caller import Caller
from memex.errors import StorageError
from memex.memory.note_layout import ids_in
from memex.memory.settings import MemorySettings
from memex.memory.storage import banks
from memex.memory.worklog import commits, worktree
from memex.memory.worklog.markers import Markers
from memex.memory.worklog.sessions import Sessions


def start(caller: Caller, reason: str, *, spent: int = 0) -> str:
    """Mark where the session's work begins, and return what it should know; nothing if there is no memory."""
    if settings(caller).work_log:
        # A busy lock or a slow repository costs this session its log, and not its memory as well.
        with suppress(StorageError, OSError):
            is_new = reason not in ("resume", "compact")
            Sessions(caller.project).begin(caller.session, caller.platform or "", is_new=is_new)
    text = briefing(caller, spent=spent)
    if text and caller.session:
        with suppress(OSError):
            Markers(caller.project.id).add_shown(caller.session, ids_in(text))
    return text


def briefing(caller: Caller, *, spent: int = 0) -> str:
    """What `start` returns, with no marker. `spent` tokens of the budget have gone to a recap."""
    if not (visible := banks.visible(caller.project)):
        return ""
    from memex.memory.start_text import brief

    search = search_command(caller)
    limits = settings(caller)
    root, limits = caller.project.root, replace(limits, budget=limits.budget - spent)
    return brief(visible, worktree.branch(root), limits, search, lambda handoff: commits.count_since(root, handoff))


def end(caller: Caller) -> None:
    """Log what the session did, if it did anything."""
    if settings(caller).work_log:
        Sessions(caller.project).end(caller.session)


def recall(caller: Caller, prompt: str) -> str:
    """The notes that bear on `prompt` and are new to this conversation, or nothing."""
    if not (visible := banks.visible(caller.project)):
        return ""
    from memex.memory.prompt_recall import recalled

    markers, session = Markers(caller.project.id), caller.session or Sessions(caller.project).name("")
    shown, root = markers.shown(session), caller.project.root
    text = recalled(visible, prompt, shown=shown, settings=settings(caller), branch=worktree.branch(root))
    markers.add_shown(session, ids_in(text))
    return text


def settings(caller: Caller) -> MemorySettings:
    return config.load(MemorySettings, caller.project.root)


def search_command(caller: Caller) -> str:
    return "`memex memory search`" if caller.shell else "memex_search"

"""Holding a conversation of any length for a host that hands memex its context window."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from memex import config, index
from memex.conversation import database, journal, timeline
from memex.conversation.context import Conversation
from memex.conversation.member import BankNotes, Member
from memex.conversation.message import Message
from memex.conversation.model import Compaction, Context, Request
from memex.conversation.settings import EngineSettings


def begin(member: Member) -> None:
    """Open the session. A host may do so before every turn, so only the first time is journalled."""
    with _conversation(member) as conversation:
        is_new = conversation.open()
    if is_new:
        note(member, "bootstrap")


def keep(member: Member, messages: Sequence[Message], *, turn: str = "", heartbeat: bool = False) -> int | None:
    """Store messages that have just been said, and count the new ones. None if `turn` is a repeat."""
    with timeline.opened(member.user) as line:
        count = line.commit(member.thread, messages, turn)
    if count:
        note(member, "turn", messages=count, heartbeat=heartbeat or None)
    return count


def assemble(member: Member, request: Request) -> Context | None:
    with _conversation(member) as conversation:
        context = conversation.assemble(request)
    if context and context.compaction:
        _note_compaction(member, context.compaction, "threshold")
    return context


def compact(member: Member, budget: int, *, target: int | None = None, force: bool = False) -> Compaction | None:
    with _conversation(member) as conversation:
        done = conversation.compact(budget, target=target, force=force)
    if done:
        _note_compaction(member, done, "forced" if force else "requested")
    return done


def reset(member: Member, history: Sequence[Message]) -> None:
    """Begin a new conversation in the session. `history` may hold a turn that was cut short, and never committed."""
    with _conversation(member) as conversation:
        conversation.reset(history)


def note(member: Member, event: str, /, **details: object) -> None:
    session = member.name or member.session
    journal.record(event, member.platform or "", session, {**details, "user": session and member.user})


def rebuild() -> int:
    """Index every user's messages anew from their originals, and count them."""
    database.empty(keep_views=True)
    search = config.load(index.SearchSettings)
    for user in (counts := timeline.users()):
        with timeline.opened(user) as line:
            if search.semantic:
                index.embed(line.scope, search.model)
    return sum(counts.values())


@contextmanager
def _conversation(member: Member) -> Iterator[Conversation]:
    with timeline.opened(member.user) as line:
        yield Conversation(line, member.thread, BankNotes(member), config.load(EngineSettings))


def _note_compaction(member: Member, done: Compaction, reason: str) -> None:
    note(member, "compaction", reason=reason, messages=done.messages, before=done.before, after=done.after)

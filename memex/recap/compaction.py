"""Carrying a conversation over a compaction: keep it searchable before, and recap it after."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from memex import config
from memex.caller import Caller
from memex.hosts import transcripts
from memex.hosts.transcripts import Message
from memex.memory.settings import MemorySettings
from memex.recap import recording, rendering
from memex.recap.history import Kind
from memex.text import injected
from memex.text.budget import clip, size

SOURCE = "conversation"
_RECAP_SHARE = 0.6
"""Of the tokens that a conversation starts with. Memory gets what the recap leaves."""
_PART_BYTES = 500_000
_LONGEST_RESULT = 32_000


def archive(caller: Caller, transcript: Path | None) -> None:
    """Index the conversation so far: its transcript, or the user's messages where there is none to read."""
    from memex import index

    history = recording.history(caller)
    messages = list(transcripts.read(caller.platform or "", transcript)) if transcript else []
    recorded = history.of("prompt")
    if typed := [recording.as_prompt(message.text) for message in messages if message.role == "user"]:
        # The transcript also has what was typed before memex was installed.
        history.add("prompt", *typed, *recorded, replace_all=True)
    for number, text in enumerate(_parts(messages or [Message("user", each.text, 0, "") for each in recorded]), 1):
        origin = f"conversation:{caller.session}/{number}"
        index.put(index.Draft(caller.project.id, origin, SOURCE, index.CONVERSATION, "Earlier in a conversation", text))


def recap_of(caller: Caller) -> str:
    happened = {kind: recording.history(caller).of(kind) for kind in get_args(Kind)}
    budget = int(config.load(MemorySettings, caller.project.root).budget * _RECAP_SHARE)
    way_back = f'For anything else from before the compaction: memex_search, source "{SOURCE}".'
    return rendering.render(happened, budget, way_back)


def _parts(messages: Sequence[Message]) -> Iterator[str]:
    """Markdown, cut in the same places each time, so that a later compaction stores only what is new."""
    part: list[str] = []
    length = 0
    for number, message in enumerate(messages, 1):
        text = injected.strip(message.text)
        if message.role == "tool":
            text = clip(text, _LONGEST_RESULT, "… [the rest is in the host's transcript]")
        quoted = text.replace("\n", "\n> ")
        part.append(f"## {message.role} {number}\n\n> {quoted}\n")
        if (length := length + size(text)) > _PART_BYTES:
            yield "\n".join(part)
            part, length = [], 0
    if part:
        yield "\n".join(part)

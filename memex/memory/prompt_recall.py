"""Which notes a prompt calls for. An unrelated note misleads the agent, so only a strong match counts."""

import math
import re
import time
from collections.abc import Collection, Sequence

from memex.memory import finding, indexing, note_layout
from memex.memory.settings import MemorySettings
from memex.memory.storage import notes
from memex.memory.storage.bank_folder import Bank
from memex.search import words
from memex.text import injected

_PROMPT_CHARACTERS = 2000
_CANDIDATES = 20
_ENOUGH = {"of the shorter text": 0.5, "of their mean length": 0.3}
"""A match is strong if the shared words are this much of either of these."""
_SMALL_TALK = """add adds agree ahead anything back carry continue cool don down everything file files fine first got
    great hello here hey hi instead keep last lets lgtm ll looks new next nice nope off ok okay perfect proceed re
    right sounds stop sure thank thanks today ve wait work wrong yeah yep yes yet"""
_QUESTION = re.compile(r"(?i)[?？]|^(?:how|what|when|where|which|who|why)\b")
_EMPTY_WORDS = words.FILLER | words.LIGHT | frozenset(_SMALL_TALK.split())


def recalled(
    banks: Sequence[Bank],
    prompt: str,
    *,
    shown: Collection[str],
    settings: MemorySettings,
    title: str = "Related to this message",
    branch: str = "",
) -> str:
    """The notes that bear on `prompt`, apart from those that were `shown`, as text for the agent; or nothing."""
    if not banks or not (asked := _question(prompt)):
        return ""
    hits = [hit for hit in finding.best_notes(banks, asked, _CANDIDATES) if _fits(asked, indexing.note_of(hit), shown)]
    hits = finding.with_newer(banks, hits[: settings.recall_notes], settings.recall_notes, retired=False)
    hits = hits if any(hit.document.meta["id"] not in shown for hit in hits) else []
    part = note_layout.Part(title, [indexing.note_of(hit)._replace(path=hit.document.origin) for hit in hits], 1.0)
    text = note_layout.Briefing(note_layout.OPENING, "", settings.recall_budget, branch, time.time()).render([part])
    indexing.count_as_used(hit.document for hit in hits if hit.document.meta["id"] in note_layout.ids_in(text))
    return text


def _question(prompt: str) -> str:
    """What to search for, or nothing for "yes", "continue" and a bare slash command."""
    typed = re.sub(r"^/[\w:-]+(?:\s|$)", "", injected.strip(prompt).strip())
    if len(typed) > _PROMPT_CHARACTERS:
        # The request stands before or after what was pasted.
        typed = f"{typed[: _PROMPT_CHARACTERS // 2]}\n{typed[-_PROMPT_CHARACTERS // 2 :]}"
    return typed if len(_stems(typed)) >= _fewest_words(typed) or _names(typed) else ""


def _fits(asked: str, note: notes.Note, shown: Collection[str]) -> bool:
    """Whether `note` is current, new to the conversation, and a strong match."""
    if note.id in shown or note.kind == notes.LOG or (note.archived and note.kind == notes.HANDOFF):
        return False
    wanted, held = _stems(asked), _stems(note.text)
    enough = min(
        _ENOUGH["of the shorter text"] * min(len(wanted), len(held)),
        _ENOUGH["of their mean length"] * math.sqrt(len(wanted) * len(held)),
    )
    return bool(_names(asked) & _names(note.text)) or len(wanted & held) >= max(enough, _fewest_words(asked))


def _fewest_words(asked: str) -> int:
    """One word in common is chance, unless it is all that a question asks about."""
    return 1 if _QUESTION.search(asked) and len(_stems(asked)) == 1 else 2


def _stems(text: str) -> set[str]:
    return {words.stem(word) for word in words.split(text) if len(word) > 1 and word not in _EMPTY_WORDS}


def _names(text: str) -> set[str]:
    """Identifiers and file names, one of which in common is enough."""
    found = (word.strip("./") for word in re.findall(r"[A-Za-z0-9_./]{6,}", text))
    return {word.rpartition("/")[2] for word in found if re.search(r"\w_\w|^[a-z]+[A-Z]|\w\.[a-z]{2,4}$", word)}

"""Which notes a prompt calls for. A wrong note costs more than a missed one, so a match must be strong."""

import math
import re
from collections.abc import Collection, Sequence

from memex import index
from memex.memory import indexing
from memex.memory.storage import notes
from memex.search.terms import UNSPACED, fold, pairs
from memex.text import injected

_PROMPT_CHARACTERS = 2000
_MOST_OF_THE_PROMPT = 0.6
_MUCH_OF_THE_NOTE = 0.5
_QUESTION = re.compile(r"(?i)[?？]|^(?:how|what|when|where|which|who|why)\b")
_ENDING = re.compile(r"(?<=...)(?:ings?|ied|ies|ed|es|e|s|(?<![aeiou])y(?:ing)?)$")
_SMALL_TALK = """
a about after again agree ahead all already also am an and any anything are as at back be because been before being
both but by can carry continue cool could did do does doing done don down else everything fine first for from get
give go going good got great had has have he hello help her here hey hi him his how i if in instead into is it its
just keep know last let lets lgtm like ll look looks make may me more most much must my need next nice no nope not
now of off ok okay on once one only or other our out over perfect please proceed re really right same see she should
so some something sounds still stop such sure take tell than thank thanks that the their them then there these they
thing things think this those to too try up us use ve very want was way we well were what when where which while who
why will with work would yeah yep yes yet you your
add adds file files new wait happen happened happening mean means time today wrong
"""
_EMPTY_WORDS = frozenset(_SMALL_TALK.split())


def question(prompt: str) -> str:
    """What to search for, or nothing for "yes", "continue" and a bare slash command."""
    typed = re.sub(r"^/[\w:-]+(?:\s|$)", "", injected.strip(prompt).strip())
    if len(typed) > _PROMPT_CHARACTERS:
        # The request stands before or after what was pasted.
        typed = f"{typed[: _PROMPT_CHARACTERS // 2]}\n{typed[-_PROMPT_CHARACTERS // 2 :]}"
    return typed if len(_stems(typed)) >= _fewest_words(typed) or _names(typed) else ""


def choose(asked: str, hits: Sequence[index.Hit], shown: Collection[str], limit: int) -> list[index.Hit]:
    """The best hits that match strongly, one for each note that has not been `shown`."""
    chosen: dict[str, index.Hit] = {}
    for hit in hits:
        note = indexing.note_of(hit)
        is_past = note.kind == notes.LOG or (note.archived and (note.kind == notes.HANDOFF or notes.doubt(note)))
        if note.id not in shown and not is_past and _is_strong(asked, hit):
            chosen.setdefault(note.id, hit)
    return list(chosen.values())[:limit]


def _is_strong(asked: str, hit: index.Hit) -> bool:
    wanted, held = _stems(asked), _stems(hit.text)
    shared = len(wanted & held)
    if _names(asked) & _names(hit.text):
        return True
    if shared < _fewest_words(asked):
        return False
    if hit.coverage >= _MOST_OF_THE_PROMPT or shared >= _MUCH_OF_THE_NOTE * min(len(wanted), len(held)):
        return True
    # Long texts share some words by chance, so the more there are, the more must be shared.
    return shared >= 0.3 * math.sqrt(len(wanted) * len(held))


def _fewest_words(asked: str) -> int:
    """One word in common is chance, unless it is all that a question asks about."""
    return 1 if _QUESTION.search(asked) and len(_stems(asked)) == 1 else 2


def _stems(text: str) -> set[str]:
    """Rough stems: enough to tell how much two texts share, which the ranking does not say."""
    folded = fold(text)
    words = {word for word in re.findall(r"[^\W_]{2,}", UNSPACED.sub(" ", folded)) if word not in _EMPTY_WORDS}
    stems = {re.sub(r"(.)\1$", r"\1", _ENDING.sub("", word))[:6] for word in words}
    return stems | {pair for run in UNSPACED.findall(folded) for pair in pairs(run)}


def _names(text: str) -> set[str]:
    """Identifiers and file names, one of which in common is enough."""
    words = (word.strip("./") for word in re.findall(r"[A-Za-z0-9_./]{6,}", text))
    return {word.rpartition("/")[2] for word in words if re.search(r"\w_\w|^[a-z]+[A-Z]|\w\.[a-z]{2,4}$", word)}

"""How likely a message is to be asked about later, judged from the message alone. No I/O."""

import math
import re

from memex.conversation.message import TOOL
from memex.conversation.weights import WEIGHTS
from memex.search import words

_JUDGED = 600
_NAME_FIRST = re.compile(r"(?:[\[(][^\])\n]{0,60}[\])] ?)?([^\W\d_]+(?: [^\W\d_]+)?)(?: \([^)\n]{0,60}\))?: ")
_LABELS = {"note", "noted", "done", "ok", "okay", "error", "warning", "update", "summary", "question", "answer"}
_FIRST_PERSON = re.compile(r"(?i)\b(?:i|my|me|we|our)\b")
_WHEN = re.compile(r"(?i)\b(?:ago|last|next|recently|tomorrow|tonight|since|week(?:end)?|month|years?|\w+day)\b")
_PARTICULAR = re.compile(r'(?<=[a-z] )[A-Z]\w+|\d+|"[^"\n]+"|`[^`\n]+`')
_TO_KEEP = re.compile(r"(?i)\b(?:remember|always|never|prefer|decided?|important|don't forget|from now on)\b")
_COMMON = words.FILLER | words.LIGHT


def speaker_in(text: str) -> str:
    """The name before a line such as `Ada: hello`, which is how group chats arrive."""
    found = _NAME_FIRST.match(text)
    return found[1] if found and found[1].istitle() and found[1].lower() not in _LABELS else ""


def subjects(text: str) -> set[str]:
    """The stems of the words that say what the start of `text` is about."""
    found = words.split(text[:_JUDGED])
    return {words.stem(word) for word in found if word not in _COMMON and word.isalpha() and len(word.encode()) > 2}


def salience(role: str, text: str, new_subjects: int) -> float:
    """In log-odds. It is high for new subjects, names, numbers, dates and what people say about themselves."""
    start = text[:_JUDGED]
    if role == TOOL:
        return WEIGHTS.tool_subjects * math.log1p(new_subjects)
    return (
        WEIGHTS.new_subjects * math.log1p(min(new_subjects, 15))
        + WEIGHTS.particulars * math.log1p(min(len(_PARTICULAR.findall(start)), 4))
        + WEIGHTS.first_person * math.log1p(len(_FIRST_PERSON.findall(start)))
        + WEIGHTS.when * bool(_WHEN.search(start))
        + WEIGHTS.to_keep * bool(_TO_KEEP.search(start))
    )

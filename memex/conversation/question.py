"""What a prompt asks of memory: its terms, whose words it is after, and from when. No I/O."""

import re
from dataclasses import dataclass
from datetime import date

from memex.conversation.message import ASSISTANT, USER
from memex.search import dates, languages, query
from memex.search.query import Shape, Term
from memex.search.terms import fold
from memex.text import injected

_CHARACTERS = 1500
_TERMS = 32
_ASKS = re.compile(
    r"(?i)[?？؟]|^\W*(?:how|what|when|where|which|who|whose|why)\b"
    r"|\b(?:remind me|recall|tell me|give me|you remember|(?:i|we|you) (?:said|told|mentioned|discussed|decided))\b"
)
_SMALL_TALK = frozenset({"yes", "yeah", "ok", "okay", "thanks", "thank", "hi", "hello", "hey", "continue", "sure"})


@dataclass(frozen=True)
class Question:
    text: str
    terms: tuple[Term, ...]
    is_lookup: bool
    """It asks for something, so a weak match is worth showing."""
    role: str
    """Whose words it seems to be after, if it says."""
    names: frozenset[str]
    """Its capitalised words, folded."""
    period: dates.Period | None


def understand(prompt: str, today: date) -> Question:
    text = injected.strip(prompt).strip()
    if len(text) > _CHARACTERS:
        # The request stands before or after what was pasted.
        text = f"{text[-_CHARACTERS // 2 :]}\n{text[: _CHARACTERS // 2]}"
    # In a prompt, unlike a search, `-word` excludes nothing, and a quoted phrase need not occur.
    parsed = query.parse(re.sub(r"(?<!\S)-(?=\w)", "", text))
    found = tuple(term for term in parsed.terms if not _is_empty(term))[:_TERMS]
    role = USER if re.search(r"(?i)\b(?:i|my|mine)\b", text) else ASSISTANT if re.search(r"(?i)\byou\b", text) else ""
    names = frozenset(fold(word) for word in query.WORD.findall(text) if word.istitle())
    return Question(text, found, bool(_ASKS.search(text)), role, names, dates.asked_about(text, today)[0])


def is_exact(term: Term) -> bool:
    """An identifier, a number or a quoted phrase: text that means one thing."""
    if term.shape is Shape.LITERAL:
        return not term.text.replace("-", "").isalpha()
    return (
        len(term.text) > 2 and any(map(str.isdigit, term.text)) and not re.fullmatch(r"20\d\d|\d+[a-z]{2}", term.text)
    )


def _is_empty(term: Term) -> bool:
    is_filler = term.text in languages.FILLER.get(term.language, ()) and len(term.text) > 3
    return term.shape is Shape.WORD and (term.text in _SMALL_TALK or is_filler)

"""What a prompt asks of memory: its terms, whose words it is after, and from when. No I/O."""

import calendar
import re
import time
from dataclasses import dataclass

from memex.conversation.message import ASSISTANT, USER
from memex.search import languages, query
from memex.search.dates import MONTHS
from memex.search.query import Shape, Term
from memex.search.terms import fold
from memex.text import injected

DAY = 86_400
_CHARACTERS = 1500
_TERMS = 32
_ASKS = re.compile(
    r"(?i)[?？؟]|^\W*(?:how|what|when|where|which|who|whose|why)\b"
    r"|\b(?:remind me|recall|tell me|give me|you remember|(?:i|we|you) (?:said|told|mentioned|discussed|decided))\b"
)
_DATE = re.compile(
    rf"(?i)(?:\b(\d\d?)(?:st|nd|rd|th)?(?: of)? )?\b((?-i:May)|{'|'.join(m for m in MONTHS if m != 'may')})\b"
    r"(?: (\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(20\d\d))?"
)
_ISO_DATE = re.compile(r"\b(20\d\d)-(0[1-9]|1[0-2])-(\d\d)\b")
_DAYS_AGO = {"yesterday": (2, 0.25), "last week": (14, 3), "last month": (62, 14)}
_SMALL_TALK = frozenset({"yes", "yeah", "ok", "okay", "thanks", "thank", "hi", "hello", "hey", "continue", "sure"})

Span = tuple[float, float]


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
    spans: tuple[Span, ...]
    """The stretches of time that it names. A message in more of them fits better."""


def understand(prompt: str, now: float) -> Question:
    text = injected.strip(prompt).strip()
    if len(text) > _CHARACTERS:
        # The request stands before or after what was pasted.
        text = f"{text[-_CHARACTERS // 2 :]}\n{text[: _CHARACTERS // 2]}"
    # A prompt is not a search box: `-word` excludes nothing, and a quoted phrase is only one more term.
    parsed = query.parse(re.sub(r"(?<!\S)-(?=\w)", "", text))
    found = tuple(term for term in parsed.terms if not _is_empty(term))[:_TERMS]
    role = USER if re.search(r"(?i)\b(?:i|my|mine)\b", text) else ASSISTANT if re.search(r"(?i)\byou\b", text) else ""
    names = frozenset(fold(word) for word in query.WORD.findall(text) if word.istitle())
    return Question(text, found, bool(_ASKS.search(text)), role, names, _spans(text, now))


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


def _spans(text: str, now: float) -> tuple[Span, ...]:
    if iso := _ISO_DATE.search(text):
        year, month, day = map(int, iso.groups())
    elif named := _DATE.search(text):
        month, day, today = MONTHS.index(named[2].lower()) + 1, int(named[1] or named[3] or 0), time.gmtime(now)
        year = int(named[4] or today.tm_year - (month > today.tm_mon))
    else:
        lower = text.lower()
        return tuple((now - far * DAY, now - near * DAY) for words, (far, near) in _DAYS_AGO.items() if words in lower)
    start = calendar.timegm((year, month, 1, 0, 0, 0))
    # People tell of a day in the week that follows it.
    whole_month, week = (start, start + 38 * DAY), (start + (day - 2) * DAY, start + (day + 8) * DAY)
    return (whole_month, week) if day else (whole_month,)

"""A text as the words that two texts are compared by. Identifiers give their parts too."""

import re
import threading
from functools import lru_cache

import Stemmer

from memex.search import terms

ENGLISH, VIETNAMESE = "english", "vietnamese"

_FILLER_TEXT = """a about also am an and any are as at be been being but by can could did do does doing for from had has
    have having he her hers him his how i if in into is it its many me might much my of on or our s shall she
    should so some such t than that the their theirs them then there these they this those to us was we were what
    when where which who whom whose why will with would you your"""
FILLER = frozenset(_FILLER_TEXT.split())
"""English words that only make a sentence of the others."""

_LIGHT_TEXT = """according actually after again against all along already always among another anything around based
    because become before big besides best between both called come consider considered currently describe described
    done during each either else even ever every exactly example explain feel get give go going good happen happened
    happens help just kind kinds know known large let like likely located long look made make mean means mention
    mentioned mentions more most must name named need no not now occur often once one only other out over own part
    people please possible really recently refer referred said same say see several since something sometimes soon
    sort still take tell term thing things think through time times too try type types typically under until up use
    used using usually very want way ways well whether while within without"""
LIGHT = frozenset(_LIGHT_TEXT.split())
"""English words that frame a question without being its subject. A small collection makes them look rare."""

LETTERS = {
    "russian": "[а-я]",
    "greek": "[α-ω]",
    "arabic": "[\u0621-\u064a]",
    "hindi": "[\u0900-\u097f]",
    "tamil": "[\u0b80-\u0bff]",
    "armenian": "[\u0561-\u0586]",
    VIETNAMESE: "[ơưđ\u1ea1-\u1ef9]",
    "turkish": "[ığ]",
}
"""The languages that a word shows by its letters alone."""

_ASCII_WORD = re.compile("[A-Za-z0-9]+")
_stemmers = threading.local()  # a Snowball stemmer may not be shared between threads


def split(text: str) -> list[str]:
    """The words in order, folded. `getUser_id` gives getuser, get, user and id; unspaced scripts give pairs."""
    if text.isascii():
        written = _ASCII_WORD.findall(text)
    else:
        spaced = re.sub(f"[{terms.UNSPACED_LETTERS}]+", _in_pairs, terms.unaccent(text))
        written = re.findall(terms.WORD, spaced)
    return [part for word in written for part in _with_parts(word)]


def stems(text: str) -> list[str]:
    return list(map(stem, split(text)))


def keywords(text: str) -> list[str]:
    """The stems of the words that are not English filler, each once, in order."""
    return list(dict.fromkeys(stem(word) for word in split(text) if word not in FILLER))


@lru_cache(maxsize=32768)
def stem(word: str, language: str = "") -> str:
    """The stem of a folded word. With no language, its script decides, and Latin letters count as English."""
    if not language:
        found = stem(word, of_letters(word) or ENGLISH)
        # Folding can make a word look inflected: файл, as фаил, would lose all but two letters.
        return found if len(found) > 2 or word.isascii() else word
    known = vars(_stemmers)
    if language not in known:
        known[language] = Stemmer.Stemmer(language, 0) if language in Stemmer.algorithms() else None
    return str(known[language].stemWord(word)) if known[language] else word


def root(word: str) -> str:
    """What the forms of a folded word begin with, for a search by substring: run for running, retr for retries."""
    start = word[: terms.shared_start(word, stem(word).removesuffix("i"))]
    return start if len(start) >= 3 else word


def of_letters(word: str) -> str | None:
    """The language that the letters of a word in lower case belong to."""
    if word.isascii():
        return None
    return next((language for language, letters in LETTERS.items() if re.search(letters, word)), None)


def _in_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(terms.pairs(run[0])) or run[0]} "


def _with_parts(word: str) -> list[str]:
    if word.islower():
        return [word]
    parts = terms.parts(word)
    return [each.lower() for each in (parts if len(parts) == 1 else [word, *parts])]

"""A note's text as the words that carry its meaning."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memex.memory import lexicon

PLAIN, NUMBER, EXACT = "plain", "number", "exact"
NOT = "not"
_PHRASES = [(re.compile(pattern, re.IGNORECASE), plain) for pattern, plain in lexicon.PHRASES]
_QUOTES = str.maketrans("‘’“”—–。、", "''\"\"  " + "  ")
_PREPOSITIONS = frozenset().union(*lexicon.PREPOSITIONS)
_OPENING = re.compile(r"(?i)\s*(?:[-*•]\s+)?[(\[*]*([a-z' -]{2,60}?)[)\]*]*(?:[:,;.!\]]\**\s|\s[-—–]\s|—|\sthat\s)")
_FRONTED = re.compile(
    r"(?is)^((?:in|on|at|for|from|to|with|every|before|after|if|when|unless|because|since|during) [^,]+), "
    r"((?:(?!\. )[^,])+)$"
)
"""A clause that was moved to the front, and the rest."""
_NO_COMMA = re.compile(
    r"(?i)^((?:in|on|at|for|from|every|before|after|during) (?![a-z]+ing the )(?:[^\s,]+ ){1,4}?)(?=(?:the|we) )"
)
"""Such a clause with no comma after it."""
_CLOSING = re.compile(r"(?i)(?:[,;.]\s|\s[-—–]\s|\s[(\[])([a-z', -]{2,60})[)\].!\s]*$")


class Word(NamedTuple):
    key: str
    """The same for its inflections and synonyms."""
    spelling: str
    sort: str
    before: frozenset[str]
    """The prepositions that lead to it."""
    is_name: bool = False
    """It is in code quotes, or has a capital inside a sentence."""
    has_article: bool = False
    is_joined: bool = False
    """Nothing stands between it and the word before."""
    is_passive: bool = False


Words = tuple[Word, ...]


@lru_cache(maxsize=50_000)
def words(text: str) -> Words:
    text = _without_framing(unicodedata.normalize("NFKC", text).replace("’", "'"))
    has_names = len(re.findall(r"\b[a-z]", text)) > 0
    text = _in_plain_order(text)
    for pattern, plain in _PHRASES:
        text = pattern.sub(plain, text)
    text = _in_plain_order(text)
    found: list[Word] = []
    before: set[str] = set()
    has_article = is_joined = after_auxiliary = False
    for piece, is_code, is_first in _pieces(text.translate(_QUOTES)):
        lower = piece.casefold()
        is_name = is_code or (has_names and not is_first and piece != lower)
        is_fixed = is_code is None or (is_name and lower in lexicon.ALSO_NAMES)
        if lower in _PREPOSITIONS and not is_fixed:
            before.add(lower)
            is_joined = False
        elif lower in lexicon.EMPTY and not is_fixed:
            has_article, is_joined = lower in lexicon.ARTICLES, False
            after_auxiliary |= lower in lexicon.AUXILIARIES
        else:
            key, spelling, sort = _meaning(piece, after_number=bool(found) and found[-1].sort == NUMBER)
            if "by" in before and found and found[-1].spelling == "used":
                before.add("of")  # The port used by a service is the port of that service.
            is_passive = after_auxiliary and not (before or has_article) and re.fullmatch(lexicon.PARTICIPLE, lower)
            flags = map(bool, (is_name, has_article, is_joined, is_passive))
            found.append(Word(key, spelling, sort, frozenset(before), *flags))
            before, has_article, is_joined, after_auxiliary = set(), False, True, after_auxiliary and key == NOT
    return tuple(_active(found))


def _in_plain_order(text: str) -> str:
    """Turns "On Friday the job runs" into "the job runs on Friday"."""
    if "," not in text and (opening := _NO_COMMA.match(text)) and opening[1].split()[-1].lower() not in _PREPOSITIONS:
        text = f"{opening[1].rstrip()}, {text[opening.end() :]}"
    return _FRONTED.sub(lambda found: f"{found[2].rstrip('.! ')} {found[1][0].lower()}{found[1][1:]}", text)


def _active(said: list[Word]) -> list[Word]:
    """In the order of "Ann retries uploads twice", where the text has "Uploads are retried twice by Ann"."""
    agents = [position for position, word in enumerate(said) if "by" in word.before]
    if len(agents) != 1 or any(word.key in lexicon.GOVERNING for word in said[: agents[0]]):
        return said
    first = agents[0]
    verbs = [n for n, word in enumerate(said[:first]) if n and word.spelling.endswith("ed") and not word.is_joined]
    if len(verbs) != 1 or (verb := verbs[0]) == first - 1 or said[first].sort != PLAIN or said[first].key in _DAYS:
        return said
    end = next((n for n in range(first + 1, len(said)) if not said[n].is_joined), len(said))
    return [*said[first:end], said[verb]._replace(is_passive=False), *said[:verb], *said[verb + 1 : first], *said[end:]]


def contrast(one: str, other: str) -> bool:
    """Whether little words or an ending set two texts apart: "is" and "was", "blocks" and "blocked"."""
    texts = [_without_framing(text.replace("’", "'")).lower() for text in (one, other)]
    found = [
        [{form for form in group if re.search(rf"\b(?:{form})\b", text)} for text in texts]
        for group in lexicon.CONTRASTS
    ]
    if any(first and second and first.isdisjoint(second) for first, second in found):
        return True
    (first_past, first_later), (second_past, second_later) = map(_tenses, texts)
    return bool((first_past - second_past) & second_later or (second_past - first_past) & first_later)


def _tenses(text: str) -> tuple[set[str], set[str]]:
    """The stems of what may be verbs in the past, and in the present or future."""
    is_passive = re.search(r"\b(?:is|are|be|been|gets?|has|have)\b", text)
    past = [] if is_passive else re.findall(r"\b[a-z]{2,}(?<!e)ed\b", text)
    return set(map(stem, past)), set(map(stem, re.findall(r"(?<=\bwill )[a-z]+|\b[a-z]+s\b", text)))


def stem(word: str) -> str:
    """Little but inflections goes. A full stemmer takes `production` for `product`."""
    word = lexicon.SYNONYMS.get(word, word)
    if len(word) > 3:
        word = re.sub(r"ie[sd]$", "y", word)
        word = re.sub(r"(?<![su])s$", "", word)
        word = lexicon.SYNONYMS.get(word, word)
    word = re.sub(r"(?<=....)ation$", "ate", word)
    bare = re.sub(r"(?<=..)(?:ing|(?<!e)ed)$", "", word)
    if bare != word and re.search("[aeiouy]", bare):
        word = re.sub(r"([^lsz])\1$", r"\1", bare) if len(bare) > 3 else bare
        word = lexicon.SYNONYMS.get(word) or lexicon.SYNONYMS.get(f"{word}e") or word
    return word.removesuffix("e") if len(word) > 2 else word


VERB_GROUPS = [frozenset(map(stem, group)) for group in lexicon.LIGHT_VERBS]
VERBS = frozenset().union(*VERB_GROUPS)
NOUNS = frozenset(map(stem, lexicon.LIGHT_NOUNS))
LIGHT = VERBS | NOUNS
_DAYS = frozenset(map(stem, lexicon.DAYS))


def _meaning(piece: str, *, after_number: bool) -> tuple[str, str, str]:
    lower = piece.casefold()
    if lower in lexicon.NEGATIONS:
        return NOT, NOT, PLAIN
    if lower in lexicon.NUMBERS or re.fullmatch(r"[-+]?\d[\d.:]*", lower):
        return lexicon.NUMBERS.get(lower, lower), lexicon.NUMBERS.get(lower, lower), NUMBER
    if after_number and lower in lexicon.UNITS:
        lower = lexicon.UNITS[lower]
    if lower.isalpha() or lower in lexicon.SYNONYMS:
        is_plural = lower[:-1] in lexicon.DAYS or (piece[:-1].isupper() and piece.endswith("s"))
        spelling = lower[:-1] if is_plural else lexicon.SYNONYMS.get(lower, lower)
        return stem(spelling), spelling, PLAIN
    # -v and -V are two options.
    exact = piece if re.fullmatch(r"-[A-Za-z]{1,3}", piece) else lower.removeprefix("./").rstrip("/") or lower
    return exact, exact, EXACT


def _pieces(text: str) -> Iterator[tuple[str, bool | None, bool]]:
    """Each word, whether it is code (None for a part of a hyphenated name), and whether it starts a sentence."""
    is_first, in_code = True, False
    for chunk in text.split():
        is_code = in_code or "`" in chunk
        in_code ^= chunk.count("`") % 2 == 1
        bare = re.sub(r"^(?:[\"'`(\[]|\*+(?=[\w`]+\b(?!\.\w)))+|(?<=.)[\"'`)\],;:.!]+$", "", chunk)
        bare = re.sub(r"(?<=[\w`.:])[\"'`)\],;:.!]*\*\*$", "", bare).replace("`", "")
        bare, owns = re.subn(r"(?i)(?<=\w)'s$", "", bare)
        if measure := re.fullmatch(r"(\d[\d.:]*)-?([a-zA-Z]{1,12}|%)", bare):
            yield from ((part, False, False) for part in measure.groups())
        elif re.fullmatch(r"[^\W\d_]+(?:-[^\W\d_]+)+", bare):
            yield from ((part, is_code or None, False) for part in bare.split("-"))
        elif is_code or bare.strip("-*•#=:,;.!"):
            yield bare or chunk, is_code, is_first
        if owns:
            yield "'s", False, False
        is_first = chunk.endswith((".", ":", "!", "?")) or (is_first and not bare.strip("-*•#"))


def _without_framing(text: str) -> str:
    while (opening := _OPENING.match(text)) and _is_framing(opening[1]) and len(text[opening.end() :].split()) > 1:
        text = text[opening.end() :]
    while (closing := _CLOSING.search(text, max(0, len(text) - 80))) and _is_framing(closing[1]):
        text = text[: closing.start()]
    return text


def _is_framing(clause: str) -> bool:
    said = re.findall(r"[a-z]+", re.sub(r"(?:do not|don't|never) forget|'\w+", "", clause.lower())) or ["note"]
    if lexicon.TIMES.issuperset(said):
        return False
    # Alone, these may say whom or when a note is for.
    if said[-1] in ("user", "team", "review", "session", "update", "true", "right") and said[0] in ("for", "in", "on"):
        return "team" in said
    return all(word in lexicon.FRAMING or word in lexicon.EMPTY for word in said)

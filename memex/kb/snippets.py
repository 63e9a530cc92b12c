"""The window of a passage that most likely holds the answer.

Each sentence gets a likelihood from the query terms in it. The snippet is the window, as long as the
limits allow, that covers the most likelihood.
"""

import math
import re
import textwrap
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from memex.kb import ranking, terms
from memex.kb.matching import Match, Matcher

CHARACTERS_PER_WORD = 8
SHARPNESS = 5.0
TITLED = 0.6
OPENING = 0.3
FOLLOWING = 0.2
CUT_SENTENCE = 0.85

_SENTENCE_END = re.compile(r"[.!?;؟।](?<!\b[A-Z]\.)[\"'”)\]]*[ \t]+(?![a-z])|[。！？；][”」）]?|\n\n++|\n(?![a-z])")
_PADDING = re.compile(r" (?<=\S )[ \t]{2,}| {40,}")
_IDEOGRAPH = re.compile(f"[{terms.IDEOGRAPHS}]")
_THAI = re.compile(f"[{terms.THAI_LIKE}]")
_THAI_PAUSE = re.compile(f"(?<=[{terms.THAI_LIKE}]{{12}}) (?=[{terms.THAI_LIKE}]{{4}})")


def snippet(text: str, matcher: Matcher, weights: Sequence[float], words: int, title: str = "") -> str:
    """`title` is the heading that `text` comes straight after, if any: its first sentence is about that."""
    text = _tidy(text)
    if _reach(text, words) == len(text):
        return textwrap.dedent(text)
    ends = _SENTENCE_END.finditer(text), _THAI_PAUSE.finditer(text if _THAI.search(text) else "")
    bounds = sorted({0, *(end.end() for found in ends for end in found), len(text)})
    found = _matches_by_sentence(text, bounds, matcher)
    likelihoods = _likelihoods(found, ranking.strongest(matcher.find(terms.unaccent(title))), weights)
    best = sorted(range(len(found)), key=lambda index: -likelihoods[index])[:3]

    windows: set[tuple[int, int]] = set()
    for index in best:
        starts = bounds[max(0, index - 2) : index + 1]
        if (
            bounds[index + 1] - bounds[index] > _limit(text[bounds[index] : bounds[index + 1]], words) // 2
        ):  # it may not fit whole
            spots = {bounds[index] + match.start for match in found[index][:12]}
            starts += [_word_start(text, spot, bounds[index], words) for spot in spots]
        for start in starts:
            windows.add((start, start + _reach(text[start : start + words * CHARACTERS_PER_WORD + 1], words)))
        for end in bounds[index + 1 : index + 3]:
            windows.add((end - _reach(text[max(0, end - words * CHARACTERS_PER_WORD - 1) : end][::-1], words), end))

    def worth(window: tuple[int, int]) -> tuple[float, bool, int]:
        start, end = window
        total = 0.0
        for index in range(bisect_right(bounds, start) - 1, bisect_left(bounds, end)):
            first, last = bounds[index], bounds[index + 1]
            total += likelihoods[index] * _share(found[index], weights, last - first, start - first, end - first)
        return round(total, 6), start in bounds, -start

    return _shown(text, *max(windows, key=worth), bounds)


def starting_at(text: str, start: int, words: int) -> str:
    """As much as fits from `start`, or all of a text that fits whole."""
    whole = _tidy(text)
    if _reach(whole, words) == len(whole):
        return textwrap.dedent(whole)
    rest = _tidy(text[start:])
    shown = _shown(rest, 0, _reach(rest, words), [0, len(rest)])
    return f"…{shown}" if text[start - 1 : start] not in ("", "\n") else shown


def _tidy(text: str) -> str:
    return _PADDING.sub("  ", "\n".join(map(str.rstrip, text.split("\n")))).strip("\n")


def _matches_by_sentence(text: str, bounds: Sequence[int], matcher: Matcher) -> list[list[Match]]:
    """Each sentence's matches, placed from its own start. Folding may change a length, so it is done by sentence."""
    sentences = [terms.unaccent(text[start:end]) for start, end in pairwise(bounds)]
    starts = [0, *accumulate(map(len, sentences))]
    found: list[list[Match]] = [[] for _ in sentences]
    for start, term, strength in matcher.find("".join(sentences), most=400):
        index = min(bisect_right(starts, start), len(sentences)) - 1
        scale = (bounds[index + 1] - bounds[index]) / max(1, len(sentences[index]))
        found[index].append(Match(int((start - starts[index]) * scale), term, strength))
    return found


def _likelihoods(found: Sequence[Sequence[Match]], titled: dict[int, float], weights: Sequence[float]) -> list[float]:
    present = [ranking.strongest(matches) for matches in found]
    present[0] |= titled
    # A term that is all over the passage says little about where in it the answer is.
    spread = Counter(term for sentence in present for term in sentence)
    local = [
        math.sqrt(weight / max(1, spread[term])) * (TITLED if term in titled else 1)
        for term, weight in enumerate(weights)
    ]
    scores = [
        sum(local[term] * strength for term, strength in sentence.items()) + 0.3 * ranking.adjacency(local, matches, 20)
        for sentence, matches in zip(present, found, strict=True)
    ]
    scores[0] += OPENING * sum(local[term] for term in titled)
    top = max(scores) or 1.0
    own = [math.exp(SHARPNESS * (score / top - 1)) for score in scores]
    # An answer often follows the sentence that names its subject.
    return [value + FOLLOWING * before for value, before in zip(own, [0.0, *own], strict=False)]


def _share(matches: Sequence[Match], weights: Sequence[float], length: int, start: int, end: int) -> float:
    """How much of a sentence's likelihood lies between `start` and `end`."""
    if start <= 0 and end >= length - 2:
        return 1.0
    by_length = (min(end, length) - max(start, 0)) / length
    total = sum(weights[term] * strength for term, strength in ranking.strongest(matches).items())
    inside = ranking.strongest([match for match in matches if start <= match.start < end - 4])
    by_terms = sum(weights[term] * strength for term, strength in inside.items()) / total if total else by_length
    return CUT_SENTENCE * (by_length + by_terms) / 2


def _limit(text: str, words: int) -> int:
    """The characters that a snippet of `text` may have, less two for the marks of a cut."""
    if not text.isascii():
        for script, per_word in ((_IDEOGRAPH, 2), (_THAI, 6)):
            if len(script.findall(text)) * 12 > len(text):
                return words * per_word - 2
    return words * CHARACTERS_PER_WORD - 2


def _reach(text: str, words: int) -> int:
    """How many characters from the start of `text` fit a snippet."""
    counted = re.match(rf"(?:\s*+\S++){{0,{words}}}", text[: words * CHARACTERS_PER_WORD + 1])
    end = min(counted.end() if counted else 0, words * CHARACTERS_PER_WORD - 2)
    end = min(end, _limit(text[:end], words))
    end = min(end, _limit(text[:end], words))  # what is left may be in another script
    if end < len(text) and not text[end].isspace():
        partial = re.search(r"\s[^\s\u0e00-\u9fff]{1,30}\Z", text[max(0, end - 31) : end])
        end -= len(partial[0]) if partial else 0
    return end


def _word_start(text: str, match: int, floor: int, words: int) -> int:
    """A place to begin, a little before a match."""
    start = max(floor, match - _limit(text[match : match + 80], words) // 4)
    space = text.find(" ", start, min(match, start + 20))
    return space + 1 if start > floor and space >= 0 else start


def _shown(text: str, start: int, end: int, bounds: Sequence[int]) -> str:
    body = text[start:end]
    opens = start in bounds or start + len(body) - len(body.lstrip()) in bounds
    closes = end in bounds or not text[end : bounds[bisect_left(bounds, end)]].strip()
    line_start = text.rfind("\n", 0, start) + 1
    indented = opens and start == line_start
    shown = textwrap.dedent(body).strip("\n").rstrip() if indented else body.strip()
    return f"{'' if opens else '…'}{shown}{'' if closes else '…'}"

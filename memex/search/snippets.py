"""The sentences of a passage that most likely hold the answer.

Each sentence gets a likelihood from the query terms in it and from its place. The likeliest are taken,
as far as the limits allow, and shown in their own order.
"""

import math
import re
import textwrap
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from memex.search import query, ranking, sentences, terms
from memex.search.matching import Match, Matcher

CHARACTERS_PER_WORD = 8
SHARPNESS = 5.0
TITLED = 0.5
CARRIED = 0.4
"""A sentence is still about what the one before it named."""
EXPECTED = 0.3
"""What a sentence gains by holding the kind of answer that is asked for, as a share of the best score."""
ANNOUNCED = 0.9
"""What follows a colon, such as a sample, is nearly as good as the sentence that announces it."""
APART = 0.5
"""What is left of a sentence's worth if it would stand apart from those already taken."""
PIECES = 3
_CONSIDERED = 40

_PADDING = re.compile(r" (?<=\S )[ \t]{2,}| {40,}")
_IDEOGRAPH = re.compile(f"[{terms.IDEOGRAPHS}]")
_THAI = re.compile(f"[{terms.THAI_LIKE}]")

Span = tuple[int, int]


class Room(NamedTuple):
    words: int
    characters: int

    def less(self, text: str) -> "Room":
        return Room(self.words - len(text.split()), self.characters - len(text))


class Sentence(NamedTuple):
    start: int
    text: str
    matches: list[Match]
    """Placed from its own start."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def excerpt(text: str, question: str, words: int) -> str:
    """The sentences of `text` that best answer `question`, in at most so many words, with each cut marked `…`."""
    asked = query.parse(question).terms
    return snippet(text, Matcher(asked), [term.weight for term in asked], words)


def snippet(
    text: str,
    matcher: Matcher,
    weights: Sequence[float],
    words: int,
    title: str = "",
    expected: re.Pattern[str] | None = None,
) -> str:
    """`title` is the heading that `text` comes straight after, if any: its first sentence is about that."""
    text = _tidy(text)
    if _reach(text, _room(text, words)) == len(text):
        return textwrap.dedent(text)
    bounds = sentences.bounds(text)
    found = _sentences(text, bounds, matcher)
    likelihoods = _likelihoods(found, ranking.strongest(matcher.find(terms.unaccent(title))), weights, expected)
    best = found[likelihoods.index(max(likelihoods))].start
    # Among equals, what follows the best sentence comes first.
    ranked = sorted(
        zip(likelihoods, found, strict=True),
        key=lambda each: (-each[0], each[1].start < best, abs(each[1].start - best)),
    )[:_CONSIDERED]
    room = _room(ranked[0][1].text, words)
    while True:
        shown = _shown(text, _chosen(ranked, weights, room), bounds)
        # What was taken may be in another script, with another limit.
        if (allowed := _room(shown, words)).characters >= min(room.characters, len(shown) - 2):
            return shown
        room = allowed


def _chosen(ranked: Sequence[tuple[float, Sentence]], weights: Sequence[float], room: Room) -> list[Span]:
    """Whole sentences while they fit, and then a part of one."""
    left = [sentence for _, sentence in ranked]
    likelihoods = {sentence.start: likelihood for likelihood, sentence in ranked}
    spans: list[Span] = []
    while left and (not spans or (room.words > 2 and room.characters > 8)):
        if not (sentence := _next(left, likelihoods, spans, room) if spans else left[0]):
            break
        left.remove(sentence)
        follows, precedes = sentence.start in (end for _, end in spans), sentence.end in (start for start, _ in spans)
        room = room.less(" … ") if spans and not (follows or precedes) else room
        if _reach(sentence.text, room) < len(sentence.text.rstrip()):
            start, end = _part(sentence, weights, room, follows, precedes)
            return (
                _joined([*spans, (sentence.start + start, sentence.start + end)]) if end > start or not spans else spans
            )
        spans, room = _joined([*spans, (sentence.start, sentence.end)]), room.less(sentence.text)
    return spans


def _next(
    left: Sequence[Sentence], likelihoods: dict[int, float], spans: Sequence[Span], room: Room
) -> Sentence | None:
    """The sentence that adds most, of those `left`, which are in order of likelihood."""
    edges = {edge for span in spans for edge in span}
    most, best = 0.0, None
    for sentence in left:
        if (worth := likelihoods[sentence.start]) <= most:
            break
        fits = min(1.0, room.characters / len(sentence.text), room.words / (sentence.text.count(" ") + 1))
        if sentence.start not in edges and sentence.end not in edges:
            worth *= APART * (len(spans) < PIECES and fits > 0.5)
        if worth * fits > most:
            most, best = worth * fits, sentence
    return best


def _part(sentence: Sentence, weights: Sequence[float], room: Room, follows: bool, precedes: bool) -> Span:
    """The best stretch of a sentence that does not fit whole."""
    _, text, matches = sentence
    head, tail = (0, _reach(text, room)), (len(text) - _reach(text[: -room.characters - 2 : -1], room), len(text))
    if follows or precedes:
        return head if follows else tail
    total = ranking.weigh(ranking.strongest(matches), weights) or 1.0

    def worth(span: Span) -> float:
        start, end = span
        inside = ranking.strongest([match for match in matches if start <= match.start < end - 4])
        return ranking.weigh(inside, weights) / total + (end - start) / len(text) + 0.02 * (not start)

    starts = [_word_start(text, match.start, room) for match in matches[:12]]
    around = [(start, start + _reach(text[start : start + room.characters + 1], room)) for start in starts]
    return max(head, tail, *around, key=worth)


def _joined(spans: Sequence[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
    return joined


def starting_at(text: str, start: int, words: int) -> str:
    """As much as fits from `start`, or all of a text that fits whole."""
    whole = _tidy(text)
    if _reach(whole, _room(whole, words)) == len(whole):
        return textwrap.dedent(whole)
    rest = _tidy(text[start:])
    end = words * CHARACTERS_PER_WORD
    for _ in range(2):  # what is left may be in another script
        end = min(end, _reach(rest, _room(rest[:end], words)))
    shown = _shown(rest, [(0, end)], [0, len(rest)])
    return f"…{shown}" if text[start - 1 : start] not in ("", "\n") else shown


def _tidy(text: str) -> str:
    return _PADDING.sub("  ", "\n".join(map(str.rstrip, text.split("\n")))).strip("\n")


def _sentences(text: str, bounds: Sequence[int], matcher: Matcher) -> list[Sentence]:
    found = [Sentence(start, text[start:end], []) for start, end in pairwise(bounds)]
    # Folding may change a length, so it is done by sentence.
    folded = [terms.unaccent(sentence.text) for sentence in found]
    starts = [0, *accumulate(map(len, folded))]
    for start, term, strength in matcher.find("".join(folded), most=400):
        index = min(bisect_right(starts, start), len(found)) - 1
        scale = len(found[index].text) / max(1, len(folded[index]))
        found[index].matches.append(Match(int((start - starts[index]) * scale), term, strength))
    return found


def _likelihoods(
    found: Sequence[Sentence], titled: dict[int, float], weights: Sequence[float], expected: re.Pattern[str] | None
) -> list[float]:
    present = [ranking.strongest(sentence.matches) for sentence in found]
    present[0] |= titled
    # A term that is all over the passage says little about where in it the answer is.
    spread = Counter(term for own in present for term in own)
    local = [
        math.sqrt(weight / max(1, spread[term])) * (TITLED if term in titled else 1)
        for term, weight in enumerate(weights)
    ]
    scores, held = [], dict[int, float]()
    for sentence, own in zip(found, present, strict=True):
        held = {term: CARRIED * strength for term, strength in held.items() if strength > 0.01} | own
        scores.append(ranking.weigh(held, local) + 0.3 * ranking.adjacency(local, sentence.matches, 20))
    if expected:
        gain = EXPECTED * max(scores)
        scores = [score + gain * bool(expected.search(each.text)) for score, each in zip(scores, found, strict=True)]
    top = max(scores) or 1.0
    for index, sentence in enumerate(found[:-1]):
        if sentence.text.rstrip().endswith((":", "：")):
            scores[index + 1] = max(scores[index + 1], ANNOUNCED * scores[index])
    return [math.exp(SHARPNESS * (score / top - 1)) for score in scores]


def _room(text: str, words: int) -> Room:
    """What a snippet of `text` may have, less two characters for the marks of a cut."""
    if not text.isascii():
        for script, per_word in ((_IDEOGRAPH, 2), (_THAI, 6)):
            if len(script.findall(text)) * 12 > len(text):
                return Room(words, words * per_word - 2)
    return Room(words, words * CHARACTERS_PER_WORD - 2)


def _reach(text: str, room: Room) -> int:
    """How many characters from the start of `text` fit."""
    counted = re.match(rf"(?:\s*+\S++){{0,{room.words}}}", text[: room.characters + 1])
    end = min(counted.end() if counted else 0, room.characters)
    if end < len(text) and not text[end].isspace():
        partial = re.search(r"\s[^\s\u0e00-\u9fff]{1,30}\Z", text[max(0, end - 31) : end])
        end -= len(partial[0]) if partial else 0
    return end


def _word_start(text: str, match: int, room: Room) -> int:
    """A place to begin, a little before a match."""
    start = max(0, match - room.characters // 4)
    space = text.find(" ", start, min(match, start + 20))
    return space + 1 if start and space >= 0 else start


def _shown(text: str, spans: Sequence[Span], bounds: Sequence[int]) -> str:
    """The spans with a mark between them, and at either end if a sentence is cut there."""
    start, end = spans[0][0], spans[-1][1]
    body = text[slice(*spans[0])]
    for (_, left), (first, last) in pairwise(spans):
        if text[first - 1] == "\n":
            body = f"{body.rstrip()}\n…\n{text[first:last]}"
        else:
            body = f"{body.rstrip()}{' … ' if text[left:first].strip() else ' '}{text[first:last].lstrip()}"
    opens = start in bounds or start + len(body) - len(body.lstrip()) in bounds
    closes = end in bounds or not text[end : bounds[bisect_left(bounds, end)]].strip()
    indented = opens and start == text.rfind("\n", 0, start) + 1
    shown = textwrap.dedent(body).strip("\n").rstrip() if indented else body.strip()
    return f"{'' if opens else '…'}{shown}{'' if closes else '…'}"

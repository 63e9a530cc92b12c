"""The sentences of a passage that most likely hold the answer.

A snippet is the passage's own text: what stands between two `…` is in the passage, character for character. Each
sentence gets a likelihood from the query's terms in it and from its place. The likeliest are taken, as far as the
limits allow, and shown in their own order.
"""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from memex.search import query, sentences, terms
from memex.search.coverage import strongest, weigh
from memex.search.matching import Match, Matcher
from memex.search.terms import CUT


class Weights(NamedTuple):
    """Log-odds that a sentence holds the answer, fitted to the tuned questions of `benchmarks/search_quality.py`."""

    terms: float = 2.0
    """For the query's terms in it, as a share of the most that any sentence has."""
    beyond_heading: float = 1.9
    """For the weight of those of them that the heading lacks."""
    no_term: float = -0.8
    expected: float = 2.6
    """For holding the kind of answer that is asked for."""
    late: float = -1.4
    """Times the logarithm of its place, and the weight of the heading's terms: a section opens with its subject."""
    distance: float = -0.35
    """Times the logarithm of its distance, in sentences, from the one with the most terms."""
    announced: float = 1.1
    """For the terms of the sentence before it, if that is a label or ends in a colon."""
    length: float = -0.4
    """Times the logarithm of its length, since a long sentence takes the room of several."""
    code: float = 0.5
    sample: float = 1.1
    """For holding a name in backticks, and further for being a code sample."""


WEIGHTS = Weights()
APART = 0.7
"""What is left of a sentence's worth if it would stand apart from those already taken."""
_HEAD_START, _SHORTEST, _LONGEST_LABEL = 150, 40, 60
"""Characters."""
CHARACTERS_PER_WORD = 8
PIECES = 4
_CONSIDERED = 20
_MARKS = 3 * (PIECES + 1)
"""The most characters that the marks of a snippet take."""

_PADDING = re.compile(r" (?<=\S ) {23,}| {80,}")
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
    text = _trimmed(text)
    if fits(text, words):
        return text
    text = _PADDING.sub(f" {CUT} ", text) if " " * 24 in text else text
    found = _sentences(text, matcher)
    likelihoods = _likelihoods(found, strongest(matcher.find(terms.unaccent(title))), weights, expected)
    best = found[likelihoods.index(max(likelihoods))].start
    # Among equals, what follows the best sentence comes first.
    ranked = sorted(
        zip(likelihoods, found, strict=True),
        key=lambda each: (-each[0], each[1].start < best, abs(each[1].start - best)),
    )[: max(_CONSIDERED, words // 2)]
    head = sentences.table_head(text, best)
    if not head or not fits(head[1], words // 2):
        return _within_limits(text, words, ranked[0][1].text, lambda room: _chosen(ranked, weights, room))
    # A table's row means little without the names of its columns.
    rows, names = [each for each in ranked if each[1].start >= head.end()], head[1]
    return _within_limits(text, words, names, lambda room: [head.span(1), *_chosen(rows, weights, room.less(names))])


def starting_at(text: str, start: int, words: int) -> str:
    """As much as fits from `start`, or all of a text that fits whole."""
    if fits(text, words):
        return _trimmed(text)
    rest = text[start : start + words * CHARACTERS_PER_WORD]
    return _within_limits(text, words, rest, lambda room: [(start, start + _reach(rest, room))])


def fits(text: str, words: int) -> bool:
    text = _trimmed(text)
    return len(text) <= _room(text, words).characters and len(text.split()) <= words


def _trimmed(text: str) -> str:
    """Without blank lines before it or space after it. The first line keeps its indentation."""
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :].rstrip()


def _within_limits(text: str, words: int, sample: str, choose: Callable[[Room], Sequence[Span]]) -> str:
    """The marks take room too, and what is chosen may be in another script than `sample`, with another limit."""
    room = _room(sample, words)
    while not fits(shown := _shown(text, choose(room)), words) and min(room) > 0:
        allowed = _room(shown, words).characters
        if (over := len(shown.split()) - words) > 0:
            room = room._replace(words=room.words - over)
        else:
            room = room._replace(characters=min(allowed, room.characters - min(len(shown) - allowed, _MARKS)))
    return shown


def _chosen(ranked: Sequence[tuple[float, Sentence]], weights: Sequence[float], room: Room) -> list[Span]:
    """Whole sentences while they fit, and then the start of one."""
    (_, best), *left = ranked
    if _reach(best.text, room) < len(best.text.rstrip()):
        return [_part(best, weights, room)]
    spans, room = [(best.start, best.end)], room.less(best.text)
    while left and room.words > 2 and room.characters > 8:
        if (index := _worthiest(left, spans, room)) is None:
            break
        _, sentence = left.pop(index)
        end = _reach(sentence.text, room)
        is_whole = end >= len(sentence.text.rstrip())
        spans = _joined([*spans, (sentence.start, sentence.end if is_whole else sentence.start + end)])
        if not is_whole:
            break
        room = room.less(sentence.text)
    return spans


def _worthiest(left: Sequence[tuple[float, Sentence]], spans: Sequence[Span], room: Room) -> int | None:
    """`left` has the likeliest first, and no sentence is worth more than its likelihood."""
    best, found = 0.0, None
    for index, (likelihood, sentence) in enumerate(left):
        if likelihood <= best:
            break
        if (worth := likelihood * _share_of_worth(sentence, spans, room)) > best:
            best, found = worth, index
    return found


def _share_of_worth(sentence: Sentence, spans: Sequence[Span], room: Room) -> float:
    fitting = min(1.0, room.characters / len(sentence.text), room.words / (sentence.text.count(" ") + 1))
    if any(sentence.start == end or (sentence.end == start and fitting == 1) for start, end in spans):
        return fitting
    return APART * fitting * (len(spans) < PIECES and fitting > 0.5)


def _part(sentence: Sentence, weights: Sequence[float], room: Room) -> Span:
    """The stretch of a long sentence that holds most of the query, and the first of equals."""
    offset, text, matches = sentence

    def worth(span: Span) -> float:
        return weigh(strongest(match for match in matches if span[0] <= match[0] < span[1] - 4), weights)

    starts = [0, *(_word_start(text, place, room) for place, _, _ in matches[:12])]
    stretches = [(start, start + _reach(text[start : start + room.characters + 1], room)) for start in starts]
    start, end = max(stretches, key=worth)
    return offset + start, offset + end


def _joined(spans: Sequence[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
    return joined


def _sentences(text: str, matcher: Matcher) -> list[Sentence]:
    found = [Sentence(start, text[start:end], []) for start, end in pairwise(sentences.bounds(text))]
    # Folding may change a length, so it is done by sentence.
    folded = [terms.unaccent(sentence.text) for sentence in found]
    starts = [0, *accumulate(map(len, folded))]
    for start, term, strength in matcher.find("".join(folded), most=400):
        index = min(bisect_right(starts, start), len(found)) - 1
        scale = len(found[index].text) / max(1, len(folded[index]))
        found[index].matches.append((int((start - starts[index]) * scale), term, strength))
    return found


def _likelihoods(
    found: Sequence[Sentence], titled: dict[int, float], weights: Sequence[float], expected: re.Pattern[str] | None
) -> list[float]:
    present = [strongest(sentence.matches) for sentence in found]
    # A term that is all over the passage says little about where in it the answer is.
    spread = Counter(term for own in present for term in own)
    local = [math.sqrt(weight / max(1, spread[term])) for term, weight in enumerate(weights)]
    beyond = [0.0 if term in titled else weight for term, weight in enumerate(weights)]
    held = [weigh(own, local) if own else 0.0 for own in present]
    best, total = held.index(top := max(held)), sum(weights) or 1.0
    late, announced, odds = WEIGHTS.late * weigh(titled, weights) / total, 0.0, []
    for index, ((start, text, _), own) in enumerate(zip(found, present, strict=True)):
        share = held[index] / (top or 1.0)
        odds.append(
            (WEIGHTS.terms * share + WEIGHTS.beyond_heading * weigh(own, beyond) / total if own else WEIGHTS.no_term)
            + WEIGHTS.expected * bool(expected and expected.search(text))
            + late * math.log1p(start / _HEAD_START)
            + WEIGHTS.distance * math.log1p(abs(index - best))
            + WEIGHTS.announced * announced
            + WEIGHTS.length * math.log(len(text) + _SHORTEST)
            + WEIGHTS.code * ("`" in text)
            + WEIGHTS.sample * ("```" in text)
        )
        announced = share if share and _announces(text.strip()) else 0.0
    return list(map(math.exp, odds))


def _announces(sentence: str) -> bool:
    return sentence.endswith((":", "：")) or (len(sentence) < _LONGEST_LABEL and not sentence.endswith((".", "。")))


def _room(text: str, words: int) -> Room:
    # A letter of these scripts takes at least three bytes, which is quicker to count.
    if (len(text.encode(errors="replace")) - len(text)) * 6 > len(text):
        for script, per_word in ((_IDEOGRAPH, 2), (_THAI, 6)):
            if len(script.findall(text)) * 12 > len(text):
                return Room(words, words * per_word)
    return Room(words, words * CHARACTERS_PER_WORD)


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


def _shown(text: str, spans: Sequence[Span]) -> str:
    """The spans, with a mark for all that is left out. Between whole lines it has a line of its own."""
    shown, position = "", 0
    for start, end in spans:
        starts_line = not start or text[start - 1] == "\n"
        if piece := _trimmed(text[start:end]) if starts_line else text[start:end].strip():
            space = "\n" if starts_line else " " * bool(shown)
            if shown or text[:start].strip():
                shown += f"{space * bool(shown)}{CUT}{space}"
            shown, position = shown + piece, text.index(piece, start) + len(piece)
    if rest := text[position:].rstrip():
        shown += f"\n{CUT}" if shown and rest.lstrip(" \t").startswith("\n") else CUT
    return shown

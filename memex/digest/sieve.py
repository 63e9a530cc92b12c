"""Reading a log once, quickly and in bounded memory, for the lines that deserve a closer look.

A log of modest size is kept whole. Of a larger one, the sieve keeps the start, the end, and the best excerpts
around lines that are new in form, hold a failure word or match the intent. It works on whole blocks with bytes
operations, because looking at each line in Python would be ten times too slow.
"""

import heapq
import itertools
import string
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memex.digest import wording
from memex.digest.abridge import abridge, closed_blocks
from memex.digest.intent import Intent
from memex.digest.judge import Judge, Line
from memex.digest.matches import Matcher
from memex.text.lines import Block

WHOLE_LINES, WHOLE_BYTES = 25_000, 4_000_000
_HEAD, _TAIL = 60, 2000
_BEFORE, _AFTER, _CONTEXT_WIDTH = 5, 14, 1000
_EXCERPTS, _INTENT_EXCERPTS = 300, 150
_FEW = 8
_FORMS, _NOVELTIES = 100_000, 100_000
_FIRST_ALLOWANCE = 6000

_HEX = b"0123456789abcdef"
_ALPHANUMERIC = (string.ascii_letters + string.digits).encode() + bytes(range(128, 256))
_SIGNS_AS_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_KEYWORDS = {word.encode(): word.encode().translate(None, _HEX) for word in sorted(wording.FAILURE_WORDS)}
# These also count inside a word, as in `KeyError`, or span two.
_FRAGMENTS = (b"error", b"error:", b"exception", b"not found", b"no such", b"##[")
# Digits that change what a line means: a count of none, and a server's error status.
_TELLING_DIGITS = ((b" 0 ", b" z "), (b'" 5', b'" v'), (b"tus=5", b"tus=v"), (b'tus":5', b"v"), (b'tus": 5', b"v"))

_Excerpt = tuple[float, int, int, list[bytes]]
"""Its priority, its negated line number so that the earlier wins a tie, and its lines with the first one's number."""


@dataclass
class Sample:
    lines: list[Line]
    total: int
    term_counts: Counter[str] = field(default_factory=Counter)
    counts_are_exact: bool = True


def sample(blocks: Iterable[Block], intent: Intent) -> Sample:
    judge, closed = Judge(), closed_blocks(blocks, intent)
    held: list[Block] = []
    size = count = 0
    for block in closed:
        held.append(block)
        size, count = size + len(block.data), count + block.data.count(b"\n")
        if size > WHOLE_BYTES or count > WHOLE_LINES:
            sieve = _Sieve(judge, intent)
            for block in itertools.chain(held, closed):
                sieve.add(block)
            return sieve.sample()
    lines = [judge.line(number, abridge(data, intent)) for block in held for number, data in _numbered(block)]
    return Sample(lines, lines[-1].number if lines else 0)


class _Sieve:
    def __init__(self, judge: Judge, intent: Intent) -> None:
        self._judge, self._intent = judge, intent
        self._head: list[tuple[int, bytes]] = []
        self._tail: deque[Block] = deque(maxlen=3)
        self._forms: Counter[int] = Counter()
        self._forms_are_complete = True
        self._skeletons: set[int] = set()
        self._words: set[int] = set()
        self._keyword_counts: Counter[bytes] = Counter()
        self._matcher = Matcher(intent)
        self._allowance = _FIRST_ALLOWANCE
        self._excerpts: list[_Excerpt] = []
        self._answers: list[_Excerpt] = []
        self._unfinished: list[tuple[list[bytes], int]] = []
        self._previous: list[bytes] = []

    def add(self, block: Block) -> None:
        lower = block.data.lower()
        forms = _form(lower)[:-1]
        self._head = self._head or list(itertools.islice(_numbered(block), _HEAD))
        self._tail.append(block)
        surprises = self._surprises(lower, forms.split(b"\n"), forms)
        answers = self._matcher.best(lower) if self._intent else {}
        lines = block.data[:-1].split(b"\n")
        for excerpt, missing in self._unfinished:
            excerpt += [line[:_CONTEXT_WIDTH] for line in lines[:missing]]
        self._unfinished = []
        for index, surprise in surprises.items():
            sense = self._judge.line(0, abridge(lines[index], self._intent)).sense
            priority = sense.strength + 0.2 * sense.has_place + 0.6 * surprise
            self._offer(self._excerpts, _EXCERPTS, priority, block.first, lines, index)
        for index, priority in answers.items():
            self._offer(self._answers, _INTENT_EXCERPTS, priority, block.first, lines, index)
        self._previous = lines[-_BEFORE:]

    def sample(self) -> Sample:
        kept: dict[int, bytes] = {}
        excerpts = self._excerpts + self._answers
        for _, _, first, excerpt in excerpts:
            kept.update(enumerate(excerpt, first))
        # Context is cut short, and must not replace a line that was chosen for itself.
        kept.update((-negated, excerpt[-negated - first]) for _, negated, first, excerpt in excerpts)
        kept.update(self._head)
        kept.update(deque(itertools.chain.from_iterable(map(_numbered, self._tail)), maxlen=_TAIL))
        lines = [self._judge.line(number, abridge(kept[number], self._intent)) for number in sorted(kept)]
        forms = [hash(_form(kept[line.number].lower())) for line in lines]
        self._forms.subtract(forms)
        for line, form in zip(lines, forms, strict=True):
            line.unread_twins = max(0, self._forms.pop(form, 0))
        exact = self._forms_are_complete and not +self._forms
        return Sample(lines, self._tail[-1].last, self._matcher.term_counts, exact)

    def _surprises(self, lower: bytes, forms: list[bytes], joined: bytes) -> dict[int, float]:
        """The lines worth judging, each with how unusual it is, from 0 to 1."""
        counts = {hash(form): count for form, count in Counter(forms).items()}
        new = counts.keys() - self._forms.keys()
        if len(self._forms) > _FORMS:
            self._forms_are_complete = False
            counts = {form: counts[form] for form in counts.keys() - new} if len(new) > _FEW else counts
        self._forms.update(counts)
        if not new:
            return {}
        firsts = dict(zip(map(hash, reversed(forms)), range(len(forms) - 1, -1, -1), strict=True))
        fresh = sorted(map(firsts.__getitem__, new))
        if len(fresh) <= _FEW:
            return dict.fromkeys(fresh, 1 / len(fresh) ** 0.5)
        spaced = b" %b " % joined.translate(_SIGNS_AS_SPACES).replace(b"\n", b" \n ")
        words = set(spaced.split())
        found = self._with_keywords(lower, fresh, words)
        skeletons = lower[:-1].translate(None, _ALPHANUMERIC).split(b"\n")
        if odd := _novel(set(skeletons), self._skeletons):
            found.update(dict.fromkeys(map(skeletons.index, odd), 1 / len(odd) ** 0.5))
        if odd := _novel(words, self._words, 3 * _FEW):
            places = sorted({spaced.count(b"\n", 0, spaced.find(b" %b " % word)) for word in odd})
            found.update(dict.fromkeys(places, 1 / len(places) ** 0.5))
        return found

    def _with_keywords(self, lower: bytes, fresh: list[int], words: set[bytes]) -> dict[int, float]:
        present = [word for word, form in _KEYWORDS.items() if form in words or len(form) < 2]
        present = [word for word in dict.fromkeys([*present, *_FRAGMENTS]) if word in lower]
        found: dict[int, float] = {}
        lines = lower.split(b"\n") if present else []
        self._allowance += 2 * _FEW
        for word in sorted(present, key=self._keyword_counts.__getitem__):
            if self._allowance <= 0 and self._keyword_counts[word] > 1000:
                continue
            holders = [index for index in fresh if lines[index].find(word) >= 0]
            self._keyword_counts[word] += len(holders)
            for index in holders[: max(2, min(self._allowance, 200))]:
                if index not in found:
                    found[index] = 1 / self._keyword_counts[word] ** 0.5
                    self._allowance -= 1
        self._allowance = max(0, self._allowance)
        return found

    def _offer(self, heap: list[_Excerpt], most: int, priority: float, first: int, lines: list[bytes], at: int) -> None:
        if len(heap) >= most and priority <= heap[0][0]:
            return
        before = (self._previous + lines[:at])[-_BEFORE:] if at < _BEFORE else lines[at - _BEFORE : at]
        after = lines[at + 1 : at + 1 + _AFTER]
        excerpt = [line[:_CONTEXT_WIDTH] for line in before]
        excerpt += [abridge(lines[at], self._intent), *(line[:_CONTEXT_WIDTH] for line in after)]
        if len(after) < _AFTER:
            self._unfinished.append((excerpt, _AFTER - len(after)))
        push = heapq.heappushpop if len(heap) >= most else heapq.heappush
        push(heap, (priority, -(first + at), first + at - len(before), excerpt))


def _numbered(block: Block) -> Iterator[tuple[int, bytes]]:
    return enumerate(block.data[:-1].split(b"\n"), block.first)


def _form(lower: bytes) -> bytes:
    for digits, letters in _TELLING_DIGITS:
        lower = lower.replace(digits, letters)
    return lower.translate(None, _HEX)


def _novel(items: set[bytes], seen: set[int], most: int = _FEW) -> list[bytes]:
    """The items not seen before, unless so many are new that being new means nothing."""
    novel = list(itertools.islice((item for item in items if hash(item) not in seen), most + 1))
    if len(seen) < _NOVELTIES:
        seen.update(map(hash, items))
    return sorted(novel) if len(novel) <= most else []

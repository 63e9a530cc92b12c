"""Reading a log once, quickly and in bounded memory, for the lines that are worth judging.

A log of modest size is kept whole. Of a larger one, the sampler keeps the start, the end, and the best excerpts
around lines that are new in form, hold a failure word or match the intent. It works on whole blocks with bytes
operations, because looking at each line in Python would be ten times too slow.
"""

import heapq
import itertools
import math
import re
import string
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from memex.digest.intent import Intent
from memex.digest.intent_matches import Matcher
from memex.digest.line_blocks import abridge, closed_blocks, numbered
from memex.digest.scoring import surroundings
from memex.digest.scoring.line_roles import Judge, Line
from memex.digest.scoring.weights import Excerpt
from memex.text.lines import Block
from memex_rules.output import Role

WHOLE_LINES, WHOLE_BYTES = 35_000, 5_000_000
_HEAD, _TAIL = 60, 1500
_BEFORE, _BEFORE_VERDICT, _AFTER, _CONTEXT_WIDTH = 6, 50, 16, 1000
_EXCERPTS, _INTENT_EXCERPTS = 200, 100
_FEW, _SOME, _UNCOUNTED_BLOCKS = 8, 300, 15
_LONGEST_LOOP = 1000
_FORMS, _FORM_BYTES, _NOVELTIES = 60_000, 12_000_000, 30_000
# Lines with a failure word that may be judged at first, and how many more with each block.
_FIRST_ALLOWANCE, _ALLOWANCE = 5000, 4

_HEX = b"0123456789abcdef"
_ALPHANUMERIC = (string.ascii_letters + string.digits).encode() + bytes(range(128, 256))
_KEYWORDS = (
    *b"FAIL error error: fail fatal panic exception critical assert abort killed denied refused undefined".split(),
    *(b"cannot", b"segmentation", b"not found", b"no such", b"timed out", b"out of", b"not ok", b"##["),
)
_MARKS = tuple(mark.encode() for mark in "●✕✗✖❌")
# Digits that change what a line means: a status other than success. A search for each key is quicker than its pattern.
_STATUSES = {
    b'" ': re.compile(rb'" [1345]\d\d '),
    b"tus": re.compile(rb'tus(?:=|": ?)[1345]\d\d'),
    b"code": re.compile(rb"code[= ][1-9]\d*"),
}
_AS_LETTERS = bytes.maketrans(b"0123456789", b"ghijklmnop")

_Excerpt = tuple[float, int, int, list[bytes]]
"""Its priority, its negated line number so that the earlier wins a tie, and its lines with the first one's number."""


@dataclass
class Sample:
    lines: list[Line]
    total: int
    term_counts: Counter[str] = field(default_factory=Counter)
    counts_are_exact: bool = True

    @property
    def is_whole(self) -> bool:
        return len(self.lines) == self.total


def sample(blocks: Iterable[Block], intent: Intent, *, whole: bool = False) -> Sample:
    """The judged lines. With `whole`, all of them however many they are."""
    judge, closed = Judge(), closed_blocks(blocks, intent)
    held: list[Block] = []
    size = count = 0
    for block in closed:
        held.append(block)
        size, count = size + len(block.data), count + block.data.count(b"\n")
        if (size > WHOLE_BYTES or count > WHOLE_LINES) and not whole:
            sampler = _Sampler(judge, intent)
            for block in itertools.chain(held, closed):
                sampler.add(block)
            return sampler.sample()
    lines = [judge.line(number, abridge(data, intent)) for number, data in numbered(held)]
    surroundings.reconsider(lines)
    return Sample(lines, lines[-1].number if lines else 0)


class _Sampler:
    def __init__(self, judge: Judge, intent: Intent) -> None:
        self._judge, self._intent = judge, intent
        self._head: list[tuple[int, bytes]] = []
        self._tail: deque[Block] = deque(maxlen=3)
        self._forms: Counter[bytes] = Counter()
        self._form_bytes = 0
        self._forms_are_complete = True
        self._uncounted_blocks = 0
        self._views: dict[Callable[[bytes], list[bytes]], set[bytes]] = {_punctuation: set(), _endings: set()}
        self._keyword_counts: Counter[bytes] = Counter()
        self._matcher = Matcher(intent)
        self._allowance = _FIRST_ALLOWANCE
        self._excerpts: list[_Excerpt] = []
        self._answers: list[_Excerpt] = []
        self._unfinished: list[tuple[list[bytes], int]] = []
        self._previous: list[bytes] = []

    def add(self, block: Block) -> None:
        lower = block.data.lower()
        self._head = self._head or list(itertools.islice(numbered([block]), _HEAD))
        self._tail.append(block)
        surprises = self._surprises(block.data, lower)
        answers = self._matcher.best(lower) if self._intent else {}
        is_needed = surprises or answers or self._unfinished
        lines = block.data[:-1].split(b"\n") if is_needed else block.data[:-1].rsplit(b"\n", _BEFORE_VERDICT)
        for excerpt, missing in self._unfinished:
            excerpt += [line[:_CONTEXT_WIDTH] for line in lines[:missing]]
        self._unfinished = []
        for index, surprise in surprises.items():
            sense = self._judge.line(0, abridge(lines[index], self._intent)).sense
            priority = max(sense.strength, Excerpt.BY_ROLE.get(sense.role, 0))
            priority += Excerpt.PLACE * sense.has_place + Excerpt.SURPRISE * surprise
            lead = _BEFORE_VERDICT if sense.role is Role.VERDICT else _BEFORE
            self._offer(self._excerpts, _EXCERPTS, priority, block.first, lines, index, lead)
        for index, priority in answers.items():
            self._offer(self._answers, _INTENT_EXCERPTS, priority, block.first, lines, index, _BEFORE)
        self._previous = lines[-_BEFORE_VERDICT:]

    def sample(self) -> Sample:
        kept: dict[int, bytes] = {}
        excerpts = self._excerpts + self._answers
        for _, _, first, excerpt in excerpts:
            kept.update(enumerate(excerpt, first))
        # Context is cut short, and must not replace a line that was chosen for itself.
        kept.update((-negated, excerpt[-negated - first]) for _, negated, first, excerpt in excerpts)
        kept.update(self._head)
        kept.update(deque(numbered(self._tail), maxlen=_TAIL))
        lines = [self._judge.line(number, abridge(kept[number], self._intent)) for number in sorted(kept)]
        forms = [_form(kept[line.number].lower()) for line in lines]
        self._forms.subtract(forms)
        for line, form in zip(lines, forms, strict=True):
            line.unread_twins = max(0, self._forms.pop(form, 0))
        surroundings.reconsider(lines)
        exact = self._forms_are_complete and not +self._forms
        return Sample(lines, self._tail[-1].last, self._matcher.term_counts, exact)

    def _surprises(self, data: bytes, lower: bytes) -> dict[int, float]:
        """The lines worth judging, each with how unusual it is, from 0 to 1."""
        if self._count_loop(lower):
            return {}
        if self._uncounted_blocks:
            self._uncounted_blocks -= 1
            return self._with_keywords(data, lower) | self._odd_looking(lower)
        forms = _form(lower)[:-1].split(b"\n")
        new = self._count(forms)
        if len(new) <= _FEW or len(new) <= min(_SOME, self._allowance - _FIRST_ALLOWANCE // 2):
            self._allowance -= len(new) * (len(new) > _FEW)
            return {forms.index(form): 1 / math.sqrt(len(new)) for form in sorted(new)}
        if len(new) * 2 > len(forms):
            # With the table full and no two lines alike, counting forms only costs time.
            self._uncounted_blocks = 0 if self._forms_are_complete else _UNCOUNTED_BLOCKS
            return self._with_keywords(data, lower) | self._odd_looking(lower)
        firsts = dict(zip(reversed(forms), range(len(forms) - 1, -1, -1), strict=True))
        fresh = sorted(map(firsts.__getitem__, new))
        data = b"\n".join(map(data.split(b"\n").__getitem__, fresh))
        found = self._with_keywords(data, lower := data.lower()) | self._odd_looking(lower + b"\n")
        return {fresh[row]: surprise for row, surprise in found.items()}

    def _odd_looking(self, lower: bytes) -> dict[int, float]:
        """Where most lines are new, one can still stand out by its punctuation or by how it ends."""
        found = {}
        for view, seen in self._views.items():
            if len(seen) < _NOVELTIES:
                keys = view(lower[:-1])
                novel = set(keys) - seen
                seen.update(key for key in novel if len(key) < _CONTEXT_WIDTH // 4)
                if len(novel) <= _FEW // 2:
                    found.update({keys.index(key): 1 / math.sqrt(len(novel)) for key in sorted(novel)})
        return found

    def _count_loop(self, lower: bytes) -> bool:
        """Count a block that only repeats a few known lines, as a runaway loop's does, without splitting it."""
        period = lower.find(b"\n" + lower[:_LONGEST_LOOP], 0, 2 * _LONGEST_LOOP) + 1
        if not period or not lower.startswith(memoryview(lower)[period:]):
            return False
        forms = _form(lower[:period]).split(b"\n")[:-1]
        if not all(form in self._forms for form in forms):
            return False
        rounds, rest = divmod(len(lower), period)
        for form in forms:
            self._forms[form] += rounds
        self._forms.update(forms[: lower.count(b"\n", 0, rest)])
        return True

    def _count(self, forms: list[bytes]) -> set[bytes]:
        """Count `forms` as far as memory allows, and return those not seen before."""
        is_known = self._forms.__contains__
        distinct = set(forms)
        new = set(itertools.filterfalse(is_known, distinct))
        weight = sum(map(len, new))
        is_small = len(new) <= _FEW and weight < _CONTEXT_WIDTH
        if is_small or (len(self._forms) < _FORMS and self._form_bytes < _FORM_BYTES):
            self._form_bytes += weight
            # Counting each of a very few forms is much quicker than looking up each line.
            self._forms.update({form: forms.count(form) for form in distinct} if len(distinct) <= 2 else forms)
        else:
            self._forms_are_complete = False
            self._forms.update(filter(is_known, forms))
        return new

    def _with_keywords(self, data: bytes, lower: bytes) -> dict[int, float]:
        found: dict[int, float] = {}
        self._allowance += _ALLOWANCE
        for word in sorted(_KEYWORDS if data.isascii() else _KEYWORDS + _MARKS, key=self._keyword_counts.__getitem__):
            most = max(min(self._allowance, 200), 2 * (self._keyword_counts[word] < 500))
            for row in itertools.islice(_rows_holding(word, data if word.isupper() else lower), most):
                self._keyword_counts[word] += 1
                if row not in found:
                    found[row] = 1 / math.sqrt(self._keyword_counts[word])
                    self._allowance = max(0, self._allowance - 1)
        return found

    def _offer(
        self, heap: list[_Excerpt], most: int, priority: float, first: int, lines: list[bytes], at: int, lead: int
    ) -> None:
        if len(heap) >= most and priority <= heap[0][0]:
            return
        before = (self._previous + lines[max(0, at - lead) : at])[-lead:]
        after = lines[at + 1 : at + 1 + _AFTER]
        excerpt = [line[:_CONTEXT_WIDTH] for line in before]
        excerpt += [abridge(lines[at], self._intent), *(line[:_CONTEXT_WIDTH] for line in after)]
        if len(after) < _AFTER:
            self._unfinished.append((excerpt, _AFTER - len(after)))
        push = heapq.heappushpop if len(heap) >= most else heapq.heappush
        push(heap, (priority, -(first + at), first + at - len(before), excerpt))


def _form(lower: bytes) -> bytes:
    for key, status in _STATUSES.items():
        if key in lower:
            lower = status.sub(lambda found: found[0].translate(_AS_LETTERS), lower)
    return lower.replace(b" 0 ", b" z ").translate(None, _HEX)


def _punctuation(lower: bytes) -> list[bytes]:
    return lower.translate(None, _ALPHANUMERIC).split(b"\n")


def _endings(lower: bytes) -> list[bytes]:
    return [line[-5:] for line in lower.split(b"\n")]


def _rows_holding(word: bytes, text: bytes) -> Iterator[int]:
    row = start = 0
    while (at := text.find(word, start)) >= 0:
        row += text.count(b"\n", start, at)
        yield row
        if (start := text.find(b"\n", at)) < 0:
            return

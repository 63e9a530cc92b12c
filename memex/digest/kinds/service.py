"""A service's log, as each form of line with the values of its fields, and when each was first and last seen."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memex.digest import clean
from memex.digest.intent_matches import answering_lines
from memex.digest.kinds import log
from memex.digest.line_blocks import Numbered, plain_blocks
from memex.digest.request import Body, Loss, Request
from memex.digest.scoring import failure_words, similar_lines
from memex.digest.scoring.line_roles import known_roles
from memex.digest.scoring.weights import Strength
from memex.digest.thresholds import Look, Odd
from memex.text import lines as text_lines
from memex.text.budget import plural, size
from memex.text.lines import Block, decode
from memex_rules.output import Role

_TIME = re.compile(
    rb"(?:(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d?[/ ][A-Z][a-z]{2}[/ ]\d{4}[: ]|[A-Z][a-z]{2} +\d\d? |(?<=^[IWEF])\d{4} )"
    rb"\d\d:\d\d:\d\d|^\W?\d\d:\d\d:\d\d|(?:(?<=ts=)|(?<=time=)|(?<=stamp=))\d{10})"
    rb"(?P<rest>[.,]?\d*(?:Z| ?[+-]\d\d:?\d\d)?)"
)
_OF_A_BUILD = (Role.SUMMARY, Role.VERDICT, Role.OUTCOME, Role.SCRIPT, Role.DETAIL)
_OF_CI = re.compile(r"##\[|:\d\d\.\d{7}Z |Z \d\d[OE][ +]")
_KLOG = re.compile(rb"^([IWEF])\d{4} \d\d:[\d:.]+", re.M)
_KLOG_LEVELS = {b"I": b" INFO", b"W": b" WARNING", b"E": b" ERROR", b"F": b" FATAL"}
_JSON_KEY = re.compile(rb'[{,]? ?"([\w.@-]+)": ?')
_KEY = re.compile(rb"[\w.@-]+=")
_WORDS_KEYS = (b"msg=", b"message=", b"event=", b"err=", b"error=")
_VARIES = re.compile(rb"[\d/@]")
_NUMBER = re.compile(rb"(?:[\w.@-]+=|[(\[])?\"?(-?\d{1,12}(?:\.\d+)?)(ms|s|[a-zA-Z%\xc2\xb5]{0,3})[\",;)\]]?")
_MILLISECONDS = {b"s": 1000, b"us": 0.001, "µs".encode(): 0.001}
_HEX = b"0123456789abcdef"
_FEW, _COUNTED, _MOST_FORMS, _MOST_KEYS, _MOST_WORDS, _MOST_STRAYS, _WIDTH = 8, 200, 1500, 50_000, 80, 3000, 300
_NOT_POSITIVE = -99
"""The size of zero and of negative numbers, which have no logarithm."""


class _Span(NamedTuple):
    total: int
    first: Numbered
    last: Numbered

    def __or__(self, other: "_Span | None") -> "_Span":
        if other is None:
            return self
        return _Span(self.total + other.total, min(self.first, other.first), max(self.last, other.last))

    def __str__(self) -> str:
        first, last = _time(self.first[1]), _time(self.last[1])
        day = first[:-8] if ":" in first else ""
        return f"×{self.total:,} {first}" + (f" to {last.removeprefix(day)}" if last != first else "")


@dataclass
class _Field:
    """The words at one place in the lines of a form, counted block by block so that no log is held in memory."""

    values: dict[bytes, _Span] | None = field(default_factory=dict)
    """None once there are too many to count."""
    sizes: dict[int, _Span] | None = field(default_factory=dict)
    """For a number, its values by half-powers of two. None for other fields."""
    ends: list[tuple[float, bytes, Numbered]] = field(default_factory=list)
    """The lowest and the highest number, each with its word and its line."""

    def add(self, column: Sequence[bytes], entries: list[Numbered]) -> None:
        if self.values is None and self.sizes is None:
            return
        counts = Counter(column)
        lasts = dict(zip(column, entries, strict=True))
        firsts = dict(zip(reversed(column), reversed(entries), strict=True))
        if self.values is not None and len(self.values.keys() | counts.keys()) > _COUNTED:
            self.values = None
        if self.values is not None:
            for value, count in counts.items():
                self.values[value] = _Span(count, firsts[value], lasts[value]) | self.values.get(value)
        if self.sizes is None:
            return
        numbers = {value: _number(found) for value in counts if (found := _NUMBER.fullmatch(value))}
        # A number's field may hold a placeholder or two, such as `-`.
        if len(numbers) < len(counts) - 2:
            self.sizes = None
        elif numbers:
            by_size = defaultdict(list)
            for value, number in numbers.items():
                by_size[int(2 * math.log2(number)) if number > 0 else _NOT_POSITIVE].append(value)
            for rank, values in by_size.items():
                total = sum(map(counts.__getitem__, values))
                span = _Span(total, min(map(firsts.__getitem__, values)), max(map(lasts.__getitem__, values)))
                self.sizes[rank] = span | self.sizes.get(rank)
            ends = [
                (numbers[value], value, firsts[value])
                for value in (f(numbers, key=numbers.__getitem__) for f in (min, max))
            ]
            self.ends = [min(self.ends + ends), max(self.ends + ends)]

    def describe(self, total: int) -> tuple[str, Numbered | None]:
        """Its values, or nothing if they are too many to say anything of; and a line with one that stands out."""
        counted = sorted((self.values or {}).items(), key=lambda item: -item[1].total)
        if counted and len(counted) <= _FEW and (len(counted) * 2 <= total or not self.sizes):
            usual, rare = counted[0][1], counted[-1][1]
            text = ", ".join(f"{_value(value)} {span}" for value, span in counted)
            return text, rare.first if rare.total * 5 < usual.total else None
        if self.sizes:
            (_, low, _), (_, high, entry) = self.ends
            above, below = (self._outliers(self.sizes, downward) for downward in (False, True))
            text = f"{_value(low)} to {_value(high)} (highest at {_time(entry[1])})"
            text += f"; far above the rest {above}" if above else ""
            text += f"; far below the rest {below}" if below else ""
            return text, entry if above else below.first if below else None
        middle = counted[len(counted) // 2][1].total if counted else 0
        odd = [(value, span) for value, span in counted if not middle / 10 <= span.total <= max(middle * 5, total / 10)]
        if odd:
            listed = ", ".join(f"{_value(value)} {span}" for value, span in odd[:4])
            return f"{len(counted)} values, {listed}", odd[-1][1].first
        return f"{len(counted)} values" if 0 < len(counted) * 2 < total else "", None

    @staticmethod
    def _outliers(sizes: dict[int, _Span], downward: bool) -> _Span | None:
        """The values past the first wide gap that has most values before it."""
        total, passed, found = sum(span.total for span in sizes.values()), 0, None
        for before, rank in itertools.pairwise(sorted(sizes, reverse=downward)):
            passed += sizes[before].total
            is_gap = abs(rank - before) > Odd.GAP and (before > Odd.SMALL if downward else before != _NOT_POSITIVE)
            if found or (passed >= max(10, total * (Odd.USUAL_ABOVE if downward else Odd.USUAL_BELOW)) and is_gap):
                found = sizes[rank] | found
        return found


class _Form(NamedTuple):
    words: list[bytes | None]
    """None where lines differ."""
    stamp: range
    outcomes: list[int]
    """The words that tell how a thing went. Lines that differ in one are tallied apart."""


@dataclass
class _Tally:
    span: _Span
    fields: dict[int, _Field]

    @property
    def trouble(self) -> float:
        text = decode(self.span.first[1])
        return max(failure_words.trouble(text[:_WIDTH]).strength, Strength.POSSIBLE * similar_lines.is_bad(text))

    def rows(self) -> tuple[str, list[tuple[str, bool]], list[str]]:
        """Its form; each field, and whether a value of it stands out; and lines with such values."""
        number, line = self.span.first
        if self.span.total == 1:
            return _quoted(self.span.first), [], []
        example, words = line.split(None, _MOST_WORDS), []
        fields: list[tuple[str, bool]] = []
        odd_lines: set[Numbered] = set()
        for at, about in self.fields.items():
            if about.values and len(about.values) == 1:
                words.append(decode(example[at]))
                continue
            key = _KEY.match(example[at])
            name = decode(key[0][:-1]) if key else f"<{len(fields) + 1}>"
            text, odd = about.describe(self.span.total)
            fields += [(f"  {name}: {text}\n", odd is not None)] if text else []
            odd_lines.update([odd] if odd else [])
            words.append(f"{name}=*" if key else name if text else f"<{_value(example[at])}>")
        quotes = [f"  line {_quoted(entry)}" for entry in sorted(odd_lines)]
        return f"{number}: {clean.shorten(' '.join(words), _WIDTH)} [{self.span}]\n", fields, quotes


class _Reader:
    def __init__(self) -> None:
        self.tallies: dict[tuple[int, tuple[bytes, ...]], _Tally] = {}
        self.strays: dict[int, bytes] = {}
        """Lines without a time, such as a traceback's, each run after the entry that it belongs to."""
        self._forms: list[_Form] = []
        self._alike: defaultdict[tuple[int, range, str], list[int]] = defaultdict(list)
        self._by_key: dict[bytes, int | None] = {}

    def add(self, block: Block) -> None:
        data = _plain(block.data)
        rows, keys = data[:-1].split(b"\n"), data[:-1].translate(None, _HEX).split(b"\n")
        groups: defaultdict[int, list[Numbered]] = defaultdict(list)
        for number, (row, key) in enumerate(zip(rows, keys, strict=True), block.first):
            form = self._by_key.get(key, -1)
            if form == -1:
                form = self._form_of(row)
                if len(self._by_key) < _MOST_KEYS:
                    self._by_key[key] = form
            if form is not None:
                groups[form].append((number, row))
            elif len(self.strays) < _MOST_STRAYS:
                self.strays |= {number - 1: rows[number - block.first - 1]} if number > block.first else {}
                self.strays[number] = row
        for form, entries in groups.items():
            self._tally(form, entries)

    def _tally(self, index: int, entries: list[Numbered]) -> None:
        form = self._forms[index]
        width = len(form.words)
        parts: defaultdict[tuple[bytes, ...], list[tuple[Numbered, list[bytes]]]] = defaultdict(list)
        for entry in entries:
            words = entry[1].split(None, _MOST_WORDS)
            if len(words) == width:
                parts[tuple([words[at] for at in form.outcomes])].append((entry, words))
            elif (other := self._form_of(entry[1])) is not None:
                self._tally(other, [entry])
        for outcome, part in parts.items():
            held, span = [entry for entry, _ in part], _Span(len(part), part[0][0], part[-1][0])
            if tally := self.tallies.get((index, outcome)):
                tally.span |= span
            else:
                fields = {at: _Field() for at in range(width) if at not in form.stamp}
                tally = self.tallies[index, outcome] = _Tally(span, fields)
            for at, column in enumerate(zip(*(words for _, words in part), strict=True)):
                if at in tally.fields:
                    tally.fields[at].add(column, held)

    def _form_of(self, row: bytes) -> int | None:
        if not (time := _TIME.search(row, 0, 200)):
            return None
        words = row.split(None, _MOST_WORDS)
        stamp = range(len(row[: time.start() + 1].split()) - 1, len(row[: time.end()].split()))
        masked = [None if at in stamp else _masked(word) for at, word in enumerate(words)]
        alike = self._alike[len(words), stamp, failure_words.trouble(decode(row[:_WIDTH])).word]
        for index in alike:
            known = self._forms[index].words
            differing = [at for at, word in enumerate(known) if word is not None and word != masked[at]]
            if not differing or (len(differing) == 1 and sum(map(bool, known)) > 2 and masked[differing[0]]):
                return index
        alike.append(len(self._forms))
        said = similar_lines.outcome_places(decode(row))
        self._forms.append(_Form(masked, stamp, [at for at in said if at < len(words) and at not in stamp]))
        return alike[-1]


def opens_like_service(head: list[str]) -> bool:
    rows = [_plain(row.encode()) for row in head if row.strip()]
    is_of_ci = any(map(_OF_CI.search, head))
    return not is_of_ci and sum(_TIME.search(row, 0, 200) is not None for row in rows) > max(10, Look.TIMED * len(rows))


def condense(output: text_lines.Output, request: Request) -> Body | None:
    """None if its lines are too varied, or are a build's with times put before them."""
    reader, total = _Reader(), 0
    for block in plain_blocks(output):
        reader.add(block)
        total = block.last
        if len(reader.tallies) > _MOST_FORMS:
            return None
    tallies = list(reader.tallies.values())
    roles = known_roles().roles
    messages = (clean.without_job(clean.split_stamp(decode(tally.span.first[1]))[1]).strip() for tally in tallies)
    if len(tallies) * 3 > total or any(roles.of(text[:_WIDTH]) in _OF_A_BUILD for text in messages):
        return None
    text = answering_lines(text_lines.blocks(output), request, request.room // 2)
    title = "Lines without a time, after their entries:\n"
    others = log.of_strays(sorted(reader.strays.items()), (request.room - size(text)) * 2 // 5, title)
    text += "".join(_described(tallies, request.room - size(text + others)))
    return Body(text + others, total, loss=Loss.NOISE if len(tallies) * 20 <= total else Loss.DETAIL)


def _described(tallies: list[_Tally], room: int) -> Iterator[str]:
    """Troubles and the bulk come first, then fields with a value that stands out, rare forms, and the rest."""
    bulk = sorted(tallies, key=lambda tally: -tally.span.total)[:3]
    ranked = sorted(
        tallies, key=lambda tally: (tally is not bulk[0], -tally.trouble, tally not in bulk, tally.span.total)
    )
    rows = [tally.rows() for tally in ranked]
    offers = []
    for index, (tally, (title, fields, quotes)) in enumerate(zip(ranked, rows, strict=True)):
        is_main = tally.trouble > 0 or tally in bulk
        offers.append((0 if is_main else 2, index, -1, title))
        offers += [(1 if odd else 3 - is_main, index, at, text) for at, (text, odd) in enumerate(fields)]
        offers += [(4, index, at, text) for at, text in enumerate(quotes, len(fields))]
    chosen: defaultdict[int, dict[int, str]] = defaultdict(dict)
    room -= 50
    for _, index, at, text in sorted(offers):
        new = {-1: rows[index][0], at: text}
        if (cost := sum(size(row) for place, row in new.items() if place not in chosen.get(index, ()))) <= room:
            chosen[index] |= new
            room -= cost
    for index in sorted(chosen, key=lambda index: ranked[index].span.first):
        yield from (text for _, text in sorted(chosen[index].items()))
    if rest := [tally.span.total for index, tally in enumerate(ranked) if index not in chosen]:
        yield f"Not shown: {plural(len(rest), 'form')}, {plural(sum(rest), 'line')}\n"


def _plain(data: bytes) -> bytes:
    """JSON Lines as `key=value` words, and with klog's level, which is a letter in its time, as a word."""
    if _KLOG.search(data, 0, 2000):
        return _KLOG.sub(lambda found: found[0] + _KLOG_LEVELS[found[1]], data)
    if b'{"' not in data[:200]:
        return data
    return _JSON_KEY.sub(rb" \1=", data).translate(None, b'"{}')


def _quoted(entry: Numbered) -> str:
    return f"{entry[0]}: {clean.shorten(clean.tidy(decode(entry[1])), _WIDTH)}\n"


def _masked(word: bytes) -> bytes | None:
    if not word.startswith(_WORDS_KEYS) and (key := _KEY.match(word)):
        return key[0]
    return None if _VARIES.search(word) else word


def _number(found: re.Match[bytes]) -> float:
    return float(found[1]) * _MILLISECONDS.get(found[2], 1)


def _value(word: bytes) -> str:
    key = _KEY.match(word)
    return clean.shorten(decode(word[key.end() :] if key else word), 60)


def _time(line: bytes) -> str:
    found = _TIME.search(line, 0, 200)
    return decode(line[found.start() : found.start("rest")]).lstrip("[(") if found else ""

"""A service's log, as each form of line with the values of its fields, and when each was first and last seen."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memex.digest import clean
from memex.digest.intent_matches import answering_lines
from memex.digest.kinds import log
from memex.digest.line_blocks import Numbered, plain_blocks
from memex.digest.request import Body, Loss, Request
from memex.digest.scoring import failure_words, families
from memex.digest.scoring.judge import known_roles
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
_FEW, _COUNTED, _MOST_FORMS, _MOST_WORDS, _MOST_STRAYS, _WIDTH, _BATCH = 8, 200, 1500, 80, 3000, 300, 2000


class _Span(NamedTuple):
    total: int
    first: Numbered
    last: Numbered

    def __str__(self) -> str:
        first, last = _time(self.first[1]), _time(self.last[1])
        day = first[:-8] if ":" in first else ""
        return f"×{self.total:,} {first}" + (f" to {last.removeprefix(day)}" if last != first else "")


class _Field:
    """The words that stand at one place in the lines of a form."""

    def __init__(self, column: list[bytes], entries: list[Numbered]) -> None:
        self._column, self._entries, self._counts = column, entries, Counter(column)
        numbers = {value: _number(found) for value in self._counts if (found := _NUMBER.fullmatch(value))}
        # A number's field may hold a placeholder or two, such as `-`.
        self._numbers = numbers if len(numbers) >= len(self._counts) - 2 else {}

    def describe(self) -> tuple[str, Numbered | None]:
        """Its values, or nothing if they are too many to say anything of; and a line with one that stands out."""
        counts, total = self._counts, len(self._column)
        values = [value for value, _ in counts.most_common()] if len(counts) <= _COUNTED else []
        if len(counts) <= _FEW and (len(counts) * 2 <= total or not self._numbers):
            is_rare = counts[values[-1]] * 5 < counts[values[0]]
            return self._listed(values), self._span(values[-1]).first if is_rare else None
        if rising := sorted(self._numbers, key=self._numbers.__getitem__):
            above, below = self._outliers(rising, Odd.USUAL_BELOW), self._outliers(rising[::-1], Odd.USUAL_ABOVE)
            highest = self._span(rising[-1]).first
            text = f"{_value(rising[0])} to {_value(rising[-1])} (highest at {_time(highest[1])})"
            text += f"; far above the rest {above}" if above else ""
            text += f"; far below the rest {below}" if below else ""
            return text, highest if above else below.first if below else None
        middle = counts[values[len(values) // 2]] if values else 0
        if odd := [value for value in values if not middle / 10 <= counts[value] <= max(middle * 5, total / 10)]:
            return f"{len(values)} values, {self._listed(odd[:4])}", self._span(odd[-1]).first
        return f"{len(values)} values" if 0 < len(values) * 2 < total else "", None

    def _listed(self, values: list[bytes]) -> str:
        return ", ".join(f"{_value(value)} {self._span(value)}" for value in values)

    def _span(self, *values: bytes) -> _Span:
        held = list(itertools.compress(self._entries, map(set(values).__contains__, self._column)))
        return _Span(len(held), held[0], held[-1])

    def _outliers(self, ordered: list[bytes], share: float) -> _Span | None:
        """The values past the first wide gap that has `share` of the lines before it."""
        passed = 0
        for at, (before, value) in enumerate(itertools.pairwise(ordered), 1):
            passed += self._counts[before]
            near, far = self._numbers[before], self._numbers[value]
            is_gap = 0 < near * Odd.GAP < far or near > max(far * Odd.GAP, Odd.SMALL_NUMBER)
            if is_gap and passed >= max(10, len(self._column) * share):
                return self._span(*ordered[at:])
        return None


@dataclass(eq=False)
class _Form:
    words: list[bytes | None]
    """None where lines differ."""
    stamp: range
    outcomes: list[int]
    """The words that tell how a thing went. Lines that differ in one are tallied apart."""


@dataclass(eq=False)
class _Tally:
    form: _Form
    entries: list[Numbered]

    @cached_property
    def trouble(self) -> float:
        text = decode(self.entries[0][1])
        return max(failure_words.trouble(text[:_WIDTH]).strength, Strength.POSSIBLE * families.is_bad(text))

    def rows(self) -> tuple[str, list[tuple[str, bool]], list[str]]:
        """Its form; each field, and whether a value of it stands out; and lines with such values."""
        entries, words = self.entries, []
        if len(entries) == 1:
            return _quoted(entries[0]), [], []
        fields: list[tuple[str, bool]] = []
        odd_lines: set[Numbered | None] = set()
        for at, column in enumerate(self._columns()):
            if at in self.form.stamp:
                continue
            if column.count(column[0]) == len(column):
                words.append(decode(column[0]))
                continue
            key = _KEY.match(column[0])
            name = decode(key[0][:-1]) if key else f"<{len(fields) + 1}>"
            text, odd = _Field(column, entries).describe()
            fields += [(f"  {name}: {text}\n", odd is not None)] if text else []
            odd_lines.add(odd)
            words.append(f"{name}=*" if key else name if text else f"<{_value(column[0])}>")
        span = _Span(len(entries), entries[0], entries[-1])
        quotes = [f"  line {_quoted(entry)}" for entry in sorted(filter(None, odd_lines))]
        return f"{entries[0][0]}: {clean.shorten(' '.join(words), _WIDTH)} [{span}]\n", fields, quotes

    def _columns(self) -> Iterator[list[bytes]]:
        """All words at once would take several times the log's size, so each column is held joined until it is due."""
        batches = []
        for start in range(0, len(self.entries), _BATCH):
            rows = (line.split(None, _MOST_WORDS) for _, line in self.entries[start : start + _BATCH])
            batches.append(list(map(b"\n".join, zip(*rows, strict=True))))
        return (b"\n".join(parts).split(b"\n") for parts in zip(*batches, strict=True))


class _Reader:
    def __init__(self) -> None:
        self.entries: defaultdict[tuple[_Form, tuple[bytes, ...]], list[Numbered]] = defaultdict(list)
        """By form and outcome."""
        self.strays: dict[int, bytes] = {}
        """Lines without a time, such as a traceback's, each run after the entry that it belongs to."""
        self._alike: defaultdict[tuple[int, range, str], list[_Form]] = defaultdict(list)
        self._by_key: dict[tuple[int, bytes], _Form | None] = {}

    def add(self, block: Block) -> None:
        data = _plain(block.data)[:-1]
        rows, without_numbers = data.split(b"\n"), data.translate(None, _HEX).split(b"\n")
        for at, row in enumerate(rows):
            words = row.split(None, _MOST_WORDS)
            if (key := (len(words), without_numbers[at])) not in self._by_key:
                self._by_key[key] = self._form_of(row)
            if form := self._by_key[key]:
                self.entries[form, tuple([words[place] for place in form.outcomes])].append((block.first + at, row))
            elif len(self.strays) < _MOST_STRAYS:
                self.strays |= {block.first + near: rows[near] for near in (max(0, at - 1), at)}

    def _form_of(self, row: bytes) -> _Form | None:
        if not (time := _TIME.search(row, 0, 200)):
            return None
        words = row.split(None, _MOST_WORDS)
        stamp = range(len(row[: time.start() + 1].split()) - 1, len(row[: time.end()].split()))
        masked = [None if at in stamp else _masked(word) for at, word in enumerate(words)]
        alike = self._alike[len(words), stamp, failure_words.trouble(decode(row[:_WIDTH])).word]
        for form in alike:
            differing = [at for at, word in enumerate(form.words) if word is not None and word != masked[at]]
            if not differing or (len(differing) == 1 and sum(map(bool, form.words)) > 2 and masked[differing[0]]):
                return form
        said = families.outcome_places(decode(row))
        alike.append(_Form(masked, stamp, [at for at in said if at < len(words) and at not in stamp]))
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
        if len(reader.entries) > _MOST_FORMS:
            return None
    tallies = [_Tally(form, entries) for (form, _), entries in reader.entries.items()]
    roles = known_roles().roles
    messages = (clean.without_job(clean.split_stamp(decode(tally.entries[0][1]))[1]).strip() for tally in tallies)
    if len(tallies) * 3 > total or any(roles.of(text[:_WIDTH]) in _OF_A_BUILD for text in messages):
        return None
    text = answering_lines(text_lines.blocks(output), request, request.room // 2)
    title = "Lines without a time, after their entries:\n"
    others = log.of_strays(sorted(reader.strays.items()), (request.room - size(text)) * 2 // 5, title)
    text += "".join(_described(tallies, request.room - size(text + others)))
    return Body(text + others, total, loss=Loss.NOISE if len(tallies) * 20 <= total else Loss.DETAIL)


def _described(tallies: list[_Tally], room: int) -> Iterator[str]:
    """Troubles and the bulk come first, then fields with a value that stands out, rare forms, and the rest."""
    bulk = sorted(tallies, key=lambda tally: -len(tally.entries))[:3]
    ranked = sorted(
        tallies, key=lambda tally: (tally is not bulk[0], -tally.trouble, tally not in bulk, len(tally.entries))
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
    for index in sorted(chosen, key=lambda index: ranked[index].entries[0]):
        yield from (text for _, text in sorted(chosen[index].items()))
    if rest := [len(tally.entries) for index, tally in enumerate(ranked) if index not in chosen]:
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

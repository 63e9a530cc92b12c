"""What a collection of records is like, and which of its rows are unlike the rest."""

import heapq
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memex.digest import clean
from memex.digest.request import joined, titled
from memex.digest.scoring import failure_words, similar_lines
from memex.digest.scoring.weights import Strength
from memex.digest.thresholds import Odd
from memex.text.budget import clip, fitting, size

_MOST_FIELDS, _MOST_VALUES, _MOST_FAILURES, _EXAMPLES, _DEEPEST = 200, 40, 500, 5, 3
_ROW_WIDTH, _MOST_TITLES = 300, 1000
_TITLES = ("name", "names", "title", "metadata.name", "full_name", "subject")
_MISSING = ...
_KINDS = {str: "text", float: "number", int: "number", bool: "boolean", list: "list", dict: "object"}
_KINDS |= {type(None): "null", type(_MISSING): "absent"}
_ALARM = re.compile(r"err|fail|fatal|panic|exception|denied|refused|crash|critical|time[d ]*out|oom")
_KEY = re.compile(r'"[\w.-]+": ?')
_LONG_STRING = re.compile(r'(?<=":)( ?"(?:https?://|[^"\\]{60}))(?:[^"\\]|\\.){10,}+"')


class Row(NamedTuple):
    label: str
    """Its line number, or its path in a document."""
    text: str
    fields: Mapping[str, Any]


@dataclass
class _Field:
    kinds: Counter[str] = field(default_factory=Counter)
    values: Counter[Any] | None = field(default_factory=Counter)
    """None once it has too many to be a category."""
    examples: dict[Any, list[Row]] = field(default_factory=dict)
    kind_examples: dict[str, Row] = field(default_factory=dict)
    numbers: list[float] = field(default_factory=list)
    extremes: list[tuple[float, Row]] = field(default_factory=list)
    """The lowest number and the few highest, in rising order."""

    def add(self, values: list[Any], rows: Sequence[Row]) -> None:
        types = list(map(type, values))
        for kind, count in Counter(types).items():
            self.kinds[_KINDS[kind]] += count
            self.kind_examples.setdefault(_KINDS[kind], rows[types.index(kind)])
        if list in types or dict in types:
            self.values = None
        if self.values is not None:
            self._add_categories(self.values, values, rows)
        if numbers := [value for value in values if type(value) in (int, float) and -1e300 < value < 1e300]:
            self.numbers += numbers[:: max(1, len(numbers) // 50)][: max(0, 5000 - len(self.numbers))]
            outermost = {min(numbers), *heapq.nlargest(_EXAMPLES, set(numbers))}
            ends = [(value, rows[values.index(value)]) for value in outermost]
            ends = sorted(self.extremes + ends, key=lambda end: end[0])
            self.extremes = [ends[0], *ends[1:][-_EXAMPLES:]]

    def _add_categories(self, seen: Counter[Any], values: list[Any], rows: Sequence[Row]) -> None:
        counts = Counter(values)
        if len(counts.keys() | seen.keys()) > _MOST_VALUES:
            self.values, self.examples = None, {}
            return
        seen.update(counts)
        for value in counts:
            if len(examples := self.examples.setdefault(value, [])) < _EXAMPLES:
                holders = (row for row, held in zip(rows, values, strict=True) if held == value)
                examples += itertools.islice(holders, min(counts[value], _EXAMPLES - len(examples)))

    def describe(self, total: int) -> str:
        if self.values is not None and len(self.values) <= min(8, max(1, total // 2)):
            return ", ".join(f"{_spelled(value)} ×{count:,}" for value, count in self.values.most_common())
        kinds = []
        for kind, count in self.kinds.most_common():
            if kind == "number" and self.extremes:
                kind += f" {_spelled(self.extremes[0][0])} to {_spelled(self.extremes[-1][0])}"
            kinds.append(kind if count == total else f"{kind} ×{count:,}")
        return ", ".join(kinds) + (f", {len(self.values)} distinct" if self.values and len(self.values) < total else "")

    def oddities(self, total: int) -> Iterator[tuple[float, Row, str]]:
        """Rows that stand out, each with a rank (lower is odder) and the text to look for in it."""
        rare = max(1, int(total * Odd.RARE_SHARE)) if total >= 10 else 0
        for kind, count in self.kinds.items():
            if count <= rare and kind in self.kind_examples:
                yield count / total, self.kind_examples[kind], ""
        if self.values and len(self.values) * 4 < total:
            usual = self.values.most_common(1)[0][1]
            for value, count in self.values.items():
                for rank, row in enumerate(self.examples.get(value, []) if count <= min(rare, usual // 8) else ()):
                    yield rank + count / total, row, _spelled(value)
        if len(self.numbers) >= 10:
            ordered, tenth = sorted(self.numbers), len(self.numbers) // 10
            low, high = ordered[tenth], ordered[-1 - tenth]
            for rank, (value, row) in enumerate([self.extremes[0], *self.extremes[:0:-1]]):
                is_far = not low - Odd.SPREADS * (high - low) <= value <= high + Odd.SPREADS * (high - low)
                if is_far or value < 0 <= low or (value == 0 and low > high / 4):
                    yield Odd.FAR_RANK + max(0, rank - 1) * Odd.NEXT_FAR_RANK, row, _spelled(value)


class Profile:
    def __init__(self) -> None:
        self.total = 0
        self._fields: dict[str, _Field] = {}
        self._first: list[Row] = []
        self._last: list[Row] = []
        self._titles: dict[str, list[str]] = {}
        self._failures: dict[str, tuple[float, Row, str]] = {}

    def add(self, rows: Sequence[Row]) -> None:
        records = [row.fields for row in rows]
        for name in dict.fromkeys(itertools.chain(self._fields, *records)):
            if name not in self._fields and len(self._fields) < _MOST_FIELDS:
                self._fields[name] = _Field(+Counter(absent=self.total), +Counter({_MISSING: self.total}))
            if name in self._fields:
                self._fields[name].add(values := [record.get(name, _MISSING) for record in records], rows)
                if name.lower() in _TITLES:
                    titles = self._titles.setdefault(name, [])
                    titles += (value for value in values[: _MOST_TITLES - len(titles)] if isinstance(value, str))
        for row in rows:
            if len(self._failures) < _MOST_FAILURES and _ALARM.search(row.text.lower()):
                self._note_failure(row)
        self._first += rows[: 3 - len(self._first)]
        self._last = list(rows[-1:]) or self._last
        self.total += len(rows)

    def _note_failure(self, row: Row) -> None:
        # A key called "error" says nothing until it has a value, and then the row is odd for that.
        text = _KEY.sub(" ", row.text[:2000])
        if (form := similar_lines.form(text)) not in self._failures:
            strength, word = failure_words.trouble(text)
            self._failures[form] = strength, row, word

    def describe(self, room: int) -> str:
        """The fields, the unusual rows, and the first and last rows."""
        most_absent = self.total * (1 - Odd.SPARSE_SHARE)
        usual_fields = [(name, about) for name, about in self._fields.items() if about.kinds["absent"] <= most_absent]
        fields = [clip(f"  {name or 'value'}: {about.describe(self.total)}", 200) for name, about in usual_fields]
        kept = fitting(fields, room // 2 - 30)
        more = len(self._fields) - len(kept)
        text = joined(kept) + (f"  and {'over ' * (len(self._fields) == _MOST_FIELDS)}{more} more\n" if more else "")
        unusual = self.unusual()
        usual = {row.label: _quoted(row, "") for row in self._first + self._last if row.label not in unusual}
        text += titled("Unusual rows:", unusual.values(), (room - size(text)) * 4 // 5)
        text += titled("First and last rows:", usual.values(), room - size(text))
        return text + self._row_names(room - size(text))

    def _row_names(self, room: int) -> str:
        """What the rows are called, where that takes in a good part of them."""
        for name, titles in self._titles.items():
            kept = fitting((f"{clip(' '.join(title.split()), 80)}," for title in titles), room - size(name) - 30)
            if self._fields[name].values is None and len(kept) * 3 >= self.total:
                extent = "each row" if len(kept) == self.total else f"the first {len(kept)}"
                return f"{name} of {extent}: {' '.join(kept)[:-1]}\n"
        return ""

    def unusual(self) -> dict[str, str]:
        """Quotes of the rows that stand out, by label, the oddest first."""
        found = [odd for about in self._fields.values() for odd in about.oddities(self.total)]
        seen: Counter[str] = Counter()
        for strength, row, word in self._failures.values():
            if strength >= Strength.POSSIBLE and seen[word] < 10:
                found.append((seen[word] * Odd.SAME_WORD_RANK + Strength.CERTAIN - strength, row, word))
                seen[word] += 1
        quotes: dict[str, str] = {}
        for _, row, focus in sorted(found, key=lambda odd: odd[0])[:100]:
            quotes.setdefault(row.label, _quoted(row, focus))
        return quotes


def flattened(value: Any, prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """A JSON value as one level of fields with dotted names."""
    if type(value) is not dict:
        return {"": value}
    if not prefix and dict not in map(type, value.values()):
        return value
    fields = {}
    for name, inner in value.items():
        if type(inner) is dict and 0 < len(inner) <= 20 and depth < _DEEPEST:
            fields.update(flattened(inner, f"{prefix}{name}.", depth + 1))
        else:
            fields[prefix + name] = inner
    return fields


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _spelled(value: Any) -> str:
    if value is _MISSING:
        return "absent"
    if isinstance(value, float):
        return f"{value:.15g}"
    return clip(" ".join(value.split()), 40) or '""' if isinstance(value, str) else clip(compact(value), 40)


def _quoted(row: Row, focus: str) -> str:
    """In a long JSON object, strings that do not hold `focus` are shortened first, so that later fields are shown."""
    text, focus = clean.tidy(" ".join(clean.drawings(row.text))), focus.lower()
    if len(text) > _ROW_WIDTH and text.startswith("{"):
        text = _LONG_STRING.sub(
            lambda found: found[0] if focus and focus in found[0].lower() else f'{found[1]}…"', text
        )
    return f"{row.label}: {clean.shorten(text, _ROW_WIDTH, text.lower().find(focus))}"

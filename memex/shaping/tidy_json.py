"""JSON without its indentation, and without the keys that each record repeats.

It works on the text's own tokens, so that no number, escape or repeated key is changed by a round trip.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}:,]|[^][{}:,\s]+')
_FEWEST_RECORDS = 4
_MOST_KEYS = 16
"""With more keys than this, a reader cannot tell which value belongs to which key."""
_NOTE = "a record in ( ) has the keys of the first record, in their order"


@dataclass(frozen=True)
class _Object:
    keys: list[str]
    values: list["_Value"]


_Value = str | list["_Value"] | _Object


def compact(text: str) -> tuple[str, list[str]] | None:
    """The shorter text and what a reader must know of it, if `text` is one JSON array or object, or several."""
    if not _is_json(text):
        return None
    tokens, notes = iter(_TOKEN.findall(text)), set[str]()
    try:
        return "\n".join(_items([_parse(token, tokens) for token in tokens], notes)), list(notes)
    except RecursionError:
        return None


def _is_json(text: str) -> bool:
    decoder, at, end = json.JSONDecoder(), 0, len(text.rstrip())
    try:
        while at < end and (opening := re.compile(r"\s*[\[{]").match(text, at)):
            at = decoder.raw_decode(text, opening.end() - 1)[1]
    except (ValueError, RecursionError):
        return False
    return at == end


def _parse(token: str, tokens: Iterator[str]) -> _Value:
    if token not in ("[", "{"):
        return token
    items = []
    while (following := next(tokens)) not in ("]", "}"):
        if following not in (",", ":"):
            items.append(_parse(following, tokens))
    return items if token == "[" else _Object(list(map(str, items[::2])), items[1::2])


def _written(value: _Value, notes: set[str]) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, _Object):
        pairs = (f"{key}:{_written(each, notes)}" for key, each in zip(value.keys, value.values, strict=True))
        return f"{{{','.join(pairs)}}}"
    separator = ",\n" if len(value) > 1 and isinstance(value[0], _Object) else ","
    return f"[{separator.join(_items(value, notes))}]"


def _items(values: list[_Value], notes: set[str]) -> Iterator[str]:
    keys = values[0].keys if values and isinstance(values[0], _Object) else []
    rows = [each for each in values if isinstance(each, _Object) and each.keys == keys]
    is_table = 0 < len(keys) <= _MOST_KEYS and len(rows) >= _FEWEST_RECORDS
    for at, value in enumerate(values):
        if at and is_table and isinstance(value, _Object) and value.keys == keys:
            notes.add(_NOTE)
            yield f"({','.join(_written(each, notes) for each in value.values)})"
        else:
            yield _written(value, notes)

"""JSON as settings files hold it, with comments and trailing commas, parsed with every value's place."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NoReturn

from memex.text import json5

_BLANK = re.compile(r"(?:[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_DECODER = json.JSONDecoder()
JSON5 = "/*json5*/"
"""Text that starts with this comment may use the rest of JSON5 too."""


@dataclass
class Node:
    value: Any
    start: int
    end: int
    items: list["Item"] = field(default_factory=list)


@dataclass
class Item:
    """A member of an object or an element of an array."""

    key: str | None
    start: int
    node: Node
    comma: int | None = None
    """Where the comma after it stands."""


def loads(text: str) -> Any:
    """The value of `text`; an empty file is an empty object. Raises json.JSONDecodeError, which names the place."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return {} if is_blank(text) else parse(text).value


def is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)


def parse(text: str) -> Node:
    try:
        node = _value(text, _skip(text, 0))
    except RecursionError:
        _fail("Nested too deeply", text, 0)
    if (end := _skip(text, node.end)) != len(text):
        _fail("Extra data", text, end)
    return node


def _skip(text: str, at: int) -> int:
    blank = _BLANK.match(text, at)
    return blank.end() if blank else at


def _value(text: str, start: int) -> Node:
    if not (closer := {"{": "}", "[": "]"}.get(text[start : start + 1])):
        value, end = (json5.scalar if text.startswith(JSON5) else _DECODER.raw_decode)(text, start)
        return Node(value, start, end)
    items: list[Item] = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        if items and items[-1].comma is None:
            _fail(f"Expecting ',' or '{closer}'", text, at)
        items.append(_member(text, at) if closer == "}" else Item(None, at, _value(text, at)))
        at = _skip(text, items[-1].node.end)
        if text.startswith(",", at):
            items[-1].comma, at = at, _skip(text, at + 1)
    values = [item.node.value for item in items]
    keys = [item.key for item in items]
    return Node(dict(zip(keys, values, strict=True)) if closer == "}" else values, start, at + 1, items)


def _member(text: str, start: int) -> Item:
    if not text.startswith('"', start) and not text.startswith(JSON5):
        _fail("Expecting a name in double quotes", text, start)
    key, end = (json5.name if text.startswith(JSON5) else _DECODER.raw_decode)(text, start)
    if not text.startswith(":", colon := _skip(text, end)):
        _fail("Expecting ':'", text, colon)
    return Item(key, start, _value(text, _skip(text, colon + 1)))


def _fail(problem: str, text: str, at: int) -> NoReturn:
    raise json.JSONDecodeError(problem, text, at)

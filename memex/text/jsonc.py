"""JSON as settings files hold it: with comments and trailing commas, or all of JSON5."""

import json
import re
from typing import Any, NamedTuple

_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_BLANK = re.compile(rf"(?:[\s\ufeff]+|{_COMMENT})*+", re.DOTALL)
_WORD = re.compile(rf"{_STRING}|[^\s,:/\]}}]+", re.DOTALL)
_EXTENSION = re.compile(rf"{_STRING}|(?P<comment>{_COMMENT})|(?P<comma>,(?={_BLANK.pattern}[\]}}]))", re.DOTALL)
_DEEPEST = 200


class Node(NamedTuple):
    text: str
    """The whole file."""
    start: int
    end: int
    items: list["Item"]

    @property
    def value(self) -> Any:
        return loads(self.text[self.start : self.end])


class Item(NamedTuple):
    """A member of an object or an element of an array."""

    key: str | None
    start: int
    node: Node
    comma: int | None
    """Where the comma after it stands."""


def loads(text: str) -> Any:
    """The value of `text`; an empty file is an empty object. Raises json.JSONDecodeError, which names the place."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return {} if is_blank(text) else _json5(text)


def is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)


def parse(text: str) -> Node:
    """The value with the place of each of its parts, which an edit needs and the library does not give."""
    loads(text)  # raises unless it is valid
    return _node(text, _skip(text, 0))


def extensions(text: str) -> dict[str, int]:
    """Where `text` first has each thing that plain JSON lacks: a `comment`, a trailing `comma`, other `JSON5`."""
    found: dict[str, int] = {}

    def blanked(piece: re.Match[str]) -> str:
        if piece.lastgroup:
            found.setdefault(piece.lastgroup, piece.start())
        return " " * len(piece[0]) if piece.lastgroup else piece[0]

    try:
        json.loads(_EXTENSION.sub(blanked, text).rstrip() or "{}")
    except json.JSONDecodeError as error:
        found["JSON5"] = error.pos
    except RecursionError:
        found["JSON5"] = 0
    return found


def _json5(text: str) -> Any:
    import pyjson5

    try:
        return pyjson5.decode(text, maxdepth=_DEEPEST)
    except pyjson5.Json5Exception as error:
        place = re.search(r"near (\d+)", error.message or "")
        raise json.JSONDecodeError("Not valid JSON", text, max(int(place[1]) - 1, 0) if place else 0) from None


def _skip(text: str, at: int, pattern: re.Pattern[str] = _BLANK) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _node(text: str, start: int) -> Node:
    if text[start] not in "{[":
        return Node(text, start, _skip(text, start, _WORD), [])
    items: list[Item] = []
    at = _skip(text, start + 1)
    while text[at] not in "}]":
        key, first = None, at
        if text[start] == "{":
            at = _skip(text, _skip(text, at, _WORD)) + 1
            [key] = loads(f"{{{text[first:at]}0}}")
        node = _node(text, _skip(text, at))
        at = _skip(text, node.end)
        items.append(Item(key, first, node, at if text[at] == "," else None))
        at = _skip(text, at + (text[at] == ","))
    return Node(text, start, at + 1, items)

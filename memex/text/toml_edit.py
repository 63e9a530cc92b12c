"""Setting and removing keys in TOML text while every other byte stays."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

Keys = tuple[str, ...]

_ONE_LINE = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*'"""
_STRING = rf'''"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{{3,5}}|\'\'\'(?:[^']|'(?!''))*+'{{3,5}}|{_ONE_LINE}'''
_NAME = re.compile(rf"[\w-]+|{_ONE_LINE}")
_KEY = rf"[ \t]*((?:{_NAME.pattern})(?:[ \t]*\.[ \t]*(?:{_NAME.pattern}))*)[ \t]*"
_HEADER = re.compile(rf"\[\[?{_KEY}\]\]?")
_ASSIGNMENT = re.compile(rf"{_KEY}=[ \t]*")
_GAP = re.compile(r"(?:[\s,]|#[^\n]*)*+")
_PIECE = re.compile(rf"{_STRING}|#[^\n]*|[^\s\"'#,\[\]{{}}]+(?: \d\d:[^\s#,\]}}]+)?|[\s\S]")


@dataclass(frozen=True)
class _Item:
    kind: Literal["header", "line", "inline"]
    keys: Keys
    table: Keys
    """The header, or the inline table, that it stands in."""
    start: int
    value: int
    end: int


def loads(text: str) -> dict[str, Any]:
    """TOML 1.1, which not every Python reads. Raises ValueError, naming the place."""
    # Bytes of a legacy encoding come as lone surrogates, which no parser takes.
    text = text.encode("utf-8", "replace").decode()
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        import tomlkit.exceptions

        with suppress(tomlkit.exceptions.TOMLKitError):
            return tomlkit.loads(text).unwrap()
        raise ValueError(str(error)) from None


def get(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def source(text: str, keys: Keys) -> str | None:
    """A value as it is spelled."""
    return next((text[item.value : item.end] for item in _items(text) if _holds(item, keys)), None)


def spelled(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_dotted((key,))} = {spelled(each)}' for key, each in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def put(text: str, keys: Keys, value: str) -> str:
    """Set a key to a spelled value, in `text` that ends its last line. A missing table is added at the end."""
    items = list(_items(text))
    if old := next((item for item in items if _holds(item, keys)), None):
        return text[: old.value] + value + text[old.end :]
    for depth in range(1, len(keys)):
        if not isinstance(get(loads(text), keys[:depth]), dict | None):
            raise ValueError(f"`{_dotted(keys[:depth])}` must be a table")
    if around := [item for item in items if item.kind != "header" and _is_under(keys, item.keys)]:
        table, at = around[-1], around[-1].value + 1
        is_empty = not any(item.table == table.keys for item in items)
        return f"{text[:at]} {_dotted(keys[len(table.keys) :])} = {value}{'' if is_empty else ','}{text[at:]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    parent = keys[:-1]
    beside = [item for item in items if _is_under(parent, item.table) and _is_under(item.keys, parent)]
    if parent and not beside:
        lines = [f"[{_dotted(parent)}]", f"{_dotted(keys[-1:])} = {value}", ""]
        return text + newline.join(["", *lines] if text else lines)
    # A directive such as `#:schema` must stay first.
    at = _line_end(text, beside[-1].end) if beside else _line_end(text, 0) if text.startswith("#:") else 0
    name = _dotted(keys[len(beside[-1].table) if beside else 0 :])
    return f"{text[:at]}{name} = {value}{newline}{text[at:]}"


def remove(text: str, keys: Keys) -> str:
    """Remove a key or a table, with all that is under it. It undoes `put` exactly."""
    while item := next((item for item in _items(text) if _is_under(item.keys, keys)), None):
        if item.kind == "inline":
            before, after = text[: item.start].removesuffix(" "), text[item.end :]
            comma = re.match(r"\s*,", after)
            text = before + after[comma.end() :] if comma else re.sub(r",(\s*)\Z", r"\1", before) + after
            continue
        items = list(_items(text))
        header = next((each for each in reversed(items) if each.kind == "header" and each.start <= item.start), None)
        rest = (each for each in items if header and each.start > header.start)
        section = [each for each in takewhile(lambda each: each.kind != "header", rest) if each.kind == "line"]
        # A header goes with its last key.
        first, last = (
            (header, (section or [item])[-1]) if header and (item == header or section == [item]) else (item, item)
        )
        before = text[: text.rfind("\n", 0, first.start) + 1]
        if first == header:
            before = re.sub(r"(?<![^\n])\r?\n\Z", "", before)
        text = before + text[_line_end(text, last.end) :]
    return text


def _items(text: str) -> Iterator[_Item]:
    """Every header and assignment of valid TOML, each inline table before what it holds."""
    table: Keys = ()
    at = _past_gap(text, 0)
    while at < len(text):
        if header := _HEADER.match(text, at):
            table = _keys(header[1])
            found = [_Item("header", table, table, at, at, header.end())]
        else:
            found = _assignment(text, at, table, "line")
        yield from found
        at = _past_gap(text, found[0].end)


def _assignment(text: str, start: int, table: Keys, kind: Literal["line", "inline"]) -> list[_Item]:
    if not (found := _ASSIGNMENT.match(text, start)):
        raise ValueError(f"line {text.count(chr(10), 0, start) + 1} is not an assignment")
    keys, at, inner = (*table, *_keys(found[1])), found.end(), []
    if text.startswith("{", at):
        at = _past_gap(text, at + 1)
        while not text.startswith("}", at):
            inner += (pair := _assignment(text, at, keys, "inline"))
            at = _past_gap(text, pair[0].end)
        return [_Item(kind, keys, table, start, found.end(), at + 1), *inner]
    depth = 0
    for piece in _PIECE.finditer(text, at):
        depth += (piece[0] == "[") - (piece[0] == "]")
        if not depth:
            return [_Item(kind, keys, table, start, at, piece.end())]
    raise ValueError("the last list is not closed")


def _keys(dotted: str) -> Keys:
    return tuple(next(iter(loads(f"{name}=0"))) if name[0] in "\"'" else name for name in _NAME.findall(dotted))


def _dotted(keys: Keys) -> str:
    return ".".join(key if re.fullmatch(r"[\w-]+", key, re.ASCII) else spelled(key) for key in keys)


def _holds(item: _Item, keys: Keys) -> bool:
    return item.kind != "header" and item.keys == keys


def _is_under(keys: Keys, table: Keys) -> bool:
    return keys[: len(table)] == table


def _past_gap(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at


def _line_end(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)

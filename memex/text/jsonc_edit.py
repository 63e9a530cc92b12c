"""Changing one value in JSON text and no other byte. `remove` exactly undoes `append`."""

import json
import re
from collections.abc import Sequence
from typing import Any

from memex.text.jsonc import Item, Node, parse

Keys = Sequence[str | int]
_REST_OF_LINE = re.compile(r"(?:[ \t]*/\*[^\r\n]*?\*/)*[ \t]*(?://[^\r\n]*)?(?=[\r\n])")


def find(text: str, keys: Keys) -> Node | None:
    node = parse(text)
    for key in keys:
        if (item := _child(node, key)) is None:
            return None
        node = item.node
    return node


def append(text: str, keys: Keys, key: str | None, value: Any) -> str:
    """Add `value` at the end of the object (under `key`) or array at `keys`, in the style of its neighbours."""
    parent = _existing(text, keys)
    label = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
    newline = "\r\n" if "\r\n" in text else "\n"
    if not parent.items:
        outer = _indent_at(text, parent.start)
        inner = outer + _unit(text)
        closing = "" if "\n" in text[parent.start : parent.end] else newline + outer
        at = _line_end(text, parent.start + 1)
        return f"{text[:at]}{newline}{inner}{label}{_dump(value, text, inner)}{closing}{text[at:]}"
    last = parent.items[-1]
    after = last.node.end if last.comma is None else last.comma + 1
    before, behind = (",", "") if last.comma is None else ("", ",")
    if "\n" not in text[parent.start : last.start]:
        return f"{text[:after]}{before} {label}{json.dumps(value, ensure_ascii=False)}{behind}{text[after:]}"
    indent, at = _indent_at(text, last.start), _line_end(text, after)
    added = f"{newline}{indent}{label}{_dump(value, text, indent)}{behind}"
    return f"{text[:after]}{before}{text[after:at]}{added}{text[at:]}"


def replace(text: str, keys: Keys, value: Any) -> str:
    return overwrite(text, keys, _dump(value, text, _indent_at(text, _existing(text, keys).start)))


def overwrite(text: str, keys: Keys, source: str) -> str:
    """Put the JSON text `source` in place of the value at `keys`."""
    node = _existing(text, keys)
    return text[: node.start] + source + text[node.end :]


def remove(text: str, keys: Keys) -> str:
    parent = _existing(text, keys[:-1])
    item = _child(parent, keys[-1])
    assert item is not None
    head, tail = text[: item.start], text[item.node.end :]
    if item.comma is not None:
        tail = text[item.node.end : item.comma] + text[item.comma + 1 :]
    elif len(parent.items) > 1 and (comma := parent.items[-2].comma) is not None:
        head = head[:comma] + head[comma + 1 :]
    joined = head.rstrip(" \t").removesuffix("\n").removesuffix("\r")
    # Joining lines after a `//` comment would swallow whatever is left on this one.
    index = parent.items.index(item)
    gap = joined[parent.items[index - 1].node.end if index else parent.start :]
    keep_break = "//" in gap.rpartition("\n")[2] and not tail.lstrip(" \t").startswith(("\r", "\n"))
    return (head if keep_break else joined) + tail


def _existing(text: str, keys: Keys) -> Node:
    node = find(text, keys)
    assert node is not None, keys
    return node


def _child(node: Node, key: str | int) -> Item | None:
    if isinstance(key, int):
        return node.items[key] if key < len(node.items) else None
    return next((item for item in reversed(node.items) if item.key == key), None)


def _line_end(text: str, at: int) -> int:
    """The end of the line if only comments follow `at` on it, so that they stay beside what they describe."""
    rest = _REST_OF_LINE.match(text, at)
    return rest.end() if rest and "/" in rest[0] else at


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _unit(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _dump(value: Any, text: str, indent: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    return json.dumps(value, indent=_unit(text), ensure_ascii=False).replace("\n", newline + indent)

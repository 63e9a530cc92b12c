"""Edits to a host's TOML settings: memex's table goes in and comes out, and every other byte stays.

tomlkit reads, changes and removes values. A new table or top-level key is placed here as text, because tomlkit
parts a comment from its table and, after dotted keys, puts the keys that follow under the new header.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from memex.hosts.events import value_of
from memex.hosts.ownership import is_written, refuse_another_server
from memex.hosts.plan import Memo

Keys = tuple[str, ...]


@dataclass(frozen=True)
class TomlFile:
    path: Path
    table: Keys
    """memex's own. If the user had typed it before install, uninstall gives their version back."""
    values: Mapping[Keys, object]
    defaults: Mapping[Keys, object] = field(default_factory=dict)
    """Set only where the user has not."""
    former: Mapping[Keys, object] = field(default_factory=dict)
    """Defaults that an earlier release set otherwise. Where install set one, it is still memex's to change."""
    accepts: str = "BOM"
    mode: int = 0o600

    def apply(self, text: str | None, memo: Memo) -> str | None:
        before = tomlkit.parse(text or "")
        refuse_another_server(entry := value_of(before, *self.table))
        if (is_typed := entry is not None and not is_written(entry)) or entry is None or not memo:
            memo |= {"made": text is None, "typed": is_typed, "before": memo.get("before", {})}
        due = {keys: value for keys, value in self.values.items() if value_of(before, *keys) != value}
        due |= {keys: value for keys, value in self.defaults.items() if value_of(before, *keys) is None}
        due |= {keys: self.defaults[keys] for keys in self._outdated(before, memo)}
        if not due:
            return text
        newline, text = _newline(text or ""), text or ""
        if text and not text.endswith("\n"):
            memo["unended"] = text.rpartition("\n")[2]
            text += newline
        if entry is None:
            text = _with_table(text, self.table, newline)
        for keys, value in due.items():
            old = value_of(before, *keys)
            memo["before"].setdefault(json.dumps(keys), None if old is None else tomlkit.item(old).as_string())
            text = _with(text, keys, value)
        return re.sub(r"(?<!\r)\n", newline, text)

    def revert(self, text: str | None, memo: Memo) -> str | None:
        if text is None:
            return None
        data, newline = tomlkit.parse(text), _newline(text)
        for name, before in reversed(memo.get("before", {}).items()):
            keys = tuple(json.loads(name))
            if value_of(data, *keys) == {**self.defaults, **self.values}.get(keys) or keys in self._outdated(
                data, memo
            ):
                text = _with(text, keys, tomlkit.value(before)) if before else _without(text, keys)
                if len(keys) > len(self.table) + 1 and value_of(tomlkit.parse(text), *keys[:-1]) == {}:
                    text = _without(text, keys[:-1])
        if not memo.get("typed") and is_written(value_of(data, *self.table)):
            text = _without(text, self.table)
        unended = text.removesuffix(newline)
        if unended.rpartition("\n")[2] == memo.get("unended"):
            return unended
        return None if memo.get("made") and not text.strip() else text

    def _outdated(self, data: Any, memo: Memo) -> list[Keys]:
        return [
            keys
            for keys, old in self.former.items()
            if json.dumps(keys) in memo["before"] and value_of(data, *keys) == old
        ]


def _newline(text: str) -> str:
    return "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"


def _with_table(text: str, keys: Keys, newline: str) -> str:
    """`text` with an empty table at its end, unless it belongs in an inline table, which no header can extend."""
    with suppress(ValueError):
        if not isinstance(value_of(tomlkit.parse(text), *keys[:-1]), InlineTable):
            tomlkit.parse(longer := f"{text}{newline if text else ''}[{'.'.join(keys)}]{newline}")
            return longer
    return text


def _with(text: str, keys: Keys, value: object) -> str:
    document = tomlkit.parse(text)
    if len(keys) == 1 and keys[0] not in document:
        # A directive such as `#:schema` must stay first.
        at = text.index("\n") + 1 if text.startswith("#:") else 0
        return text[:at] + tomlkit.dumps({keys[0]: value}) + text[at:]
    depth = next(depth for depth in reversed(range(len(keys))) if value_of(document, *keys[:depth]) is not None)
    if not isinstance(parent := value_of(document, *keys[:depth]), dict):
        raise ValueError(f"`{'.'.join(keys[:depth])}` must be a table")
    for key in reversed(keys[depth + 1 :]):
        value = tomlkit.inline_table().append(key, value)
    parent[keys[depth]] = value
    return document.as_string()


def _without(text: str, keys: Keys) -> str:
    """tomlkit would delete the comments that follow a table with it, so a header is tagged and taken out as a line."""
    document, tag = tomlkit.parse(text), os.urandom(8).hex()
    if (item := value_of(document, *keys)) is None:
        return text
    if not isinstance(item, dict) or isinstance(item, InlineTable):
        del value_of(document, *keys[:-1])[keys[-1]]
    elif item:
        return _without(_without(text, (*keys, next(iter(item)))), keys)
    else:
        value_of(document, *keys).comment(tag)
    return re.sub(rf"(?m)(?:^\r?\n)?^.*{tag}.*\n?", "", document.as_string())

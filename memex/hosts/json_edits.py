"""Edits to a host's JSON settings: memex's entries go in and come out, and every other byte stays."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from memex.hosts.other_servers import is_another_server, refuse_another_server
from memex.hosts.plan import Memo
from memex.text import jsonc, jsonc_edit
from memex.text.jsonc_edit import Keys

_EMPTY = "{}\n"
_HOW_TO_START = {"type", "command", "args"}


class Change(Protocol):
    def apply(self, text: str, memo: Memo) -> str: ...

    def revert(self, text: str, memo: Memo) -> str: ...


@dataclass(frozen=True)
class JsonFile:
    path: Path
    changes: Sequence[Change]
    mode: int = 0o600

    def apply(self, text: str | None, memo: Memo) -> str | None:
        if text is None or jsonc.is_blank(text):
            memo["blank"] = text
            text = _padded(text) + _EMPTY
        if not isinstance(jsonc.parse(text).value, dict):
            raise ValueError("line 1 must start an object, with `{`")
        if "memex" not in text:
            memo.pop("offered", None)  # the file was started afresh, which withdraws nothing in particular
        for change in self.changes:
            text = change.apply(text, memo)
        return text

    def revert(self, text: str | None, memo: Memo) -> str | None:
        if text is None or jsonc.is_blank(text):
            return text
        for change in reversed(self.changes):
            text = change.revert(text, memo)
        if "blank" in memo and text == _padded(blank := memo["blank"]) + _EMPTY:
            return None if blank is None else str(blank)
        return text


@dataclass(frozen=True)
class Value:
    """A setting. What the user had there comes back on uninstall, unless the key is memex's own by its name."""

    keys: tuple[str, ...]
    value: Any
    named_for_us: bool = False
    displaced: str | None = None
    """Given if what stands there now is memex's too, perhaps from an install with no record: the user's value or ""."""

    def apply(self, text: str, memo: Memo) -> str:
        if (node := jsonc_edit.find(text, self.keys)) is None:
            memo.setdefault("values", {})[_name(self.keys)] = None
            return _append(text, self.keys[:-1], self.keys[-1], self.value, memo)
        if self.named_for_us and isinstance(node.value, dict):
            refuse_another_server(node.value)
            # The user may have added to our entry or narrowed it: an `env`, fewer `tools`, `"enabled": false`.
            kept = {key: value for key, value in node.value.items() if key not in _HOW_TO_START & self.value.keys()}
            wanted = {**self.value, **kept}
            return text if node.value == wanted else jsonc_edit.replace(text, self.keys, wanted)
        if self.displaced is not None:
            memo.setdefault("values", {})[_name(self.keys)] = self._before(memo)
        elif not self.named_for_us and (node.value != self.value or _name(self.keys) not in memo.get("values", {})):
            memo.setdefault("values", {})[_name(self.keys)] = text[node.start : node.end]
        return text if node.value == self.value else jsonc_edit.replace(text, self.keys, self.value)

    def revert(self, text: str, memo: Memo) -> str:
        node = jsonc_edit.find(text, self.keys)
        if node is None or not (self.named_for_us or node.value == self.value or self.displaced is not None):
            return text
        if self.named_for_us and is_another_server(node.value):
            return text
        if not self.named_for_us and (before := self._before(memo)):
            return jsonc_edit.overwrite(text, self.keys, before)
        return _remove(text, self.keys, memo)

    def undone(self) -> Change:
        """For an option that is off: install takes out what an earlier install put in."""
        return _Undone(self)

    def _before(self, memo: Memo) -> str | None:
        """The user's own value, as JSON."""
        before: str | None = memo.get("values", {}).get(_name(self.keys), self.displaced and json.dumps(self.displaced))
        return before or None


@dataclass(frozen=True)
class _Undone:
    change: Change

    def apply(self, text: str, memo: Memo) -> str:
        return self.change.revert(text, memo)

    revert = apply


@dataclass(frozen=True)
class Member:
    """An element of a list. One that the user already had stays on uninstall."""

    keys: tuple[str, ...]
    value: Any

    def apply(self, text: str, memo: Memo) -> str:
        if self.value in _list(text, self.keys):
            return text
        if self._label not in memo.setdefault("members", []):
            memo["members"].append(self._label)
        return _append(text, self.keys, None, self.value, memo)

    def revert(self, text: str, memo: Memo) -> str:
        members = _list(text, self.keys)
        if self.value not in members or (memo and self._label not in memo.get("members", [])):
            return text
        return _remove(text, (*self.keys, members.index(self.value)), memo)

    @property
    def _label(self) -> str:
        return _name((*self.keys, json.dumps(self.value)))


@dataclass(frozen=True)
class Approval(Member):
    """Offered once. If the user takes it out, no upgrade puts it back."""

    def apply(self, text: str, memo: Memo) -> str:
        if self._label in memo.setdefault("offered", []):
            return text
        memo["offered"].append(self._label)
        return super().apply(text, memo)


@dataclass(frozen=True)
class Hook:
    """memex's one entry in a list of hooks, which may be flat or hold groups with `hooks` of their own."""

    keys: tuple[str, ...]
    entry: Any

    def apply(self, text: str, memo: Memo) -> str:
        if self.entry in _list(text, self.keys) and len(self._ours(text)) == 1:
            return text
        while ours := self._ours(text):
            text = jsonc_edit.remove(text, ours[-1])
        return _append(text, self.keys, None, self.entry, memo)

    def revert(self, text: str, memo: Memo) -> str:
        while ours := self._ours(text):
            text = _remove(text, ours[-1], memo)
        return text

    def _ours(self, text: str) -> list[Keys]:
        places: list[Keys] = []
        for index, entry in enumerate(_list(text, self.keys)):
            group = entry.get("hooks") if isinstance(entry, dict) else None
            mine = [at for at, hook in enumerate(group) if is_our_hook(hook)] if isinstance(group, list) else []
            if is_our_hook(entry) or (mine and len(mine) == len(group or ())):
                places.append((*self.keys, index))
            else:
                places.extend((*self.keys, index, "hooks", at) for at in mine)
        return places


def is_our_hook(hook: object) -> bool:
    """Whether a hook entry runs `memex hook`, by any path or runner, and is not some script that mentions it."""
    if not isinstance(hook, dict):
        return False
    arguments = hook.get("args") if isinstance(hook.get("args"), list) else []
    command = " ".join(map(str, [hook.get("command") or hook.get("bash") or "", *(arguments or [])]))
    found = re.search(r"""(?:^|[\s/'"])memex['"]?\s+hook\s+[a-zA-Z]+""", command)
    return bool(found and not re.search(r"&&|\|\||;|\b(?:echo|printf)\s", _unquoted(command[: found.start() + 1])))


def _unquoted(text: str) -> str:
    return re.sub(r"""'[^']*(?:'|$)|"[^"]*(?:"|$)""", "", text)


def _list(text: str, keys: Keys) -> list[Any]:
    node = jsonc_edit.find(text, keys)
    return node.value if node and isinstance(node.value, list) else []


def _append(text: str, keys: Keys, key: str | None, value: Any, memo: Memo) -> str:
    """Add to the container at `keys`, making it if need be, and note how it was if it was absent or empty."""
    empty: Any = [] if key is None else {}
    node = jsonc_edit.find(text, keys)
    if node is None:
        text = _append(text, keys[:-1], str(keys[-1]), empty, memo)
        memo.setdefault("containers", {})[_name(keys)] = None
    elif node.value is None or node.value == empty:
        memo.setdefault("containers", {}).setdefault(_name(keys), text[node.start : node.end])
        if node.value is None:
            text = jsonc_edit.replace(text, keys, empty)
    elif type(node.value) is not type(empty):
        line = text.count("\n", 0, node.start) + 1
        raise ValueError(f"`{'.'.join(map(str, keys))}` on line {line} must be {'an object' if key else 'a list'}")
    return jsonc_edit.append(text, keys, key, value)


def _remove(text: str, keys: Keys, memo: Memo) -> str:
    """Remove a value, and put a container that this leaves empty back as it was before install."""
    text, parent = jsonc_edit.remove(text, keys), keys[:-1]
    node = jsonc_edit.find(text, parent)
    if node is None or node.value or text[node.start + 1 : node.end - 1].strip() != _comments(memo, parent):
        return text
    if before := memo.get("containers", {}).get(_name(parent)):
        return jsonc_edit.overwrite(text, parent, before)
    return _remove(text, parent, memo) if parent else jsonc_edit.overwrite(text, parent, "{}")


def _comments(memo: Memo, keys: Keys) -> str:
    before = str(memo.get("containers", {}).get(_name(keys)) or "null")
    return "" if before == "null" else before[1:-1].strip()


def _name(keys: Keys) -> str:
    return json.dumps(list(keys))


def _padded(blank: str | None) -> str:
    return f"{blank}\n" if blank and "/" in blank and not blank.endswith("\n") else blank or ""

"""Edits to a host's JSON settings: memex's entries go in and come out, and every other byte stays."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from memex.hosts.ownership import is_our_hook, is_written, launches, refuse_another_server
from memex.hosts.plan import Memo
from memex.text import jsonc, jsonc_edit
from memex.text.jsonc_edit import Keys

_EMPTY = "{}\n"
JSONC = "comment comma BOM legacy"
"""What a host accepts if it reads its settings as VS Code does."""
_HOW_TO_START = {"type", "command", "args"}


class Change(Protocol):
    def apply(self, text: str, memo: Memo) -> str: ...

    def revert(self, text: str, memo: Memo) -> str: ...


@dataclass(frozen=True)
class JsonFile:
    path: Path
    changes: Sequence[Change]
    accepts: str
    """What the host takes beyond plain JSON in UTF-8, in the words of `install/rejections.py`."""
    mode: int = 0o600

    def apply(self, text: str | None, memo: Memo) -> str | None:
        if text is None or jsonc.is_blank(text):
            memo["blank"] = text
            text = _padded(text) + _EMPTY
        if not isinstance(jsonc.parse(text).value, dict):
            raise ValueError("line 1 must start an object, with `{`")
        if "memex" not in text:
            memo.pop("offered", None)  # the user started the file afresh, and did not take out an approval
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
    """A setting. What the user had there comes back on uninstall."""

    keys: tuple[str, ...]
    value: Any
    displaced: str | None = None
    """The user's earlier value, or "", if the present one is memex's. It serves where the install's record is lost."""

    def apply(self, text: str, memo: Memo) -> str:
        if (node := jsonc_edit.find(text, self.keys)) is None:
            memo.setdefault("values", {})[_name(self.keys)] = None
            return _append(text, self.keys[:-1], self.keys[-1], self.value, memo)
        if self.displaced is not None:
            memo.setdefault("values", {})[_name(self.keys)] = self._before(memo)
        elif node.value != self.value or _name(self.keys) not in memo.get("values", {}):
            memo.setdefault("values", {})[_name(self.keys)] = text[node.start : node.end]
        return text if node.value == self.value else jsonc_edit.replace(text, self.keys, self.value)

    def revert(self, text: str, memo: Memo) -> str:
        node = jsonc_edit.find(text, self.keys)
        if node is None or not (node.value == self.value or self.displaced is not None):
            return text
        if before := self._before(memo):
            return jsonc_edit.overwrite(text, self.keys, before)
        return _remove(text, self.keys, memo)

    def _before(self, memo: Memo) -> str | None:
        """The user's own value, as JSON."""
        before: str | None = memo.get("values", {}).get(_name(self.keys), self.displaced and json.dumps(self.displaced))
        return before or None


@dataclass(frozen=True)
class Default(Value):
    """A setting that is made only where the user has not. List it before the hooks: they show an earlier install."""

    def apply(self, text: str, memo: Memo) -> str:
        node = jsonc_edit.find(text, self.keys)
        return text if node and (node.value != self.value or launches(text)) else super().apply(text, memo)


@dataclass(frozen=True)
class Server(Value):
    """memex's entry among the MCP servers. One that the user had typed comes back on uninstall."""

    former: tuple[str, ...] = ()
    """Keys of an earlier release. They go when its entry is brought up to date; later ones are the user's."""

    def apply(self, text: str, memo: Memo) -> str:
        node = jsonc_edit.find(text, self.keys)
        if node is None or not isinstance(node.value, dict):
            return super().apply(text, memo)
        refuse_another_server(node.value)
        if not is_written(node.value):
            memo.setdefault("values", {})[_name(self.keys)] = text[node.start : node.end]
        # The user may have added to the entry or narrowed it: an `env`, fewer `tools`, `"enabled": false`.
        ours = _HOW_TO_START & self.value.keys() | set(self.former if self.value.keys() - node.value.keys() else ())
        kept = {key: value for key, value in node.value.items() if key not in ours}
        wanted = {**self.value, **kept}
        return text if node.value == wanted else jsonc_edit.replace(text, self.keys, wanted)

    def revert(self, text: str, memo: Memo) -> str:
        node = jsonc_edit.find(text, self.keys)
        return Value(self.keys, node.value).revert(text, memo) if node and is_written(node.value) else text


@dataclass(frozen=True)
class Undone:
    """For an option that is off: install takes out what an earlier install put in."""

    change: Change

    def apply(self, text: str, memo: Memo) -> str:
        return self.change.revert(text, memo)

    revert = apply


@dataclass(frozen=True)
class Member:
    """An element of a list. One that the user already had stays on uninstall."""

    keys: tuple[str, ...]
    value: Any
    starts_list: bool = True
    """False for an allow-list, which allows everything while it is absent or empty."""

    def apply(self, text: str, memo: Memo) -> str:
        if self.value in (members := _list(text, self.keys)) or not (members or self.starts_list):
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
    """memex's entry in a list of hooks, which may be flat or hold groups with `hooks` of their own.

    It takes the place of any `memex hook` that the user typed. Those come back unless the list has been edited since.
    """

    keys: tuple[str, ...]
    entry: Any
    added_later: tuple[Any, ...] = ()
    """Entries to follow it, for a host whose trust in `entry` would not survive a change to it."""

    def apply(self, text: str, memo: Memo) -> str:
        wanted = [self.entry, *self.added_later]
        absent = [entry for entry in wanted if entry not in _list(text, self.keys)]
        if len(self._places(text, is_our_hook)) > len(wanted) - len(absent):
            text, absent = self._cleared(text, memo), wanted
        for entry in absent:
            text = _append(text, self.keys, None, entry, memo)
        return text

    def revert(self, text: str, memo: Memo) -> str:
        typed = memo.get("typed", {}).get(_name(self.keys))
        rest = self._without(text, _is_written_hook)
        if typed and rest != text and _list(rest, self.keys) == typed["rest"]:
            return jsonc_edit.overwrite(text, self.keys, typed["source"])
        while places := self._places(text, _is_written_hook):
            text = _remove(text, places[-1], memo)
        return text

    def _cleared(self, text: str, memo: Memo) -> str:
        text = self._without(text, _is_written_hook)
        if self._places(text, is_our_hook) and (typed := jsonc_edit.find(text, self.keys)):
            source, text = text[typed.start : typed.end], self._without(text, is_our_hook)
            memo.setdefault("typed", {})[_name(self.keys)] = {"source": source, "rest": _list(text, self.keys)}
        return text

    def _without(self, text: str, is_meant: Callable[[object], bool]) -> str:
        while places := self._places(text, is_meant):
            text = jsonc_edit.remove(text, places[-1])
        return text

    def _places(self, text: str, is_meant: Callable[[object], bool]) -> list[Keys]:
        places: list[Keys] = []
        for index, entry in enumerate(_list(text, self.keys)):
            group = entry.get("hooks") if isinstance(entry, dict) else None
            meant = [at for at, hook in enumerate(group) if is_meant(hook)] if isinstance(group, list) else []
            if is_meant(entry) or (meant and len(meant) == len(group or ())):
                places.append((*self.keys, index))
            else:
                places.extend((*self.keys, index, "hooks", at) for at in meant)
        return places


def _is_written_hook(hook: object) -> bool:
    return is_our_hook(hook) and is_written(hook)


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

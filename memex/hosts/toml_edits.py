"""Edits to a host's TOML settings: memex's table goes in and comes out, and every other byte stays."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from memex.hosts.other_servers import is_another_server, refuse_another_server
from memex.hosts.plan import Memo
from memex.text import toml_edit
from memex.text.toml_edit import Keys


@dataclass(frozen=True)
class TomlFile:
    path: Path
    table: Keys
    """memex's own. If the user had typed it before install, uninstall gives their version back."""
    values: Mapping[Keys, object]
    defaults: Mapping[Keys, object] = field(default_factory=dict)
    """Set only where the user has not."""
    mode: int = 0o600

    def apply(self, text: str | None, memo: Memo) -> str | None:
        data = toml_edit.loads(text or "")
        refuse_another_server(toml_edit.get(data, self.table))
        if not (is_typed := toml_edit.get(data, self.table) is not None) or not memo:
            memo |= {"made": text is None, "typed": is_typed, "before": memo.get("before", {})}
        due = {keys: value for keys, value in self.values.items() if toml_edit.get(data, keys) != value}
        due |= {keys: value for keys, value in self.defaults.items() if toml_edit.get(data, keys) is None}
        if not due:
            return text
        text = text or ""
        if text and not text.endswith("\n"):
            memo["unended"] = text.rpartition("\n")[2]
            text += "\r\n" if "\r\n" in text else "\n"
        for keys, value in due.items():
            memo["before"].setdefault(json.dumps(keys), toml_edit.source(text, keys))
            text = toml_edit.put(text, keys, toml_edit.spelled(value))
        toml_edit.loads(text)
        return text

    def revert(self, text: str | None, memo: Memo) -> str | None:
        if text is None:
            return None
        data = toml_edit.loads(text)
        for name, before in reversed(memo.get("before", {}).items()):
            keys = tuple(json.loads(name))
            if toml_edit.get(data, keys) == {**self.defaults, **self.values}.get(keys):
                text = toml_edit.put(text, keys, before) if before else toml_edit.remove(text, keys)
        if not (memo.get("typed") or is_another_server(toml_edit.get(data, self.table))):
            text = toml_edit.remove(text, self.table)
        unended = text.removesuffix("\n").removesuffix("\r")
        if unended.rpartition("\n")[2] == memo.get("unended"):
            return unended
        return None if memo.get("made") and not text.strip() else text

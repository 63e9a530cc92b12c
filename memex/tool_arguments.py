"""Reading a tool call's arguments. Models often get a type wrong, so one query counts as a list, and "5" as 5."""

import json
import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from memex.errors import BadInput
from memex.text.budget import clip, utf8

_ALSO = {"source": "label", "queries": "query", "code": "command"}
_ADDED_BY_HOSTS = {"wait_for_previous"}


@dataclass(frozen=True)
class Arguments:
    tool: str
    values: Mapping[str, object]

    def ignored(self, known: Collection[str]) -> str:
        """A line that names the arguments which the tool does not take, to open its reply; or nothing."""
        taken = {*known, *_ADDED_BY_HOSTS, *(_ALSO[name] for name in known if name in _ALSO)}
        names = [name for name, value in self.values.items() if name not in taken and value is not None]
        for item in self._list("commands") if "commands" in known else ():
            names += [name for name in item if name not in ("label", "command")] if isinstance(item, dict) else []
        if not names:
            return ""
        listed = clip(", ".join(f"`{name}`" for name in dict.fromkeys(names)), 200)
        return f"[ignored: {listed}. {self.tool} takes {', '.join(known) or 'no arguments'}]\n"

    def has(self, name: str) -> bool:
        return self._value(name) is not None

    def text(self, name: str) -> str:
        """Empty if it is not given."""
        value = self._value(name)
        if isinstance(value, bool | dict | list):
            raise self._wrong(name, "a string")
        return "" if value is None else utf8(str(value)).decode()

    def optional(self, name: str) -> str | None:
        return self.text(name) if self.has(name) else None

    def number(self, name: str) -> float | None:
        if (value := self._value(name)) in (None, ""):
            return None
        with suppress(ValueError):
            if math.isfinite(number := float(str(value))):
                return number
        raise self._wrong(name, "a number")

    def whole(self, name: str) -> int | None:
        return None if (number := self.number(name)) is None else int(number)

    def count(self, name: str, *, if_true: int) -> int | None:
        """A whole number that a model may also give as a switch."""
        switched = {"true": if_true, "false": 0}.get(str(self._value(name)).lower())
        return self.whole(name) if switched is None else switched

    def flag(self, name: str) -> bool:
        return str(self._value(name)).lower() == "true"

    def texts(self, name: str) -> list[str]:
        items = self._list(name)
        if not all(isinstance(item, str | int | float) for item in items):
            raise self._wrong(name, "a list of strings")
        return [utf8(str(item)).decode() for item in items]

    def commands(self, name: str) -> list[tuple[str, str]]:
        """Labels and commands."""
        pairs = []
        for item in self._list(name):
            one = Arguments(self.tool, item if isinstance(item, dict) else {"command": item})
            if not (command := one.text("command")):
                raise self._wrong(name, 'a list of {"label": …, "command": …}')
            pairs.append((one.text("label") or command[:60], command))
        return pairs

    def _list(self, name: str) -> list[object]:
        value = self._value(name)
        if isinstance(value, str) and value.startswith(('["', "[{")):
            with suppress(ValueError):
                value = json.loads(value)
        return value if isinstance(value, list) else [] if value is None else [value]

    def _value(self, name: str) -> object:
        value = self.values.get(name)
        return self.values.get(_ALSO.get(name, name)) if value is None else value

    def _wrong(self, name: str, kind: str) -> BadInput:
        return BadInput(f"`{name}` must be {kind}. Call {self.tool} again with that corrected.")

"""Reading a tool call's arguments. Models often get a type wrong, so one query counts as a list, and "5" as 5."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from memex.errors import BadInput
from memex.text.budget import clip, utf8

Schemas = Mapping[str, Mapping[str, Any]]
"""The JSON schema of each argument, by name."""

TEXT, NUMBER, WHOLE, SWITCH = ({"type": kind} for kind in ("string", "number", "integer", "boolean"))
ANY: dict[str, Any] = {}
TEXTS = {"type": "array", "items": TEXT}
COMMANDS = {"type": "array", "items": {"type": "object", "properties": {"label": TEXT, "command": TEXT}}}

_ALSO = {"source": "label", "queries": "query", "code": "command"}
_ADDED_BY_HOSTS = {"wait_for_previous"}
_CRAWL_AS_SWITCH = {"true": 20, "false": 0}


def typed(tool: str, given: Mapping[str, object], schemas: Schemas) -> dict[str, Any]:
    """Those of the arguments in `schemas` that were given, each converted to its type."""
    found = {}
    for name, schema in schemas.items():
        value = given.get(_ALSO.get(name, name)) if given.get(name) is None else given[name]
        if name == "crawl":
            value = _CRAWL_AS_SWITCH.get(str(value).lower(), value)
        try:
            if value is not None and not (value == "" and schema in (NUMBER, WHOLE)):
                found[name] = _converted(value, schema)
        except ValueError as wanted:
            raise BadInput(f"`{name}` must be {wanted}. Call {tool} again with that corrected.") from None
    return found


def ignored(tool: str, given: Mapping[str, object], known: Schemas) -> str:
    """A line that names the arguments which the tool does not take, to open its reply; or nothing."""
    taken = {*known, *_ADDED_BY_HOSTS, *(_ALSO[name] for name in known if name in _ALSO)}
    names = [name for name, value in given.items() if name not in taken and value is not None]
    for item in _list(given.get("commands")) if "commands" in known else ():
        names += [name for name in item if name not in ("label", "command")] if isinstance(item, dict) else []
    listed = clip(", ".join(f"`{name}`" for name in dict.fromkeys(names)), 200)
    return f"[ignored: {listed}. {tool} takes {', '.join(known) or 'no arguments'}]\n" if names else ""


def _converted(value: object, schema: Mapping[str, Any]) -> Any:
    """Raises ValueError with what was wanted."""
    if schema == ANY:
        return value
    if schema == SWITCH:
        return str(value).lower() == "true"
    if schema in (NUMBER, WHOLE):
        with suppress(ValueError):
            if math.isfinite(number := float(str(value))):
                return int(number) if schema == WHOLE else number
        raise ValueError("a number")
    if schema == COMMANDS:
        return [_labelled(item if isinstance(item, dict) else {"command": item}) for item in _list(value)]
    if schema == TEXTS:
        if not all(isinstance(item, str | int | float) for item in _list(value)):
            raise ValueError("a list of strings")
        return [utf8(str(item)).decode() for item in _list(value)]
    if isinstance(value, bool | dict | list):
        raise ValueError("a string")
    return utf8(str(value)).decode()


def _labelled(item: Mapping[str, object]) -> tuple[str, str]:
    with suppress(ValueError):
        label, command = (_converted(item.get(name) or "", TEXT) for name in ("label", "command"))
        if command:
            return label or command[:60], command
    raise ValueError('a list of {"label": …, "command": …}')


def _list(value: object) -> list[object]:
    if isinstance(value, str) and value.startswith(('["', "[{")):
        with suppress(ValueError):
            value = json.loads(value)
    return value if isinstance(value, list) else [value]

"""JSON as Markdown: small parts, each headed by its path, so that a search finds a value with its keys."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from memex.text.markdown import fenced

PART = 1500
"""Characters of compact JSON in one section."""
_LINE = 120
_NUMBER = "\ufdd0"


def json_to_markdown(text: str) -> str | None:
    """None unless `text` is JSON that can be laid out anew with nothing lost."""

    def sections(value: Any) -> str:
        parts = _parts(value, "")
        return "\n\n".join((f"## {path}\n\n" if path else "") + fenced(_laid_out(part), "json") for path, part in parts)

    return _rewritten(text, sections)


def indented(text: str) -> str | None:
    return _rewritten(text, _laid_out)


def _rewritten(text: str, write: Callable[[Any], str]) -> str | None:
    try:
        # As floats, 1.10 and 1e400 would not come back as they were written.
        value = json.loads(text, parse_float=lambda digits: _NUMBER + digits, object_pairs_hook=_without_repeats)
        return re.sub(f'"{_NUMBER}([-+.\\deE]+)"', r"\1", write(value)) + "\n"
    except (ValueError, RecursionError):
        return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return members


_compact = json.JSONEncoder(ensure_ascii=False).encode


def _parts(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list) or len(_compact(value)) <= PART:
        yield path, value
        return
    keys: list[Any] = []
    length = 0
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        weight = len(_compact(member)) + len(str(key))
        is_large = weight > PART and isinstance(member, dict | list)
        if keys and (is_large or length + weight > PART):
            yield _group(value, keys, path)
            keys, length = [], 0
        if is_large:
            yield from _parts(member, _step(path, key))
        else:
            keys.append(key)
            length += weight
    if keys:
        yield _group(value, keys, path)


def _group(value: Any, keys: list[Any], path: str) -> tuple[str, Any]:
    if isinstance(value, list):
        return f"{path}[{keys[0]}:{keys[-1] + 1}]", value[keys[0] : keys[-1] + 1]
    names = _step("", keys[0]) + (f" … {_step('', keys[-1])}" if len(keys) > 1 else "")
    return f"{path} ({names})" if path else names, {key: value[key] for key in keys}


def _step(path: str, key: str | int) -> str:
    if isinstance(key, int):
        return f"{path}[{key}]"
    name = " ".join(key.split())[:80] or '""'
    return f"{path}.{name}" if path else name


def _laid_out(value: Any, indent: str = "") -> str:
    line = _compact(value)
    if len(line) <= _LINE or not isinstance(value, dict | list):
        return line
    inner = f"{indent}  "
    if isinstance(value, dict):
        members = [f"{inner}{_compact(key)}: {_laid_out(member, inner)}" for key, member in value.items()]
    else:
        members = [inner + _laid_out(member, inner) for member in value]
    return f"{line[0]}\n" + ",\n".join(members) + f"\n{indent}{line[-1]}"

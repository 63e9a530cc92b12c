"""JSON that lists work, such as review comments or findings: each item's words, with its id and its place."""

import bisect
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memex.digest.kinds.record_fields import compact, flattened
from memex.digest.request import Request
from memex.text.budget import clip, plural, size

_WORDS = ("body", "message", "text", "note", "comment", "description", "msg", "bodytext")
_NESTED_WORDS = ("message.text", "extra.message")
"""Where SARIF and Semgrep keep them."""
_WHO_OR_WHERE = re.compile(r"(?i)(?:^|\.)(?:(?:new_)?path|file_?(?:name|path)?|uri|line|author|login|username)$")
_NEEDED = re.compile(
    r"(?i)^(?:id|iid|number|title|state|code|rule|rule_?id|check_id|symbol|(?:extra\.)?severity|level"
    r"|status|conclusion|result|outcome|FromLinter|in_reply_to_id|(?:is)?resolved)$"
    r"|(?:^|\.)(?:(?:new_)?path|file_?(?:name|path)?|uri|(?:new_|original_|start)?line|row|ref|labels|files|login|username|author)$"
)
_OF_A_LOG = re.compile(r"(?i)@?(?:time(?:stamp)?|ts)")
_OPAQUE = re.compile(r"\w+://\S+|(?=.*\d)[\w=-]{20,}|")
_MINOR = re.compile(r"(?i)warn\w*|info|note|style|hint|convention|refactor")
_SHORT = 100


class Item(NamedTuple):
    words: str
    facts: dict[str, Any]


def items(value: Any) -> list[Item]:
    """The objects in `value` that have words, and an author or a place. Empty if that is not what it lists."""
    found = list(_walk(value, {}))
    placed = sum(any(map(_WHO_OR_WHERE.search, item.facts)) for item in found)
    is_log = any(_OF_A_LOG.fullmatch(name) for item in found[:1] for name in item.facts)
    has_sentences = sum(" " in item.words for item in found) * 2 > len(found)
    is_list = len(found) > 1 or any("path" in item.facts for item in found)
    return found if is_list and placed * 2 > len(found) and has_sentences and not is_log else []


def _walk(value: Any, around: dict[str, Any]) -> Iterator[Item]:
    """An object without words, such as a file or a thread, lends its facts to the items in it."""
    if isinstance(value, list):
        for each in value:
            yield from _walk(each, around)
    elif isinstance(value, dict):
        key = next((name for wanted in _WORDS for name in value if name.lower() == wanted), None)
        fields = {name: _named(fact) for name, fact in flattened(value).items()}
        key = next((name for name in _NESTED_WORDS if name in fields), key)
        if isinstance(places := fields.get("locations"), list) and places:
            fields |= {name.rpartition(".")[2]: fact for name, fact in flattened(places[0]).items() if "." in name}
        facts = {name: fact for name, fact in fields.items() if name != key and _is_telling(name, fact)}
        if key is not None and isinstance(words := fields.get(key), str):
            yield Item(words.strip(), around | facts)
            yield from _walk([fact for fact in fields.values() if isinstance(fact, list)], {})
        else:
            lent = around | {name: fact for name, fact in facts.items() if name in value and _NEEDED.search(name)}
            yield from _walk([inner for inner in value.values() if _named(inner) is inner], lent)


def _named(fact: Any) -> Any:
    """A list of labels, people or files as their names."""
    if not isinstance(fact, list) or not all(isinstance(each, dict) and "body" not in each for each in fact):
        return fact
    wordless = [each for each in fact if flattened(each).keys().isdisjoint(("message", *_NESTED_WORDS))]
    names = [each.get("name") or each.get("login") or each.get("path") for each in wordless]
    is_flat = not any(isinstance(inner, list) for each in fact for inner in each.values())
    return ",".join(map(str, names)) if is_flat and len(names) == len(fact) > 0 and all(names) else fact


def _is_telling(name: str, fact: Any) -> bool:
    if fact is None or isinstance(fact, dict | list):
        return False
    if _NEEDED.search(name):
        return not name.startswith("end") and ".end." not in name
    return "." not in name and not (isinstance(fact, str) and (len(fact) > _SHORT or _OPAQUE.fullmatch(fact)))


def condense(found: list[Item], request: Request) -> tuple[str, bool]:
    """The text, and whether it has every item's words whole."""
    shared = {
        name: fact for name, fact in found[0].facts.items() if all(each.facts.get(name) == fact for each in found)
    }
    shared = shared if len(found) > 1 else {}
    title = f"JSON, {plural(len(found), 'item')}" + (f", all with {clip(_spelled(shared), 300)}\n" if shared else "\n")
    full = [Item(words, {name: fact for name, fact in facts.items() if name not in shared}) for words, facts in found]
    brief = [Item(words, {name: fact for name, fact in facts.items() if _NEEDED.search(name)}) for words, facts in full]
    for listed, limit in ((full, request.room), (brief, request.most)):
        if size(text := title + _listed(listed, limit)) <= limit:
            return text, True
    widths = range(_SHORT, request.most, 20)
    if fit := bisect.bisect(widths, request.most, key=lambda width: size(title + _listed(brief, width))):
        return title + _listed(brief, widths[fit - 1]), False
    brief.sort(key=lambda item: any(_MINOR.fullmatch(str(fact)) for fact in item.facts.values()))
    counts = range(1, min(len(brief), request.room // 10))
    count = bisect.bisect(counts, request.room - size(title) - 40, key=lambda n: size(_listed(brief[:n], 3 * _SHORT)))
    return f"{title}{_listed(brief[:count], 3 * _SHORT)}{plural(len(brief) - count, 'item')} not listed\n", False


def _listed(found: list[Item], width: int) -> str:
    """Items with the same words stand together above them."""
    groups: dict[str, list[str]] = {}
    for words, facts in found:
        groups.setdefault(words, []).append(f"- {_spelled(facts)}\n")
    return "".join("".join(heads) + (f"{clip(words, width)}\n" if words else "") for words, heads in groups.items())


def _spelled(facts: dict[str, Any]) -> str:
    return " ".join(
        f"{name}={fact if isinstance(fact, str) and ' ' not in fact else compact(fact)}" for name, fact in facts.items()
    )

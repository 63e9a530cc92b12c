"""One JSON value, as its outline and its unusual rows, each named by the path that jq would take."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memex.digest import clean
from memex.digest.intent import Intent
from memex.digest.intent_matches import answers
from memex.digest.kinds import log, review_comments
from memex.digest.kinds.record_fields import Profile, Row, compact, flattened
from memex.digest.request import Body, Loss, Request, joined
from memex.digest.scoring import failure_words
from memex.digest.scoring.weights import Strength
from memex.digest.thresholds import Look
from memex.text import jsonc
from memex.text import lines as text_lines
from memex.text.budget import fitting, human_size, plural, size, utf8

PARSED_BYTES, PARSED_MARKS = 8_000_000, 500_000
"""Of a document with more bytes or more values than these, only the start is parsed."""

_START_BYTES = 500_000
_NEXT = re.compile(r"\s*(?=[{\[])")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{},]')
_MANY_KEYS, _MANY_ITEMS, _UNIT, _BATCH = 40, 3, 1200, 2000


def condense(output: text_lines.Output, at: int, request: Request, only_work: bool) -> Body | None:
    """With `only_work`, None unless it is a list of work, as records are better described by their own kind."""
    if only_work and text_lines.size_of(output) > _START_BYTES:
        return None
    data, total, marks = bytearray(), 0, 0
    for block in text_lines.blocks(output):
        data += block.data
        total, marks = block.last, marks + sum(map(block.data.count, (b",", b"[", b"{")))
        if len(data) > PARSED_BYTES or marks > PARSED_MARKS:
            return _from_its_start(text_lines.decode(bytes(data[:_START_BYTES]))[at:], output, request)
    text = text_lines.decode(bytes(data))
    try:
        value, end = _parsed(text, at)
        work = review_comments.items(value)
        if end - at < Look.JSON * len(text) or (only_work and not work):
            return None
        before, after = utf8(text[:at]).split(b"\n"), utf8(text[end:]).split(b"\n")
        around = [*enumerate(before, 1), *enumerate(after, text.count("\n", 0, end) + 1)]
        others = log.of_strays([line for line in around if line[1].strip()], request.room // 3, "Other lines:\n")
        intent = Intent(request.intent)
        found = answers(list(_units("", value)), intent, request.room // 2) if intent else ""
        if work:
            listed, is_all = review_comments.condense(work, request.after(found + others))
            # An object around the list may hold other things that are wanted.
            loss = Loss.BOILERPLATE if isinstance(value, list) or "path" in value else Loss.DETAIL
            return Body(found + listed + others, total, loss=loss if is_all else Loss.CONTENT)
        outline = _outline(value, request.room - size(f"{found}JSON\n{others}"))
    except (ValueError, RecursionError):
        return None
    return Body(f"{found}JSON\n{outline}{others}", total)


def _parsed(text: str, at: int) -> tuple[Any, int]:
    """The value that starts at `at`, and where it ends. Several in a row, as of an API's pages, make a list."""
    pages, end = [], at
    with suppress(ValueError):
        while following := _NEXT.match(text, end):
            page, end = json.JSONDecoder().raw_decode(text, following.end())
            pages.append(page)
    if len(pages) > 1:
        return [item for page in pages for item in (page if isinstance(page, list) else [page])], end
    if not pages and len(text) > _START_BYTES:
        raise ValueError("too long to parse as JSON with comments")
    return (pages[0], end) if pages else (jsonc.loads(text[at:]), len(text))


def _from_its_start(start: str, output: text_lines.Output, request: Request) -> Body | None:
    closers, cut = [], ""
    end = 0
    for token in _TOKEN.finditer(start):
        if token[0] in ("[", "{"):
            closers.append("]" if token[0] == "[" else "}")
        elif token[0] in ("]", "}"):
            closers = closers[:-1]
            if not closers:
                return None  # one small value at the top of a long log
        elif (
            token[0] == ","
            and len(closers) < 50
            and (not cut or len(closers) <= len(cut) or token.start() - end > 50_000)
        ):
            end, cut = token.start(), "".join(reversed(closers))
    try:
        text = f"JSON, as its first {human_size(end)} show it\n"
        text += _outline(json.loads(start[:end] + cut), request.room // 2 - size(text))
    except (ValueError, RecursionError):
        return None
    rest = log.condense(text_lines.blocks(output), request.with_room(request.room - size(text)))
    return Body(rest.text + text if request.intent else text + rest.text, rest.lines)


def _children(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        return ((f"{path or '.'}[{index}]", item) for index, item in enumerate(value))
    return (
        (f"{path}.{key}" if key.isidentifier() else f"{path or '.'}[{compact(key)}]", item)
        for key, item in value.items()
    )


def _parts(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The single values and the collections that `value` consists of."""
    if isinstance(value, dict | list) and not _is_collection(value) and not _is_small(value):
        for child in _children(path, value):
            yield from _parts(*child)
    else:
        yield path or ".", value


def _is_small(value: Any) -> bool:
    return len(compact(value)) <= 120


def _is_collection(value: Any) -> bool:
    return isinstance(value, dict | list) and len(value) > (_MANY_KEYS if isinstance(value, dict) else _MANY_ITEMS)


def _outline(value: Any, room: int) -> str:
    facts, collections = [], []
    for path, part in _parts("", value):
        if len(text := compact(part)) > 200 and _is_collection(part):
            collections.append((len(text), path, part))
        else:
            facts.append(f"{path}: {clean.shorten(text, 200)}")
    collections.sort(key=lambda collection: -collection[0])
    facts += [f"{path}: {_extent(part)}" for _, path, part in collections[3:]]
    if sum(map(size, facts)) > room // 3:
        facts.sort(key=lambda fact: failure_words.trouble(fact).strength < Strength.LIKELY)
    kept = fitting(facts, (room // 3 if collections else room) - 30)
    text = joined(kept) + (f"and {plural(len(facts) - len(kept), 'more value')}\n" if len(kept) < len(facts) else "")
    largest = collections[:3]
    for rank, (_, path, part) in enumerate(largest):
        profile, children = Profile(), list(_children(path.removesuffix("."), part))
        for start in range(0, len(children), _BATCH):
            profile.add([Row(at, compact(item), flattened(item)) for at, item in children[start : start + _BATCH]])
        title = f"{path}: {_extent(part)}\n"
        left = room - size(text + title)
        text += title + profile.describe(left if rank == len(largest) - 1 else left * 3 // 5) if left > 0 else ""
    return text


def _extent(collection: list[Any] | dict[str, Any]) -> str:
    return f"list of {len(collection):,}" if isinstance(collection, list) else f"object with {len(collection):,} keys"


def _units(path: str, value: Any) -> Iterator[tuple[str, str]]:
    """`value` in pieces small enough to quote. An object's small values stay together, as they explain each other."""
    text = compact(value)
    if len(text) <= _UNIT or not isinstance(value, dict | list):
        yield path or ".", text
        return
    if isinstance(value, dict) and not _is_collection(value):
        plain = {key: item for key, item in value.items() if not isinstance(item, dict | list) or _is_small(item)}
        value = {key: item for key, item in value.items() if key not in plain}
        if plain:
            yield path or ".", compact(plain)
    for child in _children(path, value):
        yield from _units(*child)

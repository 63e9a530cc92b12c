"""Where a name is defined and used, or where a literal text stands."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from memex.caller import Caller
from memex.code.model import VALUES, dotted
from memex.errors import BadInput
from memex.index.source import opening, path_filter, references, shown_lines
from memex.index.source.path_filter import Keep
from memex.index.source.references import Reference, References
from memex.index.source.tree import Tree
from memex.lookup import project_files
from memex.text.budget import clip, fitting, plural, size

_NAME = r"`?(?P<name>[$~]?[^\W\d][\w$]*+(?:(?:\.|::|#|->|\\|-)[$~]?\w++)*+[?!=]??)(?:\(\))?`?"
_KIND = r"(?:the )?(?:(?:async )?(?:def|class|function|func|fn|method|struct|interface|type|constant|macro) )?"
_ASKING = [
    re.compile(rf"(?i:{before}) {_KIND}{_NAME}(?: (?:function|method|class))?{after}\??")
    for before, after in (
        (r"(?:who|what|which \w+) (?:calls?|uses?|imports?|references?)", ""),
        (r"(?:(?:find|show|list) )?(?:all )?(?:callers|uses|usages?|references|calls|call sites) (?:of|to|for)", ""),
        (r"where (?:is|are)", " (?:called|used|referenced|imported)"),
    )
]
_ALONE = re.compile(
    rf"(?i:where (?:is|are) |(?:find )?(?:the )?definition of )?{_KIND}{_NAME}(?i: defined| declared| implemented)?\??"
)
_FOR_DEFINITION = 0.45
"""The share of a reply that a definition may take from the uses, unless the query asks for those."""
_LONGEST_DEFINITION = 2700
_CLOSING = 220
"""Bytes kept for the lines that say what was left out."""


def find(caller: Caller, name: str, *, path: str | None = None) -> tuple[list[Reference], list[str]]:
    """Every definition and then every use, and a note for each gap in them."""

    def work(tree: Tree) -> tuple[list[Reference], list[str]]:
        found = references.of_name(tree, name, path_filter.keeping(caller, path), thorough=True)
        return [*found.definitions, *(use for file in found.counts for use in found.uses(file))], tree.cut

    _check(caller, name)
    return opening.using(caller, work)


def describe(caller: Caller, name: str, *, path: str | None = None, budget: int) -> str:
    def work(tree: Tree) -> str:
        found = references.of_name(tree, name, path_filter.keeping(caller, path))
        return "\n".join([render(found, budget - sum(map(size, tree.cut)), is_name=True), *tree.cut])

    _check(caller, name)
    return opening.using(caller, work)


def asked_for(tree: Tree, query: str, keep: Keep) -> References | None:
    """Those of the name that `query` asks about. A lone word must be defined, and as more than a variable."""
    if len(query) > 300:
        return None
    if asking := next(filter(None, (form.fullmatch(query) for form in _ASKING)), None):
        found = references.of_name(tree, asking["name"], keep)
        return found if found.counts else None
    if not (alone := _ALONE.fullmatch(query)) or alone["name"] in tree.files:
        return None
    name = alone["name"]
    is_word = name.isalpha() and (name.islower() or name.istitle())
    if is_word and not references.seems_defined(tree, name):
        return None
    found = references.of_name(tree, name, keep)
    owner = dotted(name).rpartition(".")[0].rpartition(".")[2]
    fitting = [one.definition for one in found.definitions if one.definition and owner in f"{one.path} {one.within}"]
    if is_word or owner:
        return found if any(owner or one.kind not in VALUES for one in fitting) else None
    return found if found.counts else None


def asks_for_uses(query: str) -> bool:
    return any(form.fullmatch(query) for form in _ASKING)


def literal(tree: Tree, query: str, keep: Keep) -> References | None:
    """The lines with a query that has no word, or that is one quoted text with signs which the index drops."""
    text = query[1:-1] if len(query) > 2 and query[0] == query[-1] == '"' else query
    is_quoted = text != query and '"' not in text and re.search(r"[^\w\s]", text)
    if "\n" in text or len(text) > 300 or not (is_quoted or not re.search(r"[^\W_]", text)):
        return None
    found = references.of_text(tree, text, keep)
    return found if found.counts else None


def render(found: References, budget: int, *, is_name: bool, wants_uses: bool = True) -> str:
    """The definitions, and then the uses file by file. The first definition is shown as far as there is room."""
    defined = Counter(path for path, _ in {(one.path, one.line) for one in found.definitions})
    uses = Counter(found.counts) - defined
    title = _title(found, total := uses.total(), is_name)
    room = budget - size(title) - _CLOSING
    definitions = [_definition(found, one, 0) for one in found.definitions]
    definitions = fitting(definitions, room // 2 if total else room) or definitions[:1]
    room -= sum(map(_cost, definitions))
    kept = int(room * _FOR_DEFINITION) if definitions and not wants_uses else 0
    kept = kept and min(kept, _cost(_definition(found, found.definitions[0], kept)))
    rows = fitting(_use_rows(found), room - kept)
    if definitions:
        room -= sum(map(_cost, rows))
        definitions[0] = _definition(found, found.definitions[0], min(room, _LONGEST_DEFINITION))
    closing = []
    if left := len(found.definitions) - len(definitions):
        closing.append(f"[Cut: {plural(left, 'more definition')}. Put the class before the name, or give a path.]")
    if rest := [path for path, end in zip(uses, accumulate(uses.values()), strict=True) if end > len(rows)]:
        narrowing = "--path GLOB, or take all with --json" if found.tree.caller.shell else "path"
        more = f"{plural(total - len(rows), 'more line')} in {plural(len(rest), 'file')}"
        closing.append(f"[Cut: {more}, from {clip(rest[0], 80)} on. Narrow it with {narrowing}.]")
    return "\n".join([title, *definitions, *(["Uses:"] if rows and is_name else []), *rows, *closing])


def _check(caller: Caller, name: str) -> None:
    if not re.fullmatch(r"\S{1,300}", name.strip()) or not dotted(name).rpartition(".")[2]:
        raise BadInput(f"{clip(name, 60)!r} is not a name. Give one such as run or Engine.run, or use search.")
    project_files.require_project(caller)


def _title(found: References, uses: int, is_name: bool) -> str:
    name, files = clip(found.text, 80), plural(len(found.counts), "file")
    if not is_name:
        return f'"{name}", searched literally: {plural(uses, "line")} in {files}.'
    if not found.counts:
        return f"{name} is not written in this project's files. Letter case counts."
    counts = f"{plural(len(found.definitions), 'definition')} and {plural(uses, 'use')}"
    return f"{name}: {counts}, in {files}, matched by name and not by type."


def _definition(found: References, place: Reference, room: int) -> str:
    """Its range and the line with its name, and in `room` more bytes all of it or its opening."""
    one = place.definition
    assert one
    heading = f"{place.path}:{one.first}-{one.last} {one.kind} {one.name}"
    if not room:
        return f"{heading}\n{one.line}:{shown_lines.shortened(place.text, [found.text])}"
    lines = (found.tree.text(place.path) or "").split("\n")
    rows = shown_lines.text_of(lines, range(one.first, one.last + 1), [found.text], numbered=True).split("\n")
    if sum(map(_cost, rows)) > room + _cost(rows[one.line - one.first]):
        rows = rows[one.line - one.first :]
        start = fitting(rows, min(room, _LONGEST_DEFINITION // 3)) or rows[:1]
        rows = [*start, shown_lines.GAP] if one.line + len(start) <= one.last else start
    return "\n".join([heading, *rows])


def _use_rows(found: References) -> Iterator[str]:
    """A row for each use. The first of a file starts with the file's path."""
    for path in found.counts:
        for index, use in enumerate(found.uses(path)):
            place = f"{use.line} in {use.within}" if use.within else str(use.line)
            row = f"  {place}: {shown_lines.shortened(use.text.strip(), [found.text])}"
            yield row if index else f"{path}\n{row}"


def _cost(row: str) -> int:
    return size(row) + 1

"""Every line of a project that holds a name or a literal text. Names are matched as words, and not by type."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memex.code.model import HEADING, RESTATING, VALUES, Definition, dotted, enclosing
from memex.index.source.path_filter import Keep
from memex.index.source.roles import Role, largest_indexed
from memex.index.source.store import SHIFT
from memex.index.source.tree import Tree, as_text
from memex.search import fts, terms

_PARSED_ANYWAY = 12
"""With no more files than this, each is parsed for definitions, whether or not it seems to have one."""
_MOST_DEFINING = 200


class Reference(NamedTuple):
    path: str
    line: int
    within: str
    """The definition that the line stands in. For a definition, its own dotted name."""
    text: str
    definition: Definition | None = None


@dataclass(frozen=True)
class References:
    tree: Tree
    pattern: re.Pattern[str]
    text: str
    """The literal text, or the name without its owner."""
    counts: dict[str, int]
    """How many lines match in each file, in the order in which the files are listed."""
    definitions: list[Reference]

    def uses(self, path: str) -> list[Reference]:
        """It parses the file, so a caller asks only for those that it shows."""
        outline = self.tree.outline(path)
        listed = {found.line for found in self.definitions if found.path == path}
        uses = []
        for number, line in matching_lines(self.tree.text(path) or "", self.pattern):
            if number not in listed:
                around = enclosing(outline, number)
                uses.append(Reference(path, number, around.name if around else "", line))
        return uses


def of_name(tree: Tree, written: str, keep: Keep, *, thorough: bool = False) -> References:
    """`Engine.run` gives that definition and each use of `run`. With `thorough`, every file that has it is parsed."""
    owner, _, name = dotted(written).rpartition(".")
    pattern = re.compile(rf"{re.escape(name)}(?<![\w]{re.escape(name)})(?![\w$])")
    holding = _holding(tree, name)
    # The index has no words of a file that is large, new or a document, so those are read.
    paths = [path for path in tree.listed if path in holding or _is_unindexed(tree, path)]
    counts = _counts(tree, filter(keep, paths), name, pattern)
    likely = _seeming_to_define(tree, name) | tree.pending.keys()
    near = _holding(tree, owner.rpartition(".")[2]) if owner else set()
    order = sorted(counts, key=lambda path: (tree.role(path), path not in likely, path not in near, path))
    parsed = order if thorough or len(order) <= _PARSED_ANYWAY else [path for path in order if path in likely]
    parsed = parsed if thorough else sorted(parsed, key=lambda path: path not in near)[:_MOST_DEFINING]
    found = [one for path in parsed for one in _definitions(tree, path, name)]
    found = [one for one in found if _is_owned(one, owner)] or found
    found.sort(key=lambda one: _precedence(tree, one, counts[one.path]))
    return References(tree, pattern, name, {path: counts[path] for path in order}, found)


def of_text(tree: Tree, text: str, keep: Keep) -> References:
    pattern = re.compile(re.escape(text))
    counts = _counts(tree, filter(keep, tree.listed), text, pattern)
    order = sorted(counts, key=lambda path: (tree.role(path), path))
    return References(tree, pattern, text, {path: counts[path] for path in order}, [])


def seems_defined(tree: Tree, written: str) -> bool:
    return bool(_seeming_to_define(tree, dotted(written).rpartition(".")[2]))


def matching_lines(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    number, counted, position = 1, 0, 0
    while position < len(text) and (found := pattern.search(text, position)):
        number, counted = number + text.count("\n", counted, found.start()), found.start()
        end = text.find("\n", counted)
        position = len(text) if end < 0 else end + 1
        yield number, text[text.rfind("\n", 0, counted) + 1 : position].removesuffix("\n")


def _counts(tree: Tree, paths: Iterator[str], needle: str, pattern: re.Pattern[str]) -> dict[str, int]:
    counts = {}
    plain = needle.encode() if needle.isascii() else b""
    for path in paths:
        if plain in (data := tree.data(path)) or (
            b"\0" in data[:100] and plain.decode().encode("utf-16-le")[:-1] in data
        ):
            count = sum(1 for _ in matching_lines(as_text(data), pattern))
            if count and tree.may_show(path):
                counts[path] = count
    return counts


def _is_unindexed(tree: Tree, path: str) -> bool:
    file = tree.files.get(path)
    return not file or path in tree.pending or (not file.passages and file.size > largest_indexed(path))


def _holding(tree: Tree, name: str) -> set[str]:
    """The indexed files that may hold `name`."""
    if not (name.isascii() and re.search("[A-Za-z0-9]", name)):
        return set(tree.files)
    ids = {passage >> SHIFT for passage in tree.store.matching(fts.quoted(terms.phrase_text(name)))}
    return {path for path, file in tree.files.items() if file.id in ids}


def _seeming_to_define(tree: Tree, name: str) -> set[str]:
    ids = {passage >> SHIFT for passage in tree.store.matching(f"heading : {fts.quoted(name)}")}
    bare = name.strip("?!~")
    return {
        path
        for path, file in tree.files.items()
        if file.id in ids and file.role != Role.DOCS and bare in tree.store.layout(file).names
    }


def _definitions(tree: Tree, path: str, name: str) -> Sequence[Reference]:
    found = [one for one in tree.outline(path) if one.kind != HEADING and name in _spellings(one.own_name)]
    lines = (tree.text(path) or "").split("\n") if found else []
    return [Reference(path, one.line, one.name, lines[one.line - 1], one) for one in found]


def _spellings(name: str) -> tuple[str, str]:
    """Ruby's `valid?` and JavaScript's `#valid` are also asked for as `valid`."""
    return name, name.strip("#?!=")


def _is_owned(found: Reference, owner: str) -> bool:
    """The owner may be a class, a module or a folder."""
    around = re.split(r"[./]", f"{found.path}.{found.within}")[:-1]
    return not owner or owner.rpartition(".")[2] in around


def _precedence(tree: Tree, found: Reference, mentions: int) -> tuple[object, ...]:
    assert found.definition
    kind, span = found.definition.kind, found.definition.last - found.definition.first
    return tree.role(found.path), kind in RESTATING, kind in VALUES, "." in found.within, -span, -mentions

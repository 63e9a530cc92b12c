"""A project's files as search hits, and the refs under which those are read.

A file's ref is made from its path, and a section's number from the name of its definition, so neither is stored.
"""

import os
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice

from memex.code.model import Definition
from memex.extract.sections import NUMBERS
from memex.index.model import FILE, Document, Hit
from memex.index.source import excerpts, question, references
from memex.index.source.globs import Keep
from memex.index.source.ranking import Ranked, Ranking
from memex.index.source.references import References
from memex.index.source.tree import Tree
from memex.store import refs
from memex.text.budget import utf8

SOURCE = "project"
"""The source of every file that `memex index` has not labelled."""
REF = "f"
_LABEL = 110
"""About the bytes that stand above a hit's lines."""
_LEAST_ROOM = 160


def search(
    tree: Tree, text: str, keep: Keep, count: int, budget: int, first: References | None = None
) -> Iterator[Hit]:
    """Up to `count` files, best first, whose lines share `budget`. The definitions in `first` lead."""
    asked = question.parse(text)
    ranking = Ranking(tree, asked, keep)
    leading: dict[str, Ranked] = {}
    for found in first.definitions if first else ():
        last = found.definition.last if found.definition else found.line
        leading.setdefault(found.path, Ranked(found.path, 100.0, 1.0, [(found.line, last)]))
    rest = (ranked for ranked in ranking.best(2 * count) if ranked.path not in leading)
    shown = (ranked for some in (leading.values(), rest) for ranked in some if tree.text(ranked.path))
    weights = ranking.stem_weights
    needles = sorted(weights, key=lambda stem: -weights[stem])
    for ranked, room in zip(islice(shown, count), _rooms(count, budget), strict=False):
        lines = _lines(tree, ranked.path)
        # With no weights, a definition is shown from its start.
        telling = {} if ranked.path in leading else weights
        numbers, main = excerpts.choose(lines, tree.outline(ranked.path), ranked.places, telling, room)
        if numbers:
            yield _hit(tree, ranked, numbers, main, needles)


def of_references(tree: Tree, found: References, count: int) -> Iterator[Hit]:
    """For each file that holds a literal text, its first lines with it."""
    for path in islice(found.counts, count):
        matches = list(islice(references.matching_lines(tree.text(path) or "", found.pattern), 5))
        if numbers := [number for number, _ in matches]:
            _, main = excerpts.choose(_lines(tree, path), tree.outline(path), [(numbers[0], numbers[0])], {}, 0)
            yield _hit(tree, Ranked(path, 1.0, 1.0, []), numbers, main, [found.text])


def is_of_project(hit: Hit) -> bool:
    """Such a hit's `text` is its `snippet` with line numbers."""
    return hit.ref.startswith(REF)


def ref_of(tree: Tree, path: str) -> str:
    number = zlib.crc32(os.fsencode(tree.root + path)) << 8 | zlib.crc32(os.fsencode(path)[::-1]) & 0xFF
    return refs.section_ref(REF, 36**6 + number % (35 * 36**6))


def section_number(outline: Sequence[Definition], definition: Definition) -> int:
    earlier = sum(one.name == definition.name for one in outline if one.line < definition.line)
    return zlib.crc32(utf8(f"{earlier} {definition.name}")) % NUMBERS


def _rooms(count: int, budget: int) -> list[int]:
    """The first hit is the likeliest answer, so it has the most room, and the second has half as much."""
    shares = [1 / min(rank, 5) for rank in range(1, count + 1)]
    return [max(_LEAST_ROOM, int((budget - _LABEL * count) * share / sum(shares))) for share in shares]


def _lines(tree: Tree, path: str) -> list[str]:
    return (tree.text(path) or "").removesuffix("\n").split("\n")


def _hit(tree: Tree, ranked: Ranked, numbers: Sequence[int], main: Definition | None, needles: Sequence[str]) -> Hit:
    path, lines = ranked.path, _lines(tree, ranked.path)
    ref, name = ref_of(tree, path), os.path.basename(path)
    source = tree.labels.get(path, SOURCE)
    document = Document(
        ref, tree.caller.project.id, tree.root + path, source, FILE, name, {}, tree.root, "now", 0, 0, 0
    )
    return Hit(
        ref=refs.section_ref(ref, section_number(tree.outline(path), main)) if main else ref,
        document=document,
        heading=main.name if main else name,
        anchor="",
        snippet=excerpts.plain(lines, numbers, needles),
        score=ranked.score,
        coverage=ranked.coverage,
        first_line=min(numbers[0], main.first) if main else numbers[0],
        last_line=max(numbers[-1], main.last) if main else numbers[-1],
        text=excerpts.numbered(lines, numbers, needles),
    )

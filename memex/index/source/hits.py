"""A project's files as search hits, and the refs under which those are read.

A file's ref is made from its path, and a section's number from the name of its definition, so neither is stored.
"""

import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from memex.code.model import Definition
from memex.extract.sections import NUMBERS
from memex.index.model import FILE, Document, Hit
from memex.index.source import question, references, shown_lines
from memex.index.source.path_filter import Keep
from memex.index.source.ranking import Ranked, Ranking
from memex.index.source.references import References
from memex.index.source.tree import Tree
from memex.store import refs
from memex.text.budget import size, utf8

SOURCE = "project"
"""The source of every file that `memex index` has not labelled."""
REF = "f"
_DEFINITION = "definition"
_LABEL = 60
"""About the bytes that stand above a hit's lines, beside its path and heading."""
_LEAST_ROOM, _MOST_ROOM = 160, 3000


def search(
    tree: Tree, text: str, keep: Keep, count: int, budget: int, first: References | None = None
) -> Iterator[Hit]:
    """Up to `count` files, best first, whose lines share `budget`. The definitions in `first` lead."""
    if not (tree.files or first):
        return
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
    best = list(islice(shown, count))
    for rank, ranked in enumerate(best):
        lines, outline = _lines(tree, ranked.path), tree.outline(ranked.path)
        # With no weights, a definition is shown from its start.
        telling = {} if ranked.path in leading else weights
        places = list(ranked.places)
        if line := ranked.named_line:
            places.insert(int(asked.is_report), (max(1, line - 2), line + 2))
        numbers, main = shown_lines.choose(lines, outline, places, telling, _room(rank, len(best), budget))
        hit = _hit(tree, ranked, numbers or [1], main, needles)
        budget -= size(hit.text) + size(ranked.path) + size(hit.heading) + _LABEL
        yield hit


def of_references(tree: Tree, found: References, count: int) -> Iterator[Hit]:
    """For each file that holds a literal text, its first lines with it."""
    for path in islice(found.counts, count):
        matches = list(islice(references.matching_lines(tree.text(path) or "", found.pattern), 5))
        if numbers := [number for number, _ in matches]:
            main = shown_lines.subject(tree.outline(path), range(numbers[0], numbers[0] + 1), numbers[0])
            yield _hit(tree, Ranked(path, 1.0, 1.0, []), numbers, main, [found.text])


def is_of_project(hit: Hit) -> bool:
    """Such a hit's `text` is its `snippet` with line numbers."""
    return hit.ref.startswith(REF)


def for_reply(hit: Hit) -> Hit:
    """As a reply shows it: with line numbers, under the range of the definition that its ref reads."""
    if not is_of_project(hit):
        return hit
    first, last = hit.document.meta.get(_DEFINITION, (hit.first_line, hit.last_line))
    return replace(hit, snippet=hit.text, first_line=first, last_line=last)


def ref_of(tree: Tree, path: str) -> str:
    number = zlib.crc32(os.fsencode(tree.root + path)) << 8 | zlib.crc32(os.fsencode(path)[::-1]) & 0xFF
    return refs.section_ref(REF, 36**6 + number % (35 * 36**6))


def section_number(outline: Sequence[Definition], definition: Definition) -> int:
    earlier = sum(one.name == definition.name for one in outline if one.line < definition.line)
    return zlib.crc32(utf8(f"{earlier} {definition.name}")) % NUMBERS


def _room(rank: int, count: int, budget: int) -> int:
    """A hit's share of what is left. The first is the likeliest answer, and the second has half as much room."""
    shares = [1 / min(later + 1, 5) for later in range(rank, count)]
    return min(_MOST_ROOM, max(_LEAST_ROOM, int((budget - 2 * _LABEL * len(shares)) * shares[0] / sum(shares))))


def _lines(tree: Tree, path: str) -> list[str]:
    return (tree.text(path) or "").removesuffix("\n").split("\n")


def _hit(tree: Tree, ranked: Ranked, numbers: Sequence[int], main: Definition | None, needles: Sequence[str]) -> Hit:
    path, lines = ranked.path, _lines(tree, ranked.path)
    ref, name = ref_of(tree, path), os.path.basename(path)
    source = tree.labels.get(path) or (tree.caller.project.root.name if tree.store.named.exists() else SOURCE)
    meta = {_DEFINITION: (main.first, main.last)} if main else {}
    document = Document(
        ref, tree.caller.project.id, tree.root + path, source, FILE, name, meta, tree.root, "now", 0, 0, 0
    )
    return Hit(
        ref=refs.section_ref(ref, section_number(tree.outline(path), main)) if main else ref,
        document=document,
        heading=main.name if main else name,
        anchor="",
        snippet=shown_lines.text_of(lines, numbers, needles, numbered=False),
        score=ranked.score,
        coverage=ranked.coverage,
        first_line=min(numbers[0], main.first) if main else numbers[0],
        last_line=max(numbers[-1], main.last) if main else numbers[-1],
        text=shown_lines.text_of(lines, numbers, needles, numbered=True),
    )

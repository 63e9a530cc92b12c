"""Finding the indexed word that a mistyped one was meant to be."""

import difflib
import sqlite3
import string
from collections.abc import Iterator

from memex.index.finding import retrieval
from memex.index.finding.retrieval import Extent
from memex.search.fts import quoted
from memex.search.query import Shape, Term
from memex.search.words import stem as stem_of

_HEAD = 3
_ALIKE = 0.85


def correct(connection: sqlite3.Connection, within: Extent, term: Term) -> str | None:
    """The commonest word in scope that is one slip away from `term`, or else much like a long word."""
    word = term.text
    if term.shape is not Shape.WORD or not 4 <= len(word) <= 30 or not word.isalpha():
        return None
    # FTS5 can list only a narrow range of its terms quickly, so slips in the first letters are looked up one by one.
    head = word[:_HEAD]
    listed = "SELECT term FROM vocabulary WHERE term >= ? AND term < ?"
    known = {stem for (stem,) in connection.execute(listed, (head, f"{head}\U0010ffff"))}
    letters = string.ascii_lowercase if word.isascii() else "".join(sorted(set(word + "".join(known))))[:64]
    near = sorted(set(_slips(word, letters)) - {word})
    found = [other for other in near if other.startswith(head) and stem_of(other, "porter") in known]
    if not found and len(word) > 4:
        others = (other for other in near if not other.startswith(head))
        found = [other for other in others if retrieval.frequency(connection, within, quoted(other))]
    if not found and len(word) > 7:
        found = difflib.get_close_matches(stem_of(word, "porter"), sorted(known), cutoff=_ALIKE)
    counts = {other: retrieval.frequency(connection, within, quoted(other)) for other in found[:12]}
    ranked = sorted(counts, key=lambda other: (sorted(other) != sorted(word), -counts[other]))
    return next(
        (other for other in ranked if counts[other] and retrieval.occurs(connection, within, quoted(other))), None
    )


def _slips(word: str, letters: str) -> Iterator[str]:
    for cut in range(len(word) + 1):
        left, right = word[:cut], word[cut:]
        yield left + right[1:]
        yield left + right[1:2] + right[:1] + right[2:]
        for letter in letters:
            yield left + letter + right
            yield left + letter + right[1:]

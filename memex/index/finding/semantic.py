"""Search by meaning, for the `semantic` extra: stored vectors for passages, and their likeness to a query."""

import sqlite3
from collections.abc import Sequence

from memex.extract import sections
from memex.index import database, tables
from memex.index.finding import embedding, retrieval
from memex.index.finding.embedding import Matrix
from memex.index.finding.retrieval import Extent, Row
from memex.index.folders import Progress
from memex.index.model import RUN, Scope
from memex.index.tables import SHIFT

WEIGHT = 0.7
"""What a cosine of 1 adds, where the best match by words has 1."""
NEAREST = 8
RELATED = 0.3
"""The least cosine for a passage that shares no word with the query."""
AT_SEARCH = 64
"""Passages that a search embeds before it answers. Indexing embeds them all."""
_PIECE = 900

_loaded: dict[tuple[object, ...], tuple[Matrix, Matrix]] = {}


def embed(scope: Scope, model: str, *, most: int = -1, progress: Progress | None = None) -> None:
    """Give vectors to the passages in `scope` that lack them, newest first. Run logs get none."""
    where, values = tables.condition(scope)

    def work(connection: sqlite3.Connection) -> None:
        missing = connection.execute(
            f"SELECT p.id FROM (SELECT id FROM documents WHERE {where} AND kind != '{RUN}') d "
            f"JOIN passages p ON p.id BETWEEN d.id << {SHIFT} AND ((d.id + 1) << {SHIFT}) - 1 "
            "WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE id = p.id AND model = ?) AND p.checksum NOT NULL "
            "ORDER BY d.id DESC LIMIT ?",
            (*values, model, most),
        ).fetchall()
        for start in range(0, len(missing), AT_SEARCH):
            rows = retrieval.rows(connection, [passage for (passage,) in missing[start : start + AT_SEARCH]])
            vectors = [(model, _vectors(row, model), row.id) for row in rows]
            with database.writing(connection):
                connection.executemany("REPLACE INTO vectors SELECT id, ?, ? FROM passages WHERE id = ?", vectors)
            if progress:
                progress(start + len(rows), len(missing))

    database.use(work)


def likeness(
    connection: sqlite3.Connection, within: Extent, model: str, text: str, candidates: Sequence[int]
) -> dict[int, float]:
    """The cosine with `text` of each candidate that has a vector, and of the nearest other passages."""
    if not (network := embedding.load(model)).knows(text):
        return {}
    import numpy

    wanted = network.embed([text])[0].astype(numpy.float32) / 127
    ids, vectors = _matrix(connection, within, model, len(wanted))
    cosines = numpy.einsum("ij,j->i", vectors, wanted)
    nearest = [row for row in numpy.argsort(-cosines)[:NEAREST] if cosines[row] >= RELATED]
    rows = sorted({*nearest, *numpy.flatnonzero(numpy.isin(ids, candidates))}, key=lambda row: cosines[row])
    return {int(ids[row]): float(cosines[row]) for row in rows}  # a passage's best piece comes last, and stays


def _vectors(row: Row, model: str) -> bytes:
    """One vector for each piece of a passage, at a byte for each dimension."""
    pieces = sections.assemble(sections.without_links(row.text), [], size=_PIECE)[:6]
    heading = tables.full_heading(row.title, row.heading)
    vectors = embedding.load(model).embed([f"{heading}\n{piece.text}" for piece in pieces])
    return bytes((vectors * 127).round().astype("int8").tobytes())


def _matrix(connection: sqlite3.Connection, within: Extent, model: str, width: int) -> tuple[Matrix, Matrix]:
    import numpy

    key = (within.edition, within.where, within.values, model)
    if (found := _loaded.get(key)) is None:
        stored = connection.execute(
            f"SELECT id, vector FROM vectors WHERE model = ? AND id >> {SHIFT} IN "
            f"(SELECT id FROM documents WHERE {within.where})",
            (model, *within.values),
        ).fetchall()
        ids = numpy.array([passage for passage, vector in stored for _ in range(len(vector) // width)], dtype="int64")
        found = ids, numpy.frombuffer(b"".join(vector for _, vector in stored), dtype="int8").reshape(-1, width)
        _loaded.clear()
        _loaded[key] = found
    return found

"""memex, plain FTS5 and context-mode behind one interface, for the search benchmarks."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.peer import peer
from memex import index
from memex.caller import Caller
from memex.index.adding import index_content
from memex.lookup.search import search

PEER_CALLS = 3
"""context-mode gives fewer results after this many searches, so it is started anew."""
PEER_QUERIES = 8


class Found(NamedTuple):
    source: str
    snippet: str


Results = Iterator[list[Found]]


def ask_memex(documents: Mapping[str, str], questions: Sequence[str]) -> Results:
    caller = Caller(Path.cwd())
    for source, text in documents.items():
        index_content(caller, text, source=source)
    for question in questions:
        yield [Found(hit.source, hit.snippet) for hit in search(caller, [question], limit=5).hits]


def ask_memex_about_files(folder: Path, names: Iterable[str], questions: Sequence[str]) -> Results:
    caller = Caller(Path.cwd())
    index.sync_files([folder / name for name in names], project=caller.project.id, source="docs")
    for question in questions:
        hits = search(caller, [question], limit=5).hits
        yield [Found(os.path.relpath(hit.origin, folder), hit.snippet) for hit in hits]


def plain_index(path: str = ":memory:") -> sqlite3.Connection:
    connection = sqlite3.connect(path)
    connection.execute("CREATE VIRTUAL TABLE plain USING fts5(source UNINDEXED, body, tokenize='porter unicode61')")
    return connection


def plain_search(connection: sqlite3.Connection, question: str) -> list[Found]:
    """Any word of the question, ranked by BM25, with FTS5's own snippet."""
    expression = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
    select = "SELECT source, snippet(plain, 1, '', '', '', 64) FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT 5"
    # Its 64 tokens are whole clauses in Chinese, so it is held to the length that memex may show.
    length = 128 if re.search("[\u4e00-\u9fff]", question) else 512
    return [Found(source, snippet[:length]) for source, snippet in connection.execute(select, (expression,))]


def ask_plain(documents: Mapping[str, str], questions: Sequence[str]) -> Results:
    connection = plain_index()
    connection.executemany("INSERT INTO plain VALUES (?, ?)", documents.items())
    return (plain_search(connection, question) for question in questions)


def ask_peer(prefix: Path, documents: Mapping[str, str], questions: Sequence[str]) -> Results:
    with peer(prefix) as client:
        for source, text in documents.items():
            client.call("ctx_index", content=text, source=source)
    for first in range(0, len(questions), PEER_CALLS * PEER_QUERIES):
        with peer(prefix) as client:
            for start in range(first, min(len(questions), first + PEER_CALLS * PEER_QUERIES), PEER_QUERIES):
                asked = questions[start : start + PEER_QUERIES]
                reply = client.call("ctx_search", queries=asked, limit=5)
                for part in re.split("|".join(f"## {re.escape(question)}\n" for question in asked), reply)[1:]:
                    pieces = re.split(r"^--- \[.* \| (\S+)\] ---$", part, flags=re.MULTILINE)
                    yield list(map(Found, pieces[1::2], pieces[2::2]))

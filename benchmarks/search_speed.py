"""Indexing speed, database size and search time, through each MCP server.

    python -m benchmarks.search_speed FOLDER [--sections N | --guides] [--git] [--baseline MEMEX] [--peer PREFIX]

The corpus is Markdown made from the paragraphs of the .txt files under FOLDER, such as Debian's
/usr/share/doc/python3.11/html/_sources, drawn at random so that no two sections are alike. A query is
three to six words of one section. With --guides, FOLDER has the cloud provider's guides of `search_quality`, and
the queries are its questions. The files lie in the project, which --git makes a repository.

memex and the baseline take turns, call by call, so that the machine's load is the same for both.
"""

import argparse
import os
import random
import re
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import search_quality
from benchmarks.client import Client, serving
from benchmarks.peer import add_peer_option, peer
from benchmarks.scratch import MEMEX, scratch
from benchmarks.search_engines import PEER_CALLS, plain_index, plain_search

SECTIONS_PER_FILE = 500
QUERIES = 200
Start = Callable[[], AbstractContextManager[Client]]


class Corpus(NamedTuple):
    files: dict[str, list[str]]
    """The sections of each, by its path."""
    queries: list[str]

    @property
    def size(self) -> int:
        return sum(len(section.encode()) for file in self.files.values() for section in file)


class Time(NamedTuple):
    wall: float
    cpu: float


class Figures(NamedTuple):
    indexing: Time
    database: int
    searches: list[Time]


def make_corpus(folder: Path, count: int) -> Corpus:
    texts = (file.read_text(errors="replace") for file in sorted(folder.rglob("*.txt")))
    paragraphs = [" ".join(part.split()) for text in texts for part in text.split("\n\n") if 120 < len(part) < 700]
    paragraphs = [paragraph for paragraph in paragraphs if paragraph[:1].isalpha()]
    chance = random.Random(1)
    sections, queries = [], []
    for number in range(count):
        body = "\n\n".join(chance.sample(paragraphs, 3))
        words = re.findall(r"[A-Za-z]{3,}", body)
        sections.append(f"## {' '.join(chance.sample(words, 3))} {number}\n\n{body}\n\n")
        if number % max(1, count // QUERIES) == 0:
            start = chance.randrange(len(words) - 6)
            queries.append(" ".join(words[start : start + chance.randint(3, 6)]))
    starts = range(0, count, SECTIONS_PER_FILE)
    return Corpus({f"part{start}.md": sections[start : start + SECTIONS_PER_FILE] for start in starts}, queries)


def guides(folder: Path) -> Corpus:
    ((pages, questions),) = search_quality.guides(folder)
    return Corpus({name: [text] for name, text in pages.items()}, [question.text for question in questions[::5]])


def timed(work: Callable[[], object], pid: int) -> Time:
    """How long `work` takes, and the CPU time that the process `pid` and its children use meanwhile."""
    process = psutil.Process(pid)

    def cpu() -> float:
        return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))

    used, start = cpu(), time.perf_counter()
    work()
    return Time(time.perf_counter() - start, cpu() - used)


def measure_servers(
    starts: Mapping[str, Start], prefix: str, calls: int, corpus: Corpus, *, git: bool
) -> dict[str, Figures]:
    """Index each file or folder of the project, then search, starting the servers anew after every `calls` searches."""
    with scratch() as project:
        for path, sections in corpus.files.items():
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_text("".join(sections))
        entries = sorted(project.iterdir())
        for command in (["git", "init", "-q"], ["git", "add", "."]) if git else ():
            subprocess.run(command, check=True)

        def started(stack: ExitStack) -> dict[str, Client]:
            clients = {}
            for name, start in starts.items():
                (home := project.parent / name).mkdir(exist_ok=True)
                os.environ.update(HOME=str(home), MEMEX_HOME=str(home / "data"))
                clients[name] = stack.enter_context(start())
            return clients

        indexing, searches = ({name: list[Time]() for name in starts} for _ in range(2))
        with ExitStack() as stack:
            for entry, (name, client) in product(entries, started(stack).items()):
                index = partial(client.call, f"{prefix}_index", path=str(entry), source=entry.stem)
                indexing[name].append(timed(index, client.process.pid))
        sizes = {name: _database_size(project.parent / name) for name in starts}
        for first in range(0, len(corpus.queries), calls - 1):
            with ExitStack() as stack:
                for client in (clients := started(stack)).values():
                    client.call(f"{prefix}_search", queries=["warm"], limit=5)
                for query, (name, client) in product(corpus.queries[first : first + calls - 1], clients.items()):
                    searches[name].append(timed(partial(_ask, client, f"{prefix}_search", query), client.process.pid))
    totals = {name: Time(*map(sum, zip(*times, strict=True))) for name, times in indexing.items()}
    return {name: Figures(totals[name], sizes[name], searches[name]) for name in starts}


def _database_size(home: Path) -> int:
    """By its pages, since some of them may still be in a journal beside the file."""
    total = 0
    for file in (file for file in home.rglob("*") if file.suffix in (".db", ".sqlite")):
        with closing(sqlite3.connect(file)) as connection:
            pages, size = (connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "page_size"))
            total += pages * size
    return total


def _ask(client: Client, tool: str, query: str) -> None:
    reply = client.call(tool, queries=[query], limit=5)
    if reply.startswith("No ") or not re.search("part|guide|docs", reply):
        raise RuntimeError(f"{tool} found nothing for {query!r}: {reply[:200]}")


def measure_plain(corpus: Corpus) -> Figures:
    with scratch(), closing(plain_index("plain.db")) as connection:

        def insert() -> None:
            for sections in corpus.files.values():
                with connection:
                    connection.executemany("INSERT INTO plain VALUES ('part', ?)", zip(sections))

        indexing = timed(insert, os.getpid())
        searches = [timed(partial(plain_search, connection, query), os.getpid()) for query in corpus.queries]
        return Figures(indexing, Path("plain.db").stat().st_size, searches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--guides", action="store_true")
    parser.add_argument("--git", action="store_true")
    parser.add_argument("--sections", type=int, default=100_000)
    parser.add_argument("--baseline", help="the absolute path of another release's `memex`, to compare with")
    add_peer_option(parser)
    options = parser.parse_args()
    corpus = guides(options.folder) if options.guides else make_corpus(options.folder, options.sections)
    programs = {"memex": MEMEX} | ({"baseline": options.baseline} if options.baseline else {})
    starts = {name: partial(serving, [program, "mcp"]) for name, program in programs.items()}
    figures = measure_servers(starts, "memex", 1000, corpus, git=options.git)
    figures["plain FTS5, in process"] = measure_plain(corpus)
    if options.peer:
        other = {"context-mode": partial(peer, options.peer)}
        figures |= measure_servers(other, "ctx", PEER_CALLS, corpus, git=options.git)
    print(f"{len(corpus.files):,} files, {corpus.size / 1e6:.1f} MB, {len(corpus.queries)} queries\n")
    print("| Engine | Indexing | By CPU time | Database / text | Search, median | p95 | Mean CPU time |")
    print("|---" * 7 + "|")
    for name, (indexing, database, searches) in figures.items():
        waits = [search.wall for search in searches]
        times = (
            statistics.median(waits),
            statistics.quantiles(waits, n=20)[-1],
            statistics.mean(s.cpu for s in searches),
        )
        rates = [f"{corpus.size / 1e6 / seconds:.1f} MB/s" for seconds in indexing]
        cells = [name, *rates, f"{database / corpus.size:.2f}", *(f"{seconds * 1000:.1f} ms" for seconds in times)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

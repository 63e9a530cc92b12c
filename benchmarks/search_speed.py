"""Indexing speed, database size and search time at 100,000 sections, through each MCP server.

    python -m benchmarks.search_speed FOLDER... [--peer PREFIX] [--baseline MEMEX] [--sections N]

The corpus is Markdown made from the paragraphs of the .txt files under FOLDER, such as Debian's
/usr/share/doc/python3.11/html/_sources, drawn at random so that no two sections are alike. A query is
three to six words of one section.
"""

import argparse
import os
import random
import re
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.client import Client, serving
from benchmarks.peer import add_peer_option, peer
from benchmarks.scratch import MEMEX, scratch
from benchmarks.search_engines import PEER_CALLS, plain_index, plain_search

SECTIONS_PER_FILE = 500
QUERIES = 40


class Corpus(NamedTuple):
    files: list[list[str]]
    queries: list[str]

    @property
    def size(self) -> int:
        return sum(len(section.encode()) for file in self.files for section in file)


class Time(NamedTuple):
    wall: float
    cpu: float


class Figures(NamedTuple):
    indexing: Time
    database: int
    searches: list[Time]


def make_corpus(folders: Sequence[Path], count: int) -> Corpus:
    texts = (file.read_text(errors="replace") for folder in folders for file in sorted(folder.rglob("*.txt")))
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
    files = [sections[start : start + SECTIONS_PER_FILE] for start in range(0, count, SECTIONS_PER_FILE)]
    return Corpus(files, queries)


def timed(work: Callable[[], object], pid: int) -> Time:
    """How long `work` takes, and the CPU time that the process `pid` and its children use meanwhile."""
    process = psutil.Process(pid)

    def cpu() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))

    used, start = cpu(), time.perf_counter()
    work()
    return Time(time.perf_counter() - start, cpu() - used)


def measure_server(
    start: Callable[[], AbstractContextManager[Client]], prefix: str, calls: int, corpus: Corpus
) -> Figures:
    """Index file by file, then search, starting the server anew after every `calls` searches."""
    with scratch() as project:
        names = [project / f"part{number}.md" for number in range(len(corpus.files))]
        for name, sections in zip(names, corpus.files, strict=True):
            name.write_text("".join(sections))
        with start() as client:
            indexing = timed(
                lambda: [client.call(f"{prefix}_index", path=str(name), source=name.stem) for name in names],
                client.process.pid,
            )
        stored = [Path(top, name) for top, _, found in os.walk(project.parent) for name in found]
        database = sum(file.stat().st_size for file in stored if file.suffix in (".db", ".sqlite"))
        searches = []
        for first in range(0, len(corpus.queries), calls - 1):
            with start() as client:
                client.call(f"{prefix}_search", queries=["warm"], limit=5)
                for query in corpus.queries[first : first + calls - 1]:
                    searches.append(timed(partial(_ask, client, f"{prefix}_search", query), client.process.pid))
        return Figures(indexing, database, searches)


def _ask(client: Client, tool: str, query: str) -> None:
    if "part" not in (reply := client.call(tool, queries=[query], limit=5)):
        raise RuntimeError(f"{tool} found nothing for {query!r}: {reply[:200]}")


def measure_plain(corpus: Corpus) -> Figures:
    with scratch(), closing(plain_index("plain.db")) as connection:

        def insert() -> None:
            for sections in corpus.files:
                with connection:
                    connection.executemany("INSERT INTO plain VALUES ('part', ?)", zip(sections))

        indexing = timed(insert, os.getpid())
        searches = [timed(partial(plain_search, connection, query), os.getpid()) for query in corpus.queries]
        return Figures(indexing, Path("plain.db").stat().st_size, searches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--sections", type=int, default=100_000)
    parser.add_argument("--baseline", help="the absolute path of another release's `memex`, to compare with")
    add_peer_option(parser)
    options = parser.parse_args()
    corpus = make_corpus(options.folders, options.sections)
    engines: dict[str, Callable[[Corpus], Figures]] = {
        "memex": partial(measure_server, partial(serving, [MEMEX, "mcp"]), "memex", 1000),
        "plain FTS5, in process": measure_plain,
    }
    if options.baseline:
        engines["baseline"] = partial(measure_server, partial(serving, [options.baseline, "mcp"]), "memex", 1000)
    if options.peer:
        engines["context-mode"] = partial(measure_server, partial(peer, options.peer), "ctx", PEER_CALLS)
    print(f"{options.sections:,} sections, {corpus.size / 1e6:.1f} MB, {len(corpus.queries)} queries\n")
    print("| Engine | Indexing | By CPU time | Database / text | Search, median | p95 | Mean CPU time |")
    print("|---" * 7 + "|")
    for name, measure in engines.items():
        indexing, database, searches = measure(corpus)
        waits = [search.wall for search in searches]
        times = (
            statistics.median(waits),
            statistics.quantiles(waits, n=20)[-1],
            statistics.mean(s.cpu for s in searches),
        )
        rates = [f"{corpus.size / 1e6 / seconds:.1f} MB/s" for seconds in indexing]
        cells = [name, *rates, f"{database / corpus.size:.1f}", *(f"{seconds * 1000:.0f} ms" for seconds in times)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

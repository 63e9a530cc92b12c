"""How well a search finds code, beside plain FTS5 and ripgrep.

    python -m benchmarks.code_search DATA SOURCES [--only reports|questions] [--work FOLDER]

`code_data.py` says what DATA and SOURCES hold. With `--work`, checkouts and indexes are kept for the next run.
"""

import argparse
import math
import os
import re
import sqlite3
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from benchmarks import code_data
from benchmarks.code_data import Case
from benchmarks.scratch import scratch
from memex.caller import Caller
from memex.index.source import opening
from memex.lookup.search import search
from memex.search.words import FILLER

Engine = Callable[[str], list[str]]
"""From a query to paths, best first."""

_CODE = ("py", "go", "java", "php", "rb", "rs", "ts", "c", "h")
_MOST_WORDS = 64


def memex(folder: Path) -> Engine:
    caller = Caller(folder, shell=True)
    opening.index_all(caller)
    return lambda query: [os.path.relpath(hit.origin, folder) for hit in search(caller, [query], limit=10).hits]


def fts5(folder: Path) -> Engine:
    """One row for each source file, Porter's stems, any of the words, BM25."""
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE VIRTUAL TABLE files USING fts5(body, content='', tokenize=porter)")
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix[1:] in _CODE and path.is_file()]
    rows = ((number, path.read_bytes().decode(errors="replace")) for number, path in enumerate(paths))
    connection.executemany("INSERT INTO files (rowid, body) VALUES (?, ?)", rows)

    def best(query: str) -> list[str]:
        expression = " OR ".join(f'"{word}"' for word in _words(query))
        found = connection.execute("SELECT rowid FROM files WHERE files MATCH ? ORDER BY rank LIMIT 10", (expression,))
        return [str(paths[number].relative_to(folder)) for (number,) in found]

    return best


def ripgrep(folder: Path) -> Engine:
    """Source files by how many of the query's longest words they hold, and then by their matches."""

    def best(query: str) -> list[str]:
        patterns = [f"-e{word}" for word in sorted(_words(query), key=len, reverse=True)[:8]]
        command = ["rg", "-oiF", "--no-ignore-parent", f"-g*.{{{','.join(_CODE)}}}", *patterns, "."]
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for line in subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.splitlines():
            path, _, word = line.removeprefix("./").rpartition(":")
            found[path][word.lower()] += 1
        return sorted(found, key=lambda path: (-len(found[path]), -found[path].total(), path))[:10]

    return best


def _words(query: str) -> list[str]:
    found = dict.fromkeys(word for word in re.findall(r"[a-z0-9_]{2,}", query.lower()) if word not in FILLER)
    return list(found)[:_MOST_WORDS]


def measures(case: Case, found: list[str]) -> dict[str, float]:
    ranks = [rank for rank, path in enumerate(dict.fromkeys(found)) if path in case.files]
    ideal = sum(1 / math.log2(rank + 2) for rank in range(len(case.files)))
    gain = sum(1 / math.log2(rank + 2) for rank in ranks)
    return {"first": 0 in ranks, "within five": min(ranks, default=5) < 5, "NDCG@10": gain / ideal}


def shows_a_changed_line(folder: Path, case: Case, changed: set[int]) -> bool:
    text = search(Caller(folder, shell=True), [case.query]).text
    hits = [hit for hit in re.split(r"(?m)^\[\d+\] ", text) if f"| {case.files[0]}:" in hit]
    return any(int(number) in changed for hit in hits for number in re.findall(r"(?m)^(\d+):", hit))


def main() -> None:
    engines = {"memex": memex, "FTS5": fts5, "ripgrep": ripgrep}
    sets = {"questions": code_data.questions, "reports": code_data.bug_reports}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "sources", "--work"):
        parser.add_argument(name, type=lambda given: Path(given).resolve())
    parser.add_argument("--only", choices=sets)
    parser.add_argument("--engines", nargs="+", choices=engines, default=list(engines))
    parser.add_argument("--part", choices=["tuned on", "held out"])
    options = parser.parse_args()
    with scratch() as project:
        (work := options.work or project).mkdir(exist_ok=True)
        os.environ["MEMEX_HOME"] = str(work / "memex-data")
        for name in [options.only] if options.only else sets:
            results: dict[tuple[str, str, str], list[float]] = defaultdict(list)
            cases = [case for case in sets[name](options.data) if options.part in (None, _part(case))]
            for folder, group in code_data.checkouts(cases, options.sources, work):
                for engine in options.engines:
                    ask = engines[engine](folder)
                    for case in group:
                        found = measures(case, ask(case.query))
                        if engine == "memex" and (changed := code_data.changed_lines(case, options.sources)):
                            found["changed line shown"] = shows_a_changed_line(folder, case, changed)
                        for measure, value in found.items():
                            for part in (_part(case), "all"):
                                results[part, engine, measure].append(value)
            for (part, engine, measure), values in sorted(results.items()):
                print(f"{name:10}{part:10}{engine:9}{measure:20}{fmean(values):.3f} of {len(values)}", flush=True)


def _part(case: Case) -> str:
    return "held out" if case.repo in code_data.HELD_OUT else "tuned on"


if __name__ == "__main__":
    main()

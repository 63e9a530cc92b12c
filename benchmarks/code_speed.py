"""Indexing and searching a repository, beside the first release and ripgrep, and at ten times the files.

    python -m benchmarks.code_speed FOLDER [--released MEMEX] [--files 2000] [--ten-times]

It makes a git repository of that many of FOLDER's Python files. MEMEX is the first release's program.
"""

import argparse
import os
import resource
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import psutil

from benchmarks.client import serving
from benchmarks.scratch import MEMEX, scratch

QUERIES = {
    "how are database connections closed after a request": "close_old_connections",
    "password reset token expiry": "reset.*token",
    "where is the CSRF cookie set": "csrf.*cookie",
    "squash migrations": "squash",
    "parse a date from a string": "def parse_date",
    "cache key for a page": "cache_key",
    "escape HTML in templates": "autoescape",
    "uploaded file size limit": "UPLOAD_MAX",
    "get_object_or_404": "get_object_or_404",
    "who calls slugify": "slugify",
    "Paginator": "Paginator",
}
"""Questions about Django, each with what one might give to ripgrep instead."""


def fill(project: Path, folder: Path, count: int, copies: int) -> int:
    """Gives the bytes written."""
    paths = sorted(path for path in folder.rglob("*.py") if path.stat().st_size)[:count]
    for copy in range(copies):
        for path in paths:
            (target := project / (f"copy{copy}" if copy else "") / path.relative_to(folder)).parent.mkdir(
                parents=True, exist_ok=True
            )
            shutil.copyfile(path, target)
    subprocess.run("git init -q && git add -A", shell=True, check=True)
    return copies * sum(path.stat().st_size for path in paths)


def timed(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def run(*command: str) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL, check=False)


def index(program: str) -> tuple[float, float]:
    """Seconds on the clock and on the processor."""
    shutil.rmtree(os.environ["MEMEX_HOME"], ignore_errors=True)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return timed(run, program, "index", "."), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure(folder: Path, count: int, copies: int, released: str | None) -> None:
    with scratch() as project:
        print(f"{count * copies:,} files, {fill(project, folder, count, copies) / 1e6:.1f} MB")
        old = index(released) if released else None
        clock, processor = index(MEMEX)
        ratios = f"; {clock / old[0]:.2f} and {processor / old[1]:.2f} times the release's" if old else ""
        print(f"  indexing: {clock:.1f} s, {processor:.1f} s of processor time{ratios}")
        with serving([MEMEX, "mcp"]) as client:
            client.call("memex_search", queries=["a first question loads the program"])
            for label in ("new questions", "the same again"):
                pairs = [
                    (timed(client.call, "memex_search", queries=[query]), timed(run, "rg", "-ni", pattern, "."))
                    for query, pattern in QUERIES.items()
                ]
                ours, theirs = map(median, zip(*pairs, strict=True))
                print(f"  {label}: {ours * 1000:.0f} ms, {ours / theirs:.1f} times ripgrep's {theirs * 1000:.0f} ms")
            print(f"  server: {psutil.Process(client.process.pid).memory_info().rss / 1e6:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda given: Path(given).resolve())
    parser.add_argument("--released", type=os.path.abspath)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--ten-times", action="store_true")
    options = parser.parse_args()
    measure(options.folder, options.files, 1, options.released)
    if options.ten_times:
        measure(options.folder, options.files, 10, None)


if __name__ == "__main__":
    main()

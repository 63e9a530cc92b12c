"""Replay public recorded conversations, and report the net saving, and replay's own time.

python -m benchmarks.conversations GIT_DIR... [--tuning]

Each GIT_DIR is a repository that keeps transcripts on the branch entire/checkpoints/v1. Every third conversation
was set aside before tuning, and only those are played unless --tuning asks for the others.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.scratch import scratch

BRANCH = "entire/checkpoints/v1"
CALL_IDS = {"Claude Code": rb'"tool_use_id": ?"(\w+)"', "Codex": rb'"call_id": ?"(\w+)"'}
FEWEST_CALLS = 10


def conversations(git_dir: Path) -> Iterator[tuple[str, bytes]]:
    """The host and the longest copy of each conversation, less those that mostly repeat another."""

    def git(*arguments: str) -> bytes:
        return subprocess.run(["git", "-C", git_dir, *arguments], capture_output=True).stdout

    rows = [
        line.split() for line in git("ls-tree", "-rl", BRANCH).decode().splitlines() if line.endswith("/full.jsonl")
    ]
    played: set[bytes] = set()
    for _, blob in sorted({(int(row[3]), row[2]) for row in rows if row[3].isdigit()}, reverse=True):
        text = git("cat-file", "blob", blob)
        found = ((host, set(re.findall(pattern, text))) for host, pattern in CALL_IDS.items())
        host, calls = next(((host, calls) for host, calls in found if calls), ("", set()))
        if len(calls) >= FEWEST_CALLS and len(calls & played) < len(calls) / 4:
            played |= calls
            yield host, text


def report(title: str, folder: Path) -> None:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, "-m", "memex", "replay", folder, "--json"], capture_output=True, check=True)
    after, found = resource.getrusage(resource.RUSAGE_CHILDREN), json.loads(done.stdout)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(
        f"{title}: net {found['net']:.1%}, gross {1 - found['after'] / found['before']:.1%} of "
        f"{found['before'] / 1e6:.1f} MB in {found['conversations']} conversations; {found['misses']} misses in "
        f"{found['replaced']} replaced; {sum(file.stat().st_size for file in folder.iterdir()) / 1e6:.0f} MB of "
        f"transcripts in {seconds:.0f} CPU-seconds",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("git_dirs", nargs="+", type=lambda given: Path(given).absolute())
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    for git_dir in options.git_dirs:
        with scratch():
            counts = Counter[str]()
            for host, text in conversations(git_dir):
                counts[host] += 1
                if bool(counts[host] % 3) == options.tuning:
                    Path(host).mkdir(exist_ok=True)
                    Path(host, f"{counts[host]}.jsonl").write_bytes(text)
            for host in filter(lambda host: Path(host).is_dir(), counts):
                report(f"{git_dir}, {host}", Path(host))


if __name__ == "__main__":
    main()

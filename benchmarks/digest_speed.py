"""Speed and peak memory of `memex digest` on huge output, and whether the line that matters is still found.

python -m benchmarks.digest_speed [--megabytes 100] [--stdin] [KIND...]
"""

import argparse
import json
import os
import random
import string
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.scratch import MEMEX, scratch

FAILURE = "src/ledger.c:88:5: error: incompatible types when assigning to type 'balance_t'"
ANSWER = "the warehouse in Tromsø holds 7731 pallets"


class Kind(NamedTuple):
    line: Callable[[random.Random], str]
    needle: str = FAILURE
    intent: str = ""
    header: str = ""
    end: str = "\n"


def _words(chance: random.Random, count: int) -> str:
    return " ".join("".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9))) for _ in range(count))


def _record(chance: random.Random) -> str:
    return json.dumps({"id": chance.getrandbits(30), "level": "info", "message": _words(chance, 4)})


KINDS = {
    "build": Kind(lambda r: f"[{r.randrange(100):3}%] Building C object src/part{r.getrandbits(16)}/unit.c.o"),
    "service": Kind(lambda r: f"2026-01-05T10:11:12.{r.randrange(999):03}Z INFO request {r.getrandbits(64):x} done"),
    "unique": Kind(lambda r: _words(r, r.randint(5, 12))),
    "all-errors": Kind(lambda r: f"ERROR: {_words(r, 3)} failed for {_words(r, r.randint(2, 6))}"),
    "intent": Kind(lambda r: f"warehouse {_words(r, 7)}", ANSWER, "how many pallets are in the Tromsø warehouse"),
    "short-lines": Kind(lambda r: str(r.randrange(1000))),
    "one-line": Kind(lambda r: _words(r, 8), end=" "),
    "grep": Kind(lambda r: f"src/part{r.randrange(99)}.py:{r.randrange(999)}:    {_words(r, 5)}", "in 99 files"),
    "json-lines": Kind(_record, '{"id": 1, "level": "fatal", "message": "disk is full"}'),
    "csv": Kind(
        lambda r: f"{r.getrandbits(30)},{_words(r, 2)},paid,{r.randrange(999)}", "7,x,failed,1", header="a,b,c,d"
    ),
}


def write(kind: Kind, path: Path, size: int) -> None:
    """The needle stands in the middle. Each megabyte has its letters swapped anew, so no two are alike."""
    chance = random.Random(1)
    template = "".join(kind.line(chance) + kind.end for _ in range(12_000))
    rare_letters = "jkqvxz"
    with path.open("w") as file:
        file.write(kind.header and f"{kind.header}\n")
        rounds = max(2, size // len(template))
        for index in range(rounds):
            swap = bytes.maketrans(rare_letters.encode(), "".join(chance.choices("jkqvxzy", k=6)).encode())
            file.write(template.encode().translate(swap).decode())
            if index == rounds // 2 - 1 and kind is not KINDS["grep"]:
                file.write(kind.needle + kind.end)


def measure(kind: Kind, path: Path, through_stdin: bool) -> tuple[float, float, bool]:
    """CPU seconds, peak megabytes, and whether the digest holds the needle."""
    command = [MEMEX, "digest", "--intent", kind.intent, "-" if through_stdin else str(path)]
    with subprocess.Popen(["cat", path if through_stdin else os.devnull], stdout=subprocess.PIPE) as source:
        process = subprocess.Popen(command, stdin=source.stdout, stdout=subprocess.PIPE)
        assert process.stdout
        text = process.stdout.read().decode()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss / (1e6 if os.uname().sysname == "Darwin" else 1e3)
    return usage.ru_utime + usage.ru_stime, peak, kind.needle in text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--stdin", action="store_true", help="send the log through a pipe")
    args = parser.parse_args()
    print("| Output | MB | MB/s | Peak memory, MB | Found |\n|---|---|---|---|---|")
    for name in args.kinds or KINDS:
        with scratch() as folder:
            write(KINDS[name], log := folder / "log", args.megabytes * 10**6)
            seconds, peak, found = measure(KINDS[name], log, args.stdin)
            megabytes = log.stat().st_size / 1e6
        print(
            f"| {name} | {megabytes:.0f} | {megabytes / seconds:.0f} | {peak:.0f} | {'yes' if found else 'no'} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

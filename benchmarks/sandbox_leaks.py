"""Whether many mixed calls to one MCP server leak processes, descriptors, threads, temp folders or memory.

python -m benchmarks.sandbox_leaks [--calls 10000]
"""

import argparse
import os
import random
import re
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from benchmarks.client import Client, serving
from benchmarks.scratch import MEMEX, scratch

SLEEP = f"sleep 60.{os.getpid()}"


def calls(client: Client, ref: str) -> dict[tuple[str, int], Callable[[int], str]]:
    """Each call, by what its reply must hold and how often it is made."""

    def shell(code: str, **options: object) -> str:
        return client.call("memex_execute", language="shell", code=code, **options)

    pair = [{"label": "a", "command": "echo first"}, {"label": "b", "command": "seq 3000"}]
    return {
        ("said", 15): lambda n: shell(f"echo said {n}"),
        ("exit 3", 5): lambda n: shell(f"seq {n} {n + 3000}; exit 3"),
        ("timed out", 1): lambda n: shell(f"({SLEEP} &); {SLEEP}", timeout=0.05),
        ("background", 1): lambda n: shell(f"({SLEEP} &)"),
        ("42", 3): lambda n: client.call("memex_execute", language="python", code="print(6 * 7)"),
        ("a,b", 3): lambda n: client.call("memex_execute_file", path="table.csv", code='echo "$FILE_CONTENT"'),
        ("first", 2): lambda n: client.call("memex_batch_execute", commands=pair),
        ("not a language", 5): lambda n: client.call("memex_execute", language="cobol", code="x"),
        ("notes", 15): lambda n: client.call("memex_index", content=f"# Note {n % 200}\nwalrus", source="notes"),
        ("walrus", 25): lambda n: client.call("memex_search", queries=[f"walrus note {n % 200}"]),
        ("2500", 25): lambda n: client.call("memex_read", ref=ref, grep=f"^2500$|x{n}"),
    }


def census(server: psutil.Process, temp: Path) -> str:
    time.sleep(1)  # background indexing holds a database open for a moment
    strays = sum(process.info["cmdline"] == SLEEP.split() for process in psutil.process_iter(["cmdline"]))
    counts = (len(server.children(recursive=True)) + strays, server.num_fds(), server.num_threads())
    return (
        "".join(f"{count:12}" for count in (*counts, len(os.listdir(temp))))
        + f"{server.memory_info().rss / 1e6:9.1f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    total = parser.parse_args().calls
    with scratch() as project:
        temp = project.with_name("temp")
        temp.mkdir()
        os.environ["TMPDIR"] = str(temp)
        (project / "table.csv").write_text("a,b\n")
        with serving([MEMEX, "mcp"]) as client:
            client.call("memex_index", content="# Note\nwalrus", source="notes")
            ref = re.findall(r"ref=(\w+)", client.call("memex_execute", language="shell", code="seq 5000"))[0]
            mix = calls(client, ref)
            order = random.Random(1).choices(list(mix), [weight for _, weight in mix], k=total)
            print(f"{'calls':>8}{'processes':>12}{'descriptors':>12}{'threads':>12}{'temp':>12}{'memory':>12}")
            for number, kind in enumerate(order, 1):
                if kind[0] not in (reply := mix[kind](number)):
                    raise SystemExit(f"call {number} should have said {kind[0]!r}: {reply}")
                if number % max(1, total // 10) == 0:
                    print(f"{number:8}{census(psutil.Process(client.process.pid), temp)}", flush=True)


if __name__ == "__main__":
    main()

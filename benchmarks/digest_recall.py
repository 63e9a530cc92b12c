"""The share of critical signals that a digest keeps, beside the usual cuts and context-mode.

python -m benchmarks.digest_recall [CI_LOGS_FOLDER] [--peer PREFIX] [--verbose]

Without a folder it scores the builds in fixtures/logs: as printed, buried in noise, and inside a CI job.
"""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.client import Client
from benchmarks.digest_cases import FIXTURES, SETTINGS, Case, load
from benchmarks.peer import add_peer_option, peer
from benchmarks.scratch import scratch
from memex.caller import Caller
from memex.digest.keeping import keep_and_digest

Method = Callable[[bytes], bytes]


def _error_lines(log: bytes) -> bytes:
    return b"".join(line for line in log.splitlines(True) if re.search(rb"(?i)error|fail|fatal|exception|panic", line))


def _memex(budget: int, log: bytes) -> bytes:
    return keep_and_digest(Caller(Path.cwd(), shell=True), log, budget=budget).text.encode()


def _context_mode(client: Client, arguments: dict[str, str], log: bytes) -> bytes:
    (file := Path("output.log").absolute()).write_bytes(log)
    return client.call("ctx_execute", language="shell", code=f"cat {file}", **arguments).encode()


METHODS: dict[str, Method] = {
    "First 2 KB": lambda log: log[:2048],
    "Last 4 KB": lambda log: log[-4096:],
    "Lines with error words, last 4 KB": lambda log: _error_lines(log)[-4096:],
    "Last 200 lines": lambda log: b"".join(log.splitlines(True)[-200:]),
    "First and last 20 KB": lambda log: log if len(log) <= 40_000 else log[:20_000] + log[-20_000:],
    **{f"memex, {budget // 1024} KB": partial(_memex, budget) for budget in (1024, 2048, 4096)},
}


def report(name: str, method: Method, cases: list[Case], verbose: bool) -> None:
    replies = [method(case.log) for case in cases]
    texts = [reply.decode(errors="replace") for reply in replies]
    recall = mean(map(Case.recall, cases, texts))
    print(f"| {name} | {mean(map(len, replies)) / 1000:.1f} KB | {recall:.2f} |", flush=True)
    for case, text in zip(cases, texts, strict=True):
        if verbose and name.startswith("memex") and case.missed(text):
            print(f"    {case.name} missed {case.missed(text)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help="holds signals.json and NAME.log.gz")
    parser.add_argument("--verbose", action="store_true", help="list what each digest missed")
    add_peer_option(parser)
    args = parser.parse_args()
    cases = load(args.folder or FIXTURES)
    for setting, change in ({"as printed": bytes} if args.folder else SETTINGS).items():
        changed = [case._replace(log=change(case.log)) for case in cases]
        print(f"\n| {len(cases)} logs, {setting} | Mean size | Recall |\n|---|---|---|")
        with scratch():
            for name, method in METHODS.items():
                report(name, method, changed, args.verbose)
            if args.peer:
                with peer(args.peer) as client:
                    report("context-mode", partial(_context_mode, client, {}), changed, False)
                    asking = partial(_context_mode, client, {"intent": "errors and why the build failed"})
                    report("context-mode, with an intent", asking, changed, False)


if __name__ == "__main__":
    main()

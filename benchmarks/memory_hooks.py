"""Time the session hooks with a large bank, against a bare Python start in the same run.

python -m benchmarks.memory_hooks [--notes 10000] [--rounds 15]
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.scratch import MEMEX, scratch
from memex.caller import Caller
from memex.memory import bank_commands, remembering
from memex.memory.storage import notes
from memex.text.budget import estimate_tokens

WORDS = ("cache", "queue", "deploy", "schema", "worker", "retry", "index", "billing", "export", "replica", "cron")


def fill_bank(project: Path, count: int) -> None:
    caller, chance = Caller(project), random.Random(1)
    bank = remembering.remember(caller, "The parser is done. Next, the lexer's error messages.", kind="handoff").bank
    for number in range(20):
        remembering.remember(caller, f"When changing part {number}, run its tests first.", kind="rule")
    for number in range(count):
        text = f"Service {number}: {' '.join(chance.choices(WORDS, k=25))}."
        note = notes.Note(notes.new_id(), notes.FACT, text, time.time() - chance.uniform(0, 3e7))
        bank.put(note._replace(path=f"inbox/{notes.file_name(note)}"))
    bank_commands.flush(caller)


def git(*arguments: str) -> None:
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "--no-pager", *arguments], check=True)


def make_repository(project: Path) -> None:
    git("init", "--quiet")
    for number in range(500):
        (project / f"module{number}.py").write_text(f"value = {number}\n" * 100)
    git("add", ".")
    git("commit", "--quiet", "-m", "Start")
    for number in range(10):
        (project / f"module{number}.py").write_text("dirty = True\n" * 100)


class Stopwatch:
    def __init__(self) -> None:
        self.wall: dict[str, list[float]] = defaultdict(list)
        self.cpu: dict[str, list[float]] = defaultdict(list)

    def run(self, name: str, command: list[str], stdin: str = "") -> str:
        cpu, wall = self._children(), time.perf_counter()
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
        self.wall[name].append(time.perf_counter() - wall)
        self.cpu[name].append(self._children() - cpu)
        return done.stdout

    def hook(self, name: str, event: str, session: str) -> str:
        payload = {"session_id": session, "cwd": str(Path.cwd()), "hook_event_name": event, "source": "startup"}
        return self.run(name, [MEMEX, "hook", event.lower()], json.dumps(payload))

    @staticmethod
    def _children() -> float:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=15)
    options, watch, tokens = parser.parse_args(), Stopwatch(), 0
    with scratch() as project:
        make_repository(project)
        fill_bank(project, options.notes)
        watch.hook("first start, reading every note", "SessionStart", "first")
        watch.hook("end, idle", "SessionEnd", "first")
        for number in range(options.rounds):
            watch.run("bare Python", [sys.executable, "-c", "pass"])
            watch.hook("start", "SessionStart", f"busy{number}")
            (project / f"module{100 + number}.py").write_text("committed = True\n")
            git("commit", "--quiet", "-m", f"Change {number}", f"module{100 + number}.py")
            (project / "module0.py").write_text(f"again = {number}\n")
            watch.hook("end, with work to log", "SessionEnd", f"busy{number}")
            reply = watch.hook("start, after a new log", "SessionStart", f"idle{number}")
            watch.hook("end, idle", "SessionEnd", f"idle{number}")
            context = json.loads(reply)["hookSpecificOutput"]["additionalContext"]
            injected = context[context.index("<memex-memory>") : context.index("</memex-memory>")]
            if f"Change {number}" not in injected or "The parser is done" not in injected:
                raise SystemExit(f"The start lacked the handoff or the log:\n{context}")
            tokens = max(tokens, estimate_tokens(injected))
    print(f"{options.notes:,} notes; at most {tokens:,} tokens injected; medians of {options.rounds} rounds")
    print(f"{'':34}{'wall ms':>9}{'ratio':>7}{'CPU ms':>9}{'ratio':>7}")
    for name in watch.wall:
        row = ""
        for times in (watch.wall, watch.cpu):
            median = statistics.median(times[name])
            row += f"{median * 1000:9.0f}{median / statistics.median(times['bare Python']):7.1f}"
        print(f"{name:34}{row}")


if __name__ == "__main__":
    main()

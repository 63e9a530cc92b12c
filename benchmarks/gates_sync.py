"""Time the stop hook in a large repository, and sync with a large bank, against git's own work in the same run.

python -m benchmarks.gates_sync [--files 20000] [--notes 10000]
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.memory_hooks import fill_bank, git
from benchmarks.scratch import MEMEX, scratch
from memex import config


def timed(*command: str, stdin: str = "", rounds: int = 1) -> float:
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        subprocess.run(command, input=stdin.encode(), check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def report(name: str, seconds: float, other: str, baseline: float) -> None:
    print(f"{name}: {seconds:.2f} s, {seconds / baseline:.1f} times {other} ({baseline:.2f} s)")


def stop_hook(project: Path, count: int) -> None:
    for number in range(count):
        (folder := project / f"part{number // 100}").mkdir(exist_ok=True)
        (folder / f"module{number}.py").write_text(f"value = {number}\n" * 50)
    time.sleep(1)  # git reads a file again each time if it is as new as the index
    git("add", ".")
    git("-c", "gc.auto=0", "commit", "--quiet", "-m", "Start")
    config.user_file().parent.mkdir(parents=True)
    config.user_file().write_text('[gates]\ndone = true\nblocked = true\nnow = true\njudge = "true"\n')
    event = json.dumps({"session_id": "s", "cwd": str(project), "source": "startup", "last_assistant_message": "Done."})
    timed(MEMEX, "hook", "sessionstart", stdin=event)
    (project / "new.py").write_text("changed = True\n")
    timed(MEMEX, "gate", "judge")
    stop = timed(MEMEX, "hook", "stop", stdin=event, rounds=9)
    report(f"Stop hook, {count:,} files", stop, "git status", timed("git", "status", "--porcelain", rounds=9))


def sync(project: Path, count: int) -> None:
    git("init", "--quiet", "--bare", "--initial-branch=main", hub := str(project.parent / "hub.git"))
    fill_bank(project, count)
    timed(MEMEX, "bank", "sync", "--remote", hub)
    clone = timed("git", "clone", f"file://{hub}", str(project.parent / "clone"))
    first, second = os.environ["MEMEX_HOME"], str(project.parent / "second")
    os.environ["MEMEX_HOME"] = second
    report(f"Joining, {count:,} notes", timed(MEMEX, "bank", "sync", "--remote", hub), "git clone", clone)
    for os.environ["MEMEX_HOME"] in (first, second):
        timed(MEMEX, "memory", "remember", f"Written in {os.environ['MEMEX_HOME']}.")
        merged = timed(MEMEX, "bank", "sync")
    report("Both machines wrote", merged, "git clone", clone)
    report("Nothing new", timed(MEMEX, "bank", "sync", rounds=3), "git clone", clone)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--notes", type=int, default=10_000)
    options = parser.parse_args()
    with scratch() as project:
        git("init", "--quiet")
        git("remote", "add", "origin", "https://example.com/team/app.git")
        stop_hook(project, options.files)
        sync(project, options.notes)


if __name__ == "__main__":
    main()

"""What confinement adds to a run: `echo` through the MCP server on each back end, in turn with the sandbox off.

python -m benchmarks.sandbox_overhead [--rounds 200]
"""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

import psutil

from benchmarks.client import serving
from benchmarks.scratch import MEMEX, scratch
from memex import config
from memex_sandbox.choosing import candidates

TARGET_MS = 15
# Each of these costs the sandbox a rule, so an empty home would flatter it.
HOME_FILES = (
    ".ssh/id_ed25519 .aws/credentials .gnupg/pubring.kbx .netrc .bash_history .docker/config.json .kube/config "
    ".config/gh/hosts.yml .config/memex/config.toml .claude/.credentials.json .claude.json .codex/auth.json "
    ".cache/pip/x .npm/x .cargo/registry/x"
)


def furnish(project: Path) -> None:
    subprocess.run(["git", "init", "-q", project], check=True)
    for name in HOME_FILES.split():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text("{}" if name.endswith(".json") else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = parser.parse_args().rounds
    settings = {"off": 'profile = "off"'}
    settings |= {one.NAME: f'backend = "{one.NAME}"' for one in candidates() if one.problem() is None}
    times: dict[str, list[float]] = {name: [] for name in settings}
    cpu = dict.fromkeys(settings, 0.0)
    with scratch() as project:
        furnish(project)
        with serving([MEMEX, "mcp"]) as client:
            server = psutil.Process(client.process.pid)
            for _ in range(rounds):
                for name, line in settings.items():
                    config.user_file().write_text(f"[sandbox]\n{line}\n")
                    spent, start = sum(server.cpu_times()[:4]), time.perf_counter()
                    reply = client.call("memex_execute", language="shell", code="echo ok")
                    times[name].append((time.perf_counter() - start) * 1000)
                    cpu[name] += (sum(server.cpu_times()[:4]) - spent) * 1000 / rounds
                    if reply != "ok\n":
                        raise SystemExit(f"{name}: {reply}")
    print(f"{'':12}{'median':>10}{'added':>10}{'ratio':>8}{'CPU added':>12}{'best':>10}   target: +{TARGET_MS} ms")
    for name, taken in times.items():
        added = statistics.median(one - off for one, off in zip(taken, times["off"], strict=True))
        median = statistics.median(taken)
        ratio, extra_cpu = median / statistics.median(times["off"]), cpu[name] - cpu["off"]
        print(f"{name:12}{median:7.1f} ms{added:7.1f} ms{ratio:8.2f}{extra_cpu:9.1f} ms{min(taken):7.1f} ms")


if __name__ == "__main__":
    main()

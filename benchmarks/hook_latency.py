"""Time the installed hooks and the server's start, against a bare Python start and context-mode in the same run.

python -m benchmarks.hook_latency [--peer PREFIX] [--rounds 2]
"""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks.client import serving
from benchmarks.peer import add_peer_option, peer, peer_command
from benchmarks.scratch import scratch
from memex import hosts
from memex.hooks import quick
from memex.install import receipts, wiring

CASES = Path(__file__).parent.parent / "fixtures/router-cases.jsonl"
CORE_CASES = 88
"""The file starts with these, a mix of floods and harmless commands."""
ORDINARY = ["ls", "pwd", "git status", "echo done", "mkdir -p out", "cat src/app.py", "git add -A", "git diff"]
BARE = "bare `python -I -S`"
BARE_COMMAND = [sys.executable, "-I", "-S", "-c", ""]
TIMED_CALLS = 60
Command = Sequence[str]


def payload(event: str, command: str, session: str) -> bytes:
    sent: dict[str, object] = {"session_id": session, "cwd": str(Path.cwd()), "hook_event_name": event}
    sent |= {"tool_name": "Bash", "tool_input": {"command": command}}
    if event == "PostToolUse":
        sent["tool_response"] = {"stdout": "a short line\n" * 20, "stderr": "", "interrupted": False}
    return json.dumps(sent).encode()


def time_conversation(command: Command, calls: int) -> None:
    """PostToolUse on 4 KB outputs, early and late in one conversation whose transcript grows as a real one does."""
    transcript, times = Path("transcript.jsonl").absolute(), defaultdict(list)
    for number in range(calls):
        sent = json.loads(payload("PostToolUse", "", "long")) | {"transcript_path": str(transcript)}
        sent["tool_use_id"] = f"call{number}"
        sent["tool_input"]["command"], sent["tool_response"]["stdout"] = sample_output(number)
        raw, stage = json.dumps(sent).encode(), "early" if number < TIMED_CALLS else "late"
        with transcript.open("ab") as file:
            file.write(b'{"type":"tool_result","content":%s}\n' % raw)
        if stage == "late" and number < calls - TIMED_CALLS:
            quick.ask_server(["posttooluse"], raw)
            continue
        for name, program in ((BARE, BARE_COMMAND), ("memex", command)):
            start = time.perf_counter()
            subprocess.run(program, input=raw, capture_output=True, check=True, timeout=30)
            times[stage, name].append(time.perf_counter() - start)
    for stage in ("early", "late"):
        title = f"PostToolUse on a 4 KB output, {stage} in {calls:,} calls"
        report(title, {name: times[stage, name] for name in (BARE, "memex")})


def sample_output(number: int) -> tuple[str, str]:
    """In turn: a search, a file that was shown before, a failing test run, and a log with nothing to take out."""
    failures = (f"--- FAIL: TestRate{n}\n    rate_test.go:{n}: got {n}\n    want {n + number // 40}" for n in range(70))
    command, lines = [
        (
            f"grep -rn total{number} src",
            (f"src/billing/part{n // 9}.py:{n}:    total{number} = {n}" for n in range(99)),
        ),
        (f"sed -n 1,{number + 99}p app.py", (f"rate_{n} = lookup({n}, 'a long enough line')" for n in range(99))),
        ("go test ./... 2>&1 | tail -300", failures),
        (f"./job {number}", (f"item {number * 99 + n} was counted, with no fault" for n in range(99))),
    ][number % 4]
    return command, "\n".join(lines)


def compare(title: str, event: str, commands: Sequence[str], programs: Mapping[str, Command]) -> None:
    """The programs take turns, so that a change in the machine's load falls on all alike."""
    times = defaultdict(list)
    for number, command in enumerate([commands[0], *commands]):
        for name, program in {BARE: BARE_COMMAND, **programs}.items():
            sent, start = payload(event, command, f"{name}{number}"), time.perf_counter()
            subprocess.run(program, input=sent, capture_output=True, check=True, timeout=30)
            times[name] += [time.perf_counter() - start] if number else []
    report(title, times)


def report(title: str, times: Mapping[str, list[float]]) -> None:
    figures = {name: (statistics.median(some), statistics.quantiles(some, n=20)[-1]) for name, some in times.items()}
    base = next(iter(figures.values()))
    print(f"\n{title}")
    for name, (median, p95) in figures.items():
        ratios = f"{median / base[0]:5.1f}× median {p95 / base[1]:5.1f}× p95"
        print(f"  {name:<32} {median * 1000:7.1f} ms median {p95 * 1000:7.1f} ms p95  {ratios}")


def time_starts(servers: Mapping[str, Command]) -> None:
    times = defaultdict(list)
    for _ in range(7):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-I", "-c", "import mcp, os; os._exit(0)"], check=True)
        times["`import mcp` alone"].append(time.perf_counter() - start)
        for name, command in servers.items():
            start = time.perf_counter()
            with serving(command):
                times[name].append(time.perf_counter() - start)
    report("Server answers initialize and tools/list", times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_option(parser)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--calls", type=int, default=2000, help="the length of the long conversation")
    options = parser.parse_args()
    cases = [json.loads(line)["command"] for line in CASES.read_text().splitlines()][:CORE_CASES] * options.rounds
    with scratch():
        host = hosts.get("claude-code")
        wiring.install(host)
        target = wiring.target_of(host, None, receipts.load())
        [prefix] = Path.home().glob(".claude/memex/shell")

        def programs(event: str) -> dict[str, Command]:
            command = target.hook(event)
            found = {"memex": command, "memex, behind its shell prefix": shlex.join([str(prefix), command])}
            if options.peer:
                found["context-mode"] = f"node {options.peer}/node_modules/context-mode/hooks/{event}.mjs"
            return {name: ["/bin/sh", "-c", line] for name, line in found.items()}

        ordinary = ORDINARY * 4 * options.rounds
        compare("PreToolUse on an ordinary command, no server", "PreToolUse", ordinary, programs("pretooluse"))
        with ExitStack() as servers:
            servers.enter_context(serving(target.server))
            if options.peer:
                servers.enter_context(peer(options.peer))
            time.sleep(4)
            compare("PreToolUse over the routing cases, server running", "PreToolUse", cases, programs("pretooluse"))
            compare("PostToolUse on a small output", "PostToolUse", ordinary, programs("posttooluse"))
            curls = [f"curl -s https://docs.example.com/page{n}" for n in range(30 * options.rounds)]
            compare("PreToolUse on a curl", "PreToolUse", curls, programs("pretooluse"))
            time_conversation(programs("posttooluse")["memex"], options.calls)
        time_starts({"memex": target.server, **({"context-mode": peer_command(options.peer)} if options.peer else {})})


if __name__ == "__main__":
    main()

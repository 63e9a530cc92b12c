"""Whether an install works. Its hooks and server are run as a host runs them, on a scratch data folder."""

import json
import os
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from memex import __version__, hosts
from memex.errors import ConfigError
from memex.hosts import programs
from memex.hosts.host import Host
from memex.hosts.ownership import launches
from memex.hosts.plan import Finding, Target
from memex.install import launcher, receipts, wiring
from memex.install.changes import Change

if TYPE_CHECKING:
    from mcp import Client

_REINSTALL = "Run `memex setup install`."


def validate(host: Host, root: Path | None = None) -> list[Finding]:
    """Check that the host's files hold the planned commands, and then run those commands."""
    fix = f"Run `memex setup install --platform {host.id}{' --project' if root else ''}`."
    try:
        if not wiring.is_wired(host, root):
            return [Finding(f"memex is not installed in {host.name}{f' for {root}' if root else ''}", fix)]
        due = wiring.missing(host, root)
    except ConfigError as error:
        return [Finding(str(error), "Then run `memex setup validate` again.")]
    record = receipts.load()
    entry = record.find(host.id, root)
    if entry and entry.by != __version__ and all(_still_runs(change) for change in due):
        stale = [Finding(f"An earlier memex wired {host.name}", "Run `memex setup refresh`.", True)] if due else []
    else:
        stale = [Finding(f"{change.path} lacks memex's entries, or has stale ones", fix) for change in due]
    if not (parts := launcher.leads_to()):
        return [*stale, Finding(f"The launcher {launcher.path()} is missing", fix)]
    stale += [Finding(f"The launcher has a stale path: {part} is gone", fix) for part in parts if not part.exists()][:1]
    findings = stale or [Finding(f"{host.name}'s settings are in place")]
    for each in [hosts.get(host.runtime), host] if host.runtime else [host]:
        target = wiring.target_of(each, root, record)
        findings += [_run_hooks(each, target)] if each.dialect.events else []
    return [*findings, _run_server(target.server), *host.check(target)]


def _still_runs(change: Change) -> bool:
    """Whether the file starts memex already, or is not meant to, so that a change only brings it up to date."""
    return bool(launches(change.before)) or not launches(change.after)


@contextmanager
def _scratch() -> Iterator[tuple[Path, dict[str, str]]]:
    """An empty project folder, and the environment that keeps memex's data beside it."""
    with tempfile.TemporaryDirectory(prefix="memex-") as name:
        folder = Path(name).resolve() / "project"
        folder.mkdir()
        yield folder, {**os.environ, "MEMEX_HOME": str(folder.with_name("data")), "MEMEX_DISABLE": ""}


def _run_hooks(host: Host, target: Target) -> Finding:
    """A hook exits 0 whatever happens, so each must also write the file MEMEX_PROBE, at the end of its handler."""
    shell = next((name for name, kind in host.dialect.tools.items() if kind == "shell"), "")
    with _scratch() as (folder, environment):
        payload = {"cwd": str(folder), host.dialect.tool_key: shell, host.dialect.input_key: {"command": "grep -r a ."}}
        for event in host.dialect.events:
            proof = environment["MEMEX_PROBE"] = str(folder.with_name(event))
            command = target.hook(event).replace(" 2>/dev/null", "")
            done = programs.run(["/bin/sh", "-c", command], json.dumps(payload), cwd=folder, env=environment)
            try:
                json.loads(done.stdout or "{}")
            except ValueError as error:
                return Finding(f"The {event} hook gave no valid answer: {error}", _REINSTALL)
            if done.returncode or not os.path.exists(proof):
                return Finding(f"The {event} hook does not run: {_cause(done.stderr, environment)}", _REINSTALL)
    return Finding(f"{len(host.dialect.events)} hooks run for {host.name}")


def _run_server(command: list[str]) -> Finding:
    async def count_tools() -> int:
        async with connected(command) as client:
            await client.call_tool("memex_stats", {})
            return len((await client.list_tools()).tools)

    try:
        return Finding(f"The MCP server answers, with {anyio.run(count_tools)} tools")
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        return Finding(f"The MCP server does not answer: {error or type(error).__name__}", _REINSTALL)


@asynccontextmanager
async def connected(command: list[str]) -> AsyncIterator["Client"]:
    from mcp import Client, StdioServerParameters

    with _scratch() as (folder, environment), anyio.fail_after(60):
        parameters = StdioServerParameters(command=command[0], args=command[1:], env=environment, cwd=folder)
        async with Client(parameters) as client:
            yield client


def _cause(stderr: str, environment: dict[str, str]) -> str:
    log = Path(environment["MEMEX_HOME"], "session/faults.jsonl")
    if log.exists():
        return str(json.loads(log.read_bytes().splitlines()[-1])["message"])
    return (stderr.strip().splitlines() or ["it did not reach memex"])[-1]

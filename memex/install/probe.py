"""Really running what was installed, as a host would, against a data folder that is thrown away."""

import json
import os
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from memex.hosts import programs
from memex.hosts.host import Host
from memex.hosts.plan import Finding, Target

if TYPE_CHECKING:
    from mcp import Client

REINSTALL = "Run `memex setup install`."


@contextmanager
def scratch() -> Iterator[tuple[Path, dict[str, str]]]:
    """An empty project folder, and the environment that keeps memex's data beside it."""
    with tempfile.TemporaryDirectory(prefix="memex-") as name:
        folder = Path(name).resolve() / "project"
        folder.mkdir()
        yield folder, {**os.environ, "MEMEX_HOME": str(folder.with_name("data")), "MEMEX_DISABLE": ""}


def hooks(host: Host, target: Target) -> Finding:
    """A hook exits 0 whatever happens, so each must also write the file MEMEX_PROBE, at the end of its handler."""
    shell = next((name for name, kind in host.dialect.tools.items() if kind == "shell"), "")
    with scratch() as (folder, environment):
        payload = {"cwd": str(folder), host.dialect.tool_key: shell, host.dialect.input_key: {"command": "grep -r a ."}}
        for event in host.dialect.events:
            proof, command = folder.with_name(event), ["/bin/sh", "-c", target.hook(event).replace(" 2>/dev/null", "")]
            done = programs.run(
                command, json.dumps(payload), cwd=folder, env={**environment, "MEMEX_PROBE": str(proof)}
            )
            try:
                json.loads(done.stdout or "{}")
            except ValueError as error:
                return Finding(f"The {event} hook gave no valid answer: {error}", REINSTALL)
            if done.returncode or not proof.exists():
                return Finding(f"The {event} hook does not run: {_cause(done.stderr, environment)}", REINSTALL)
    return Finding(f"{len(host.dialect.events)} hooks run for {host.name}")


def server(command: list[str]) -> Finding:
    async def count_tools() -> int:
        async with connected(command) as client:
            await client.call_tool("memex_stats", {})
            return len((await client.list_tools()).tools)

    try:
        return Finding(f"The MCP server answers, with {anyio.run(count_tools)} tools")
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        return Finding(f"The MCP server does not answer: {error or type(error).__name__}", REINSTALL)


@asynccontextmanager
async def connected(command: list[str]) -> AsyncIterator["Client"]:
    from mcp import Client, StdioServerParameters

    with scratch() as (folder, environment), anyio.fail_after(60):
        parameters = StdioServerParameters(command=command[0], args=command[1:], env=environment, cwd=folder)
        async with Client(parameters) as client:
            yield client


def _cause(stderr: str, environment: dict[str, str]) -> str:
    log = Path(environment["MEMEX_HOME"], "session/faults.jsonl")
    if log.exists():
        return str(json.loads(log.read_bytes().splitlines()[-1])["message"])
    return (stderr.strip().splitlines() or ["it did not reach memex"])[-1]

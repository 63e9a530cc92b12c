"""The main job, done once through a real MCP server: a noisy command, then a search of its output."""

import sys

import anyio

from memex.errors import MemexError
from memex.install import launcher, validate
from memex.text.budget import size

_ERROR = "src/ledger.c:88:14: error: 'invoice_total' undeclared"
_LINES = [f"[{step}/10000] Compiling src/module_{step}.c" for step in range(1, 10_001)]
_BUILD = f"""
for step in $(seq 10000); do
  echo "[$step/10000] Compiling src/module_$step.c"
  if [ "$step" = 5000 ]; then echo "{_ERROR}"; fi
done
exit 2
"""
_QUESTION = "which variable is undeclared?"


def run() -> str:
    digest, hits = anyio.run(_converse)
    for step, reply in (("memex_execute", digest), ("memex_search", hits)):
        if "invoice_total" not in reply:
            raise MemexError(f"The trial failed: {step} answered {reply[:300]!r}. Run `memex doctor`.")
    printed = sum(len(line) + 1 for line in (*_LINES, _ERROR))
    return (
        f"A failing 10,000-line build, through memex_execute: {printed:,} bytes in, {size(digest):,} bytes out\n"
        f"{_quoted(digest)}\n"
        f"memex_search for {_QUESTION!r}: {printed:,} bytes in, {size(hits):,} bytes out\n"
        f"{_quoted(hits)}"
    )


async def _converse() -> list[str]:
    async with validate.connected([sys.executable, "-I", "-S", str(launcher.START), "mcp"]) as client:
        replies = [
            await client.call_tool("memex_execute", {"language": "shell", "code": _BUILD}),
            await client.call_tool("memex_search", {"queries": [_QUESTION], "limit": 1}),
        ]
    return ["".join(getattr(part, "text", "") for part in reply.content) for reply in replies]


def _quoted(reply: str) -> str:
    lines = [line[:150] for line in reply.strip().splitlines()]
    shown = lines if len(lines) <= 12 else [line for line in lines if "invoice_total" in line or line == lines[0]]
    return "\n".join(f"  | {line}" for line in shown)

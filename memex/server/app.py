"""The MCP protocol side: listing tools and answering calls."""

from pathlib import Path
from typing import Any

import mcp_types as types
from anyio import to_thread
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from memex import __version__
from memex.errors import BadInput, MemexError
from memex.server.tool_list import INSTRUCTIONS, TOOLS
from memex.text.budget import clip

_LONGEST_ERROR = 2000


def build(platform: str | None, cwd: Path) -> Server[Any]:
    async def list_tools(_context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(name) for name in TOOLS])

    async def call_tool(_context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        text, failed = await _answer(platform, cwd, call.name, call.arguments or {})
        valid = text.encode(errors="replace").decode() or "[no output]"
        return types.CallToolResult(content=[types.TextContent(type="text", text=valid)], is_error=failed)

    return Server(
        "memex", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def _listed(name: str) -> types.Tool:
    tool = TOOLS[name]
    listed = types.Tool(name=name, description=tool.description, input_schema=tool.schema)
    if tool.read_only:
        listed.annotations = types.ToolAnnotations(read_only_hint=True)
    return listed


async def _answer(platform: str | None, cwd: Path, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """The reply, and whether it is an error."""
    from memex.arguments import Arguments
    from memex.server.callers import caller_of
    from memex.server.handlers import HANDLERS
    from memex.session import faults

    try:
        if name not in TOOLS:
            raise BadInput(f"There is no tool {name!r}. The tools are {', '.join(TOOLS)}.")
        given = Arguments(name, arguments)
        if missing := [each for each in TOOLS[name].required if not given.has(each)]:
            raise BadInput(f"{name} needs `{missing[0]}`. Call it again with that.")
        caller = await to_thread.run_sync(caller_of, platform, cwd, name, arguments)
        return await HANDLERS[name](caller, given), False
    except MemexError as error:
        return clip(str(error), _LONGEST_ERROR), True
    except Exception as error:
        faults.log(name, error)
        return (
            f"{name} failed: {clip(str(error) or repr(error), 300)}. Use the host's own tools, or memex_doctor.",
            True,
        )

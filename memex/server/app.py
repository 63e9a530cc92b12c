"""The MCP protocol side: listing tools and answering calls."""

import itertools
from dataclasses import replace
from functools import partial
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
from anyio import to_thread
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from memex import __version__, tool_arguments
from memex.errors import BadInput, MemexError
from memex.server.tool_list import INSTRUCTIONS, TOOLS
from memex.text.budget import clip, utf8

_LONGEST_ERROR = 2000
_PROGRESS_SECONDS = 5


def build(platform: str | None, cwd: Path) -> Server[Any]:
    async def list_tools(_context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(name, platform) for name in TOOLS])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if call.name not in TOOLS:
            unknown = f"There is no tool {clip(call.name, 80)!r}. The tools are {', '.join(TOOLS)}."
            raise MCPError(types.INVALID_PARAMS, unknown)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_report_progress, context)
            result = await _answer(platform, cwd, context, call)
            tasks.cancel_scope.cancel()
        return result

    return Server(
        "memex", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def _listed(name: str, platform: str | None) -> types.Tool:
    tool = TOOLS[name]
    listed = types.Tool(name=name, description=tool.description, input_schema=tool.schema)
    if tool.read_only:
        listed.annotations = types.ToolAnnotations(read_only_hint=True)
    # Claude Code defers every tool that lacks this mark. Other hosts would only pay for its bytes.
    if platform == "claude-code" and not tool.is_rare:
        listed.meta = {"anthropic/alwaysLoad": True}
    return listed


async def _report_progress(context: ServerRequestContext[Any]) -> None:
    """Some hosts drop a call that has been silent for a minute, and start counting again at each report."""
    for seconds in itertools.count(_PROGRESS_SECONDS, _PROGRESS_SECONDS):
        await anyio.sleep(_PROGRESS_SECONDS)
        await context.session.report_progress(seconds, message=f"Running for {seconds} s")


async def _answer(
    platform: str | None, cwd: Path, context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> types.CallToolResult | types.InputRequiredResult:
    from memex.project import holds_home
    from memex.server import call_origin, roots
    from memex.server.handlers import HANDLERS
    from memex.session import faults

    name, given, tool = call.name, call.arguments or {}, TOOLS[call.name]
    ignored = tool_arguments.ignored(name, given, tool.properties)
    try:
        arguments = tool_arguments.typed(name, given, tool.properties)
        if missing := [each for each in tool.required if each not in arguments]:
            raise BadInput(f"{name} needs `{missing[0]}`. Call it again with that.")
        caller = await to_thread.run_sync(call_origin.caller_of, platform, cwd, name, given)
        if holds_home(caller.cwd):
            if isinstance(folder := await roots.open_project(context, call), types.InputRequiredResult):
                return folder
            caller = replace(caller, cwd=folder or caller.cwd)
        work = partial(HANDLERS[name], caller, **arguments)
        text = await (work() if iscoroutinefunction(work) else to_thread.run_sync(work, abandon_on_cancel=True))
        return _result(ignored + text)
    except MemexError as error:
        return _result(ignored + clip(str(error), _LONGEST_ERROR), failed=True)
    except Exception as error:
        faults.log(name, error)
        cause = clip(str(error) or repr(error), 300)
        return _result(f"{name} failed: {cause}. Use the host's own tools, or memex_doctor.", failed=True)


def _result(text: str, *, failed: bool = False) -> types.CallToolResult:
    valid = utf8(text).decode() or "[no output]"
    return types.CallToolResult(content=[types.TextContent(type="text", text=valid)], is_error=failed)

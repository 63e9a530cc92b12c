"""The payloads that memex's OpenCode plugin sends, and the replies that it applies."""

import re

from memex.hosts import claude_format, framing
from memex.hosts.events import (
    Call,
    Dialect,
    Event,
    Json,
    Kind,
    Reply,
    Result,
    folder_of,
    list_of,
    object_of,
    path_of,
    text_of,
)
from memex.text.budget import size

OUTPUT_CAP = 51_200
TOOLS: dict[str, Kind] = {
    "bash": "shell",
    "webfetch": "fetch",
    "read": "read",
    "grep": "search",
    "edit": "edit",
    "write": "edit",
    "apply_patch": "edit",
    "todowrite": "todo",
}
DIALECT = Dialect(TOOLS, "tool", "args", "result", signs=('"failed":', '"outputPath":'))


def parse(name: str, payload: Json) -> Event:
    call, agent = _call(payload), text_of(payload, "agent")
    return Event(
        name,
        folder_of(payload),
        payload,
        session=text_of(payload, "session"),
        # Each agent has its own rules, and plan mode is one of them.
        mode=agent,
        agent=text_of(payload, "subagent"),
        may_lack_mcp=agent not in ("", "build", "plan", "general"),
        call=call,
        result=_result(call, payload) if name == "posttooluse" else Result(),
        prompt=unquoted(text_of(payload, "prompt")),
        reason=text_of(payload, "reason") or "startup",
        transcript=path_of(payload, "transcript"),
        last_message=text_of(payload, "last_message"),
        was_held=payload.get("was_held") is True,
    )


def render(event: Event, reply: Reply) -> Json | None:
    fields = {key: value for key, value in vars(reply).items() if value}
    if reply.output:
        # OpenCode does not show a command's status, and only a digest names it.
        status = f"exit {event.result.exit_code}"
        text = f"{reply.output}\n[{status}]" if event.result.exit_code and status not in reply.output else reply.output
        fields["output"] = _framed(event.call, event.payload).around(text)
    return fields or None


def unquoted(prompt: str) -> str:
    """`opencode run` puts quotes around its argument, which would make one phrase of it in a search."""
    found = re.fullmatch(r'"((?:\\"|[^"])*)"', prompt)
    return found[1].replace('\\"', '"') if found else prompt


def _call(payload: Json) -> Call:
    name, arguments = text_of(payload, "tool"), object_of(payload, "args")
    if ours := re.fullmatch(r".+?_(memex_\w+)", name):
        return Call("memex", ours[1], arguments)
    patched = claude_format.patched_files(text_of(arguments, "patchText"))
    return Call(
        TOOLS.get(name, "mcp" if object_of(payload, "result").get("mcp") else "other"),
        name,
        arguments,
        command=text_of(arguments, "command"),
        url=text_of(arguments, "url"),
        paths=tuple(filter(None, (text_of(arguments, "filePath"), *patched))),
        ranged=any(arguments.get(key) is not None for key in ("offset", "limit")),
        todos=tuple(("", text_of(todo, "content"), text_of(todo, "status")) for todo in list_of(arguments, "todos")),
    )


def _result(call: Call, payload: Json) -> Result:
    result, framed = object_of(payload, "result"), _framed(call, payload)
    status = result.get("exit")
    # A read comes with a number before each line, so the file itself is the exact text.
    is_file = call.kind == "read" and call.paths and framed.head
    return Result(
        framed.body,
        folder_of(payload) / call.paths[0] if is_file else path_of(result, "outputPath"),
        shown=min(size(framed.body), OUTPUT_CAP),
        failed=result.get("failed") is True,
        exit_code=status if isinstance(status, int) and status else None,
        means="replace" if is_file or call.kind in ("shell", "search", "mcp") else "none",
        framing=framed.size,
    )


def _framed(call: Call, payload: Json) -> framing.Framed:
    text = text_of(object_of(payload, "result"), "text")
    if call.kind != "read":
        return framing.split(text, "", r"\n\n<shell_metadata>\n[^<]*</shell_metadata>")
    # What follows the content, such as a folder's AGENTS.md, can be of any length.
    content, end, after = text.partition("\n</content>")
    framed = framing.split(content, r"<path>.*</path>\n<type>file</type>\n<content>\n", "")
    return framing.Framed(framed.head, framed.body, end + after)

"""Gemini CLI's hook payloads and replies."""

import re
from dataclasses import replace

from memex.hosts import claude_format, framing
from memex.hosts.events import Call, Dialect, Event, Json, Kind, Reply, Result, folder_of, list_of, object_of, text_of
from memex.text.budget import size

OUTPUT_CAP = 40_000
NAMES = {
    "pretooluse": "BeforeTool",
    "posttooluse": "AfterTool",
    "sessionstart": "SessionStart",
    "userpromptsubmit": "BeforeAgent",
    "precompact": "PreCompress",
    "stop": "AfterAgent",
    "sessionend": "SessionEnd",
}
TOOLS: dict[str, Kind] = {
    "run_shell_command": "shell",
    "web_fetch": "fetch",
    "read_file": "read",
    "grep_search": "search",
    "replace": "edit",
    "write_file": "edit",
    "write_todos": "todo",
    "read_background_output": "task",
}
DIALECT = Dialect(TOOLS, signs=("\\nExit Code: ", "\\nSignal: ", "Command was "))

_WRAPPER = r"<untrusted_context[^>\n]*>\n"
_SHELL_HEAD = rf"(?:{_WRAPPER})?(?:Output: |Command was [^\n]*\n)?"
_SHELL_TAIL = r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): [\w, -]*)*(?:\n</untrusted_context>)?"
_URL = re.compile(r"""https?://[^\s<>"'`]*[^\s<>"'`.,;:!?)\]]""")


def parse(name: str, payload: Json) -> Event | None:
    # A call made in another's name is the one that delivers a digest.
    if name not in NAMES or payload.get("original_request_name"):
        return None
    if name == "precompact":
        from memex.hosts.gemini_cli.compaction import is_real

        if not is_real(payload):
            return None
    call = _call(payload)
    return replace(
        claude_format.event(name, payload, call),
        result=_result(call, payload) if name == "posttooluse" else Result(),
        prompt=typed(text_of(payload, "prompt")),
        last_message=text_of(payload, "prompt_response"),
    )


def render(event: Event, reply: Reply) -> Json | None:
    if reply.deny:
        return {"decision": "deny", "reason": reply.deny}
    fields: Json = {}
    if reply.command:
        fields["tool_input"] = {**event.call.arguments, "command": reply.command}
    if reply.output:
        from memex.hosts.gemini_cli.delivery import in_place_of_result

        body = reply.output.replace("</untrusted_context>", "&lt;/untrusted_context&gt;")
        text = "\n\n".join(filter(None, (_framed(event.call, event.payload).around(body), reply.context)))
        return in_place_of_result(event, text)
    if reply.context and event.name != "pretooluse":
        fields["additionalContext"] = reply.context
    return {"hookSpecificOutput": {"hookEventName": NAMES[event.name], **fields}} if fields else None


def typed(prompt: str) -> str:
    """A prompt without what Gemini CLI and its hooks put in it."""
    return re.sub(r"(?s)<(hook_context|session_context)>.*?</\1>", "", prompt).strip()


def _call(payload: Json) -> Call:
    name, arguments = text_of(payload, "tool_name"), object_of(payload, "tool_input")
    if ours := re.fullmatch(r"mcp_[^_]+_(memex_\w+)", name):
        return Call("memex", ours[1], arguments)
    kind = TOOLS.get(name, "mcp" if name.startswith("mcp_") else "other")
    if kind == "fetch":
        request = f"{text_of(arguments, 'url')} {text_of(arguments, 'prompt')}"
        urls = set(_URL.findall(request))
        # One memex call cannot stand in for several pages.
        url = urls.pop() if len(urls) == 1 else ""
        return Call(kind, name, arguments, url=url, question=" ".join(_URL.sub("", request).split()))
    path = text_of(arguments, "file_path")
    return Call(
        kind,
        name,
        arguments,
        command=text_of(arguments, "command"),
        paths=(path,) if path else (),
        ranged=any(arguments.get(key) is not None for key in ("start_line", "end_line")),
        background=arguments.get("is_background") is True,
        todos=tuple(
            ("", text_of(todo, "description"), text_of(todo, "status")) for todo in list_of(arguments, "todos")
        ),
    )


def _result(call: Call, payload: Json) -> Result:
    framed = _framed(call, payload)
    # The host may act on its own error, for instance by offering to widen its sandbox.
    if object_of(payload, "tool_response").get("error"):
        return Result(framed.body, failed=True)
    status = re.search(r"\nExit Code: (\d+)", framed.tail)
    is_cut = call.kind == "read" and framed.body.startswith("\nIMPORTANT: The file content has been truncated.")
    return Result(
        framed.body,
        folder_of(payload) / call.paths[0] if is_cut and call.paths else None,
        shown=min(size(framed.body), OUTPUT_CAP),
        failed=bool(status) or "\nSignal: " in framed.tail or "Command was " in framed.head,
        exit_code=int(status[1]) if status else None,
        means="replace" if call.kind in ("shell", "read", "search", "task", "mcp") else "none",
        framing=framed.size,
    )


def _framed(call: Call, payload: Json) -> framing.Framed:
    """The wrapper stays, since Gemini CLI asks before running a command whose words came from inside one."""
    content = object_of(payload, "tool_response").get("llmContent")
    if isinstance(content, list) and all(text_of(part, "text") for part in content):
        content = "\n".join(part["text"] for part in content)
    text = content if isinstance(content, str) else ""
    if call.kind == "shell":
        return framing.split(text, _SHELL_HEAD, _SHELL_TAIL)
    return framing.split(text, _WRAPPER, r"\n</untrusted_context>")

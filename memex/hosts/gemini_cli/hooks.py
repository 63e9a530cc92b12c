"""Gemini CLI's hook payloads and replies."""

import re
from dataclasses import replace

from memex import hosts
from memex.hosts.dialect import Dialect, event_of, fields_of, folder_of, unframed, wrapped
from memex.hosts.events import Call, Event, Json, Kind, Reply, Result, text_of, value_of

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
_SIGNS = ("\\nExit Code: ", "\\nSignal: ", "Command was ")
DIALECT = Dialect(TOOLS, _SIGNS, NAMES, own_prefix="mcp_[^_]+_", mcp_prefix="mcp_")

_WRAPPER = r"<untrusted_context[^>\n]*>\n"
_SHELL_HEAD = rf"(?:{_WRAPPER})?(?:Output: |Command was [^\n]*\n)?"
_SHELL_TAIL = r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): [\w, -]*)*(?:\n</untrusted_context>)?"
_URL = re.compile(r"""https?://[^\s<>"'`]*[^\s<>"'`.,;:!?)\]]""")


def parse(name: str, payload: Json) -> Event | None:
    # Only the tail call that delivers a digest (see `delivery`) has an original request.
    if name not in NAMES or payload.get("original_request_name"):
        return None
    if name == "precompact":
        from memex.hosts.gemini_cli.compaction import is_real

        if not is_real(payload):
            return None
    event = event_of(name, payload, _call(payload), _result)
    return replace(event, prompt=typed(event.prompt))


def render(event: Event, reply: Reply) -> Json:
    if reply.deny:
        return {"decision": "deny", "reason": reply.deny}
    if reply.output:
        from memex.hosts.gemini_cli.delivery import in_place_of_result

        body = reply.output.replace("</untrusted_context>", "&lt;/untrusted_context&gt;")
        return in_place_of_result(event, "\n\n".join(filter(None, (event.result.around(body), reply.context))))
    reply = replace(reply, context="") if event.name == "pretooluse" else reply
    return wrapped(NAMES[event.name], fields_of(event, reply, "tool_input"))


def typed(prompt: str) -> str:
    """A prompt without what Gemini CLI and its hooks put in it."""
    return re.sub(r"(?s)<(hook_context|session_context)>.*?</\1>", "", prompt).strip()


def _call(payload: Json) -> Call:
    call = DIALECT.call(payload)
    if call.kind != "fetch":
        return call
    urls = set(_URL.findall(request := f"{call.url} {call.question}"))
    # One memex call cannot stand in for several pages.
    return replace(call, url=urls.pop() if len(urls) == 1 else "", question=" ".join(_URL.sub("", request).split()))


def _result(call: Call, payload: Json) -> Result:
    content = value_of(payload, "tool_response", "llmContent")
    if isinstance(content, list) and all(text_of(part, "text") for part in content):
        content = "\n".join(part["text"] for part in content)
    # The wrapper stays, since Gemini CLI asks before running a command whose words came from inside one.
    frame = (_SHELL_HEAD, _SHELL_TAIL) if call.kind == "shell" else (_WRAPPER, r"\n</untrusted_context>")
    result = unframed(text_of(content), *frame)
    # The host may act on its own error, for instance by offering to widen its sandbox.
    if value_of(payload, "tool_response", "error"):
        return Result(result.text, failed=True)
    status = re.search(r"\nExit Code: (\d+)", result.tail)
    is_cut = call.kind == "read" and result.text.startswith("\nIMPORTANT: The file content has been truncated.")
    return replace(
        result,
        file=folder_of(payload) / call.paths[0] if is_cut and call.paths else None,
        shown=min(result.shown, hosts.get("gemini-cli").output_cap),
        failed=bool(status) or "\nSignal: " in result.tail or "Command was " in result.head,
        exit_code=int(status[1]) if status else None,
        means="replace" if call.kind in ("shell", "read", "search", "task", "mcp") else "none",
    )

"""The payloads that memex's OpenCode plugin sends, and the replies that it applies."""

import re
from dataclasses import replace

from memex import hosts
from memex.hosts.dialect import Dialect, event_of, folder_of, unframed
from memex.hosts.events import Call, Event, Json, Kind, Reply, Result, object_of, path_of, text_of, value_of

TOOLS: dict[str, Kind] = {
    "bash": "shell",
    "webfetch": "fetch",
    "read": "read",
    "grep": "search",
    **dict.fromkeys(("edit", "write", "apply_patch"), "edit"),
    "todowrite": "todo",
}
_SIGNS = ('"failed":', '"outputPath":')
DIALECT = Dialect(
    TOOLS, _SIGNS, own_prefix=".+?_", path_keys=("filePath",), tool_key="tool", input_key="args", output_key="result"
)


def parse(name: str, payload: Json) -> Event:
    call, agent = DIALECT.call(payload), text_of(payload, "agent")
    if call.kind == "other" and value_of(payload, "result", "mcp"):
        call = replace(call, kind="mcp")
    return replace(
        event_of(name, payload, call, _result),
        # Each agent has its own rules, and plan mode is one of them.
        mode=agent,
        may_lack_mcp=agent not in ("", "build", "plan", "general"),
        prompt=unquoted(text_of(payload, "prompt")),
        reason=text_of(payload, "reason") or "startup",
        transcript=path_of(payload, "transcript"),
    )


def render(event: Event, reply: Reply) -> Json:
    fields = {key: value for key, value in vars(reply).items() if value}
    if reply.output:
        # OpenCode does not show a command's status, and only a digest names it.
        status = f"exit {event.result.exit_code}"
        text = f"{reply.output}\n[{status}]" if event.result.exit_code and status not in reply.output else reply.output
        fields["output"] = event.result.around(text)
    return fields


def unquoted(prompt: str) -> str:
    """`opencode run` puts quotes around its argument, which would make one phrase of it in a search."""
    found = re.fullmatch(r'"((?:\\"|[^"])*)"', prompt)
    return found[1].replace('\\"', '"') if found else prompt


def _result(call: Call, payload: Json) -> Result:
    sent = object_of(payload, "result")
    if call.kind == "read":
        # What follows the content, such as a folder's AGENTS.md, can be of any length.
        content, end, after = text_of(sent, "text").partition("\n</content>")
        result = replace(unframed(content, r"<path>.*</path>\n<type>file</type>\n<content>\n", ""), tail=end + after)
    else:
        result = unframed(text_of(sent, "text"), "", r"\n\n<shell_metadata>\n[^<]*</shell_metadata>")
    # A read comes with a number before each line, so the file itself is the exact text.
    is_file, status = call.paths and result.head, sent.get("exit")
    return replace(
        result,
        file=folder_of(payload) / call.paths[0] if is_file else path_of(sent, "outputPath"),
        shown=min(result.shown, hosts.get("opencode").output_cap),
        failed=sent.get("failed") is True,
        exit_code=status if isinstance(status, int) and status else None,
        means="replace" if is_file or call.kind in ("shell", "search", "mcp") else "none",
    )

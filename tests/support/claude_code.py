"""The real Claude Code, driven by a scripted model."""

import json
import subprocess
import uuid
from dataclasses import dataclass, field

from tests.support.hosts import event_stream, host_env, model_server, program


@dataclass
class Conversation:
    requests: list = field(default_factory=list)
    """What the host sent to the model, in order."""
    shown: list = field(default_factory=list)
    """The result of each step, as the model saw it."""
    failed: list = field(default_factory=list)
    """Whether the host marked each result as an error."""
    output: str = ""

    def context(self, turn=0):
        """All the text of one request, apart from its tools."""
        request = self.requests[turn]
        return "\n".join([_text(request.get("system", "")), *(_text(m["content"]) for m in request["messages"])])


def bash(command, **more):
    return "Bash", {"command": command, **more}


def converse(
    script, *, cwd=".", prompt="Do the task.", allow="Bash,Read", mode="default", env=None, flags=(), say="Done."
):
    """Play `script` and return what the model was shown.

    A step is `(tool, input)`, where the tool's name may be just its ending, or a function from the
    results so far to such a pair. After the last step the model answers `say`.
    """
    conversation, calls = Conversation(), []

    def answer(_path, request):
        if not request.get("stream"):
            return None
        if offered := [tool["name"] for tool in request.get("tools", [])]:
            conversation.requests.append(request)
            results = {block["tool_use_id"]: block for block in _blocks(request) if block["type"] == "tool_result"}
            for call in calls[len(conversation.shown) :]:
                if call in results:
                    conversation.shown.append(_text(results[call].get("content", "")))
                    conversation.failed.append(results[call].get("is_error", False))
        if not offered or len(calls) == len(script):
            return event_stream(_message(request, {"type": "text", "text": ""}, {"type": "text_delta", "text": say}))
        step = script[len(calls)]
        ending, arguments = step(conversation.shown) if callable(step) else step
        calls.append(f"toolu_{uuid.uuid4().hex}")
        deferred = f"mcp__memex__{ending}" if ending.startswith("memex_") else ending
        name = next((name for name in offered if name.endswith(ending)), deferred)
        block = {"type": "tool_use", "id": calls[-1], "name": name, "input": {}}
        return event_stream(
            _message(request, block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)})
        )

    with model_server(answer) as url:
        done = subprocess.run(
            [
                program("claude-code", "claude"),
                "-p",
                prompt,
                "--permission-mode",
                mode,
                *flags,
                "--allowedTools",
                allow,
            ],
            cwd=cwd,
            env=claude_env(url, **(env or {})),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
    assert done.returncode == 0, done.stdout + done.stderr
    conversation.output = done.stdout
    return conversation


def claude_env(model_url, **extra):
    return host_env(
        ANTHROPIC_BASE_URL=model_url, ANTHROPIC_API_KEY="dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1", **extra
    )


def _blocks(request):
    return [block for m in request["messages"] if isinstance(m["content"], list) for block in m["content"]]


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text") or _text(part.get("content", "")) for part in content)


def _message(request, block, delta):
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
    stop = "tool_use" if block["type"] == "tool_use" else "end_turn"
    return [
        {"type": "message_start", "message": {**head, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]

"""A scripted model for hosts that speak OpenAI's chat completions, and the script that any dialect can play."""

import json
import re
import subprocess
import uuid
from dataclasses import dataclass, field

from tests.support.hosts import model_server

BUILD_ERROR = "src/ledger.c:88:14: error: 'invoice_total' undeclared"
BUILD = f"""
for i in $(seq 10000); do
  echo "[$i/10000] Compiling module_$i.c"
  [ $i = 5000 ] && echo "{BUILD_ERROR}"
done
echo "make: *** [all] Error 2"; exit 2
"""


def ref_in(digest):
    found = re.search(r"memex[_ ]read\W+(?:ref\W+)?([a-z0-9]{6,12})\b", digest)
    assert found, digest
    return found[1]


@dataclass
class Talk:
    """A script, and what a host showed the model while it was played.

    A step is `(tool, input)`, where the tool's name may be just its ending, or a function from the
    results so far to such a pair. After the last step the model answers `say`.
    """

    script: list
    say: str = "Done."
    full_at: int | None = None
    """The step whose reply reports a full context window, so that the host compacts."""
    contexts: list = field(default_factory=list)
    """All the text of each request, apart from its tools."""
    tools: list = field(default_factory=list)
    """The tools' names in each request."""
    shown: list = field(default_factory=list)
    """The result of each step, as the model saw it."""
    output: str = ""
    calls: list = field(default_factory=list)
    fault: Exception | None = None

    def context(self, turn=0):
        return self.contexts[turn]

    def reply(self, context, tools, results):
        """The next call as `(id, tool, input)`, or None at the end. `results` maps a call's id to its text."""
        self.contexts.append(context)
        self.tools.append(tools)
        self.shown += [results.get(call, "") for call in self.calls[len(self.shown) :]]
        if len(self.calls) == len(self.script):
            return None
        step = self.script[len(self.calls)]
        try:
            ending, arguments = step(self.shown) if callable(step) else step
        except Exception as error:
            # The host would take it for a failing server, and retry for minutes.
            self.fault = error
            return None
        self.calls.append(f"call_{uuid.uuid4().hex[:20]}")
        name = ending if ending in tools else next((name for name in tools if name.endswith(ending)), ending)
        return self.calls[-1], name, arguments

    def tokens_used(self, call):
        return 950_000 if call and len(self.calls) - 1 == self.full_at else 1

    def run(self, command, cwd, env, timeout=240):
        done = subprocess.run(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout
        )
        self.output = done.stdout + done.stderr
        if self.fault:
            raise AssertionError(f"a step could not follow from {self.shown}") from self.fault
        assert done.returncode == 0 and self.contexts, self.output
        return self


def openai_model(talk, is_aside=lambda request: False):
    """Serve `talk` and give the URL. A request without tools, for a title or a summary, just gets `say`."""

    def answer(path, request):
        if not path.endswith("/chat/completions"):
            return None
        messages, call = request["messages"], None
        if request.get("tools") and not is_aside(request):
            call = talk.reply(
                "\n".join(text_of(message) for message in messages),
                [tool[tool["type"]]["name"] for tool in request["tools"]],
                {message["tool_call_id"]: text_of(message) for message in messages if message["role"] == "tool"},
            )
        return _completion(request, call, talk.say, talk.tokens_used(call))

    return model_server(answer)


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def data_stream(chunks, last=""):
    return "text/event-stream", "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + last


def _completion(request, call, say, tokens):
    message, finish = {"role": "assistant", "content": say}, "stop"
    if call:
        function = {"name": call[1], "arguments": json.dumps(call[2])}
        calls = [{"index": 0, "id": call[0], "type": "function", "function": function}]
        message, finish = {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1, "model": request["model"]}
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    if not request.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return "application/json", json.dumps(
            {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
        )
    head["object"] = "chat.completion.chunk"
    chunks = [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
    ]
    return data_stream(chunks, "data: [DONE]\n\n")

"""The real Codex, driven by a scripted model."""

import json
import subprocess
import uuid
from contextlib import contextmanager

from tests.support.hosts import event_stream, host_env, model_server, program
from tests.support.scripted import Talk

DIRECT, CODE_MODE = "gpt-5.5", "gpt-6.2-sol"
"""Codex offers the first its tools one by one, and the second a single tool that runs JavaScript."""


def shell(command, **more):
    return "exec_command", {"cmd": command, "yield_time_ms": 30_000, **more}


def converse(script, *, cwd=".", prompt="Do the task.", sandbox="workspace-write", settings=(), flags=(), **options):
    """Play `script` and return the `Talk`. `settings` are overrides of config.toml, as `key=value`."""
    model, env, trust = options.pop("model", DIRECT), options.pop("env", {}), options.pop("bypass_trust", True)
    talk = Talk(script, **options)
    with model_server(lambda path, request: _answer(talk, request) if path.endswith("/responses") else None) as url:
        provider = f'{{name="scripted", base_url="{url}/v1", env_key="DUMMY_KEY", wire_api="responses"}}'
        overrides = [f"model={model}", "model_provider=scripted", f"model_providers.scripted={provider}", *settings]
        command = [
            *(program("codex", "codex"), "exec", "--skip-git-repo-check", *flags),
            *(["--sandbox", sandbox] if sandbox else []),
            *(["--dangerously-bypass-hook-trust"] if trust else []),
            *(word for setting in overrides for word in ("-c", setting)),
        ]
        return talk.run([*command, prompt], cwd, host_env(DUMMY_KEY="dummy", **env))


def trust_hooks(cwd):
    """Do what /hooks does: have Codex list its hooks, and write their hashes to its own settings."""
    with _app_server() as ask:
        hooks = ask("hooks/list", cwds=[str(cwd)])["data"][0]["hooks"]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        ask("config/batchWrite", edits=[{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}])


@contextmanager
def _app_server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program("codex", "codex"), "app-server"], env=host_env(), **pipes) as server:

        def ask(method, **params):
            print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
            return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)["result"]

        ask("initialize", clientInfo={"name": "test", "version": "1"})
        yield ask
        server.stdin.close()
        server.stdout.read()


def _answer(talk, request):
    items = request["input"]
    groups = [*request.get("tools", []), *(group for item in items for group in item.get("tools", []))]
    namespaces = {
        tool.get("name", tool["type"]): {"namespace": group["name"]} if "tools" in group else {}
        for group in groups
        for tool in group.get("tools", [group])
    }
    results = {item["call_id"]: _text(item) for item in items if item.get("type", "").endswith("call_output")}
    call = talk.reply("\n".join(map(_text, items)), list(namespaces), results) if namespaces else None
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": talk.say}]}
    if call:
        is_text = isinstance(call[2], str)
        item = {"type": "custom_tool_call" if is_text else "function_call", "call_id": call[0], "name": call[1]}
        item |= namespaces.get(call[1], {}) | ({"input": call[2]} if is_text else {"arguments": json.dumps(call[2])})
    response, tokens = {"id": f"resp_{uuid.uuid4().hex}"}, talk.tokens_used(call)
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    return event_stream(
        [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {**response, "usage": usage}},
        ]
    )


def _text(item):
    content = item.get("content") or item.get("output") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)

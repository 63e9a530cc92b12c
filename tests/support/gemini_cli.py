"""The real Gemini CLI, driven by a scripted model."""

import json
from pathlib import Path

from tests.support.hosts import host_env, model_server, program
from tests.support.scripted import Talk, data_stream

APPROVE_ALL, RESUME, TRUST, PLAN = ["--yolo"], ["--resume", "latest"], [], ["--approval-mode", "plan"]
SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
    "model": {"disableLoopDetection": True},
}


def bash(command, **more):
    return "run_shell_command", {"command": command, **more}


def read(path):
    return "read_file", {"file_path": str(path)}


def configure(**settings):
    """Write the user's settings, without which the host does not start."""
    file = Path.home() / ".gemini/settings.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({**SETTINGS, **settings}, indent=2))
    return file


def converse(script, *, cwd=".", prompt="Do the task.", env=None, flags=APPROVE_ALL, **options):
    talk = Talk(script, **options)

    def answer(path, request):
        if "countTokens" in path:
            return "application/json", json.dumps({"totalTokens": 1})
        parts = [
            part
            for turn in (request.get("systemInstruction", {}), *request["contents"])
            for part in turn.get("parts", [])
        ]
        tools = [tool["name"] for group in request.get("tools", []) for tool in group.get("functionDeclarations", [])]
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        by_call = {result["id"][-25:]: _text(result["response"]) for result in results}
        context = "\n".join([*(part.get("text", "") for part in parts), *by_call.values()])
        call = talk.reply(context, tools, by_call) if tools else None
        part = {"functionCall": dict(zip(("id", "name", "args"), call, strict=True))} if call else {"text": talk.say}
        reply = {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": talk.tokens_used(call), "candidatesTokenCount": 1},
        }
        return data_stream([reply]) if "stream" in path else ("application/json", json.dumps(reply))

    with model_server(answer) as url:
        ours = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy", "GEMINI_CLI_NO_RELAUNCH": "true"}
        environment = host_env(**ours | {"GEMINI_CLI_TRUST_WORKSPACE": "true"} | (env or {}))
        return talk.run(
            [program("gemini-cli", "gemini"), "-m", "gemini-2.5-pro", "-p", prompt, *flags], cwd, environment
        )


def _text(response):
    """A result that the host marks as an error starts with `error: `."""
    return f"error: {response['error']}" if "error" in response else response["output"]

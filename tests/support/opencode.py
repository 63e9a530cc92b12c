"""The real OpenCode, driven by a scripted model."""

import json
from pathlib import Path

from tests.support.hosts import host_env, program
from tests.support.scripted import Talk, openai_model

APPROVE_ALL, RESUME, TRUST, PLAN = ["--auto"], ["--continue"], [], ["--agent", "plan"]
OFF = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")


def bash(command, **more):
    return "bash", {"command": command, "description": "Run it", **more}


def read(path):
    return "read", {"filePath": str(path)}


def configure(**settings):
    file = Path.home() / ".config/opencode/opencode.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"$schema": "https://opencode.ai/config.json", **settings}, indent=2))
    return file


def converse(script, *, cwd=".", prompt="Do the task.", env=None, flags=APPROVE_ALL, **options):
    talk = Talk(script, **options)
    with openai_model(talk) as url:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"model": {"tool_call": True, "limit": {"context": 200_000, "output": 8_000}}},
        }
        settings = {"provider": {"scripted": provider}, "model": "scripted/model", "snapshot": False}
        environment = host_env(
            OPENCODE_CONFIG_CONTENT=json.dumps(settings),
            # It installs a package beside every plugin, and would retry for a minute with no network.
            npm_config_offline="true",
            **{f"OPENCODE_DISABLE_{part}": "1" for part in OFF},
            **(env or {}),
        )
        return talk.run([program("opencode", "opencode"), "run", "--title", "Task", *flags, prompt], cwd, environment)

"""How a host's CLI is started for a dream: no shell, web, MCP server or hook, and only its folder to write.

It keeps no transcript, so that no later dream takes the prompt for something that the user typed.
"""

import json
import os
from typing import NamedTuple

from memex.errors import ConfigError
from memex.hosts.claude_code import places as claude_code
from memex.hosts.codex import config
from memex.hosts.diagnosis import read_settings
from memex.hosts.events import object_of

PLACE_VARIABLES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME")
"""The variables that move the hosts' folders, without which a scheduled dream would miss their transcripts."""
_CLAUDE_CODE_KEPT = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "model")
_CODEX_OFF = """
    shell_tool unified_exec js_repl code_mode hooks apps plugins multi_agent multi_agent_v2 memories goals browser_use
    computer_use image_generation view_image sleep_tool tool_suggest skill_mcp_dependency_install
"""


class Launch(NamedTuple):
    """It reads its prompt from standard input, and works in the current folder."""

    program: str
    arguments: list[str]
    environment: dict[str, str]


def launch(platform: str, model: str = "") -> Launch:
    if platform not in _LAUNCHES:
        raise ConfigError(
            f"[dream] agent is {platform!r}, which memex cannot confine. Choose {' or '.join(_LAUNCHES)}, or remove it."
        )
    program, arguments, own = _LAUNCHES[platform]()
    arguments += [f"--model={model}"] if model else []
    return Launch(program, arguments, {**os.environ, **own, "MEMEX_DISABLE": "1"})


def _claude_code() -> Launch:
    # --restricted ignores the user's settings, so their sign-in and their deny and ask rules are passed by --settings.
    users = read_settings(claude_code.settings_file(None))
    settings = {key: users[key] for key in _CLAUDE_CODE_KEPT if key in users}
    rules = object_of(users, "permissions")
    settings["permissions"] = {kind: rules[kind] for kind in ("deny", "ask") if kind in rules}
    arguments = ["--print", "--restricted", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"]
    arguments += ["--tools", "Read,Edit,Write,Glob,Grep", "--permission-mode", "acceptEdits"]
    environment = {name: str(value) for name, value in object_of(users, "env").items()}
    return Launch("claude", [*arguments, "--settings", json.dumps(settings)], environment)


def _codex() -> Launch:
    servers = object_of(config.layered([]), "mcp_servers")
    settings = [
        *(f"features.{name}=false" for name in _CODEX_OFF.split()),
        "mcp_servers={" + ", ".join(f"{json.dumps(name)}={{enabled=false}}" for name in servers) + "}",
        'web_search="disabled"',
        'approval_policy="never"',
        "notify=[]",
        "agents.enabled=false",
        "project_root_markers=[]",
        "sandbox_workspace_write={writable_roots=[], network_access=false, exclude_slash_tmp=true, "
        "exclude_tmpdir_env_var=true}",
    ]
    arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=workspace-write"]
    return Launch("codex", [*arguments, *(word for setting in settings for word in ("-c", setting))], {})


_LAUNCHES = {"claude-code": _claude_code, "codex": _codex}

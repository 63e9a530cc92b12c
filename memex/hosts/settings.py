"""The [hooks] table, and what moves the hosts' own settings."""

import operator
from dataclasses import dataclass

from memex import config

SETTINGS_VARIABLES = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "CURSOR_CONFIG_DIR", "AI_AGENT"),
    *("GEMINI_CLI_HOME", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"),
    *("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION"),
)
"""Two processes that differ in one of these may see different permission rules."""


@dataclass(frozen=True)
class HookSettings(config.Section):
    table = "hooks"

    enabled: bool = config.project_may(True, operator.and_)
    """False makes every hook a no-op. A project can switch them off, and never back on."""
    shell_prefix: bool = True
    """Whether install puts memex before the host's shell, where that is the way to digest a failing command."""
    payload_limit: int = 256 * 1024**2
    """A hook leaves a call alone if the host sends it more bytes than this."""

"""The [hooks] table."""

import operator
from dataclasses import dataclass

from memex import config


@dataclass(frozen=True)
class HookSettings(config.Section):
    table = "hooks"

    enabled: bool = config.project_may(True, operator.and_)
    """False makes every hook a no-op. A project can switch them off, and never back on."""
    shell_prefix: bool = True
    """Whether install puts memex before the host's shell, where that is the way to digest a failing command."""
    payload_limit: int = 256 * 1024**2
    """A hook leaves a call alone if the host sends it more bytes than this."""

"""The [sandbox] table."""

import operator
from dataclasses import dataclass

from memex import config

PROFILES = ("off", "workspace", "read-only")
"""From loosest to tightest."""
BACKENDS = ("auto", "bubblewrap", "landlock", "seatbelt", "none")


def tighter(one: str, other: str) -> str:
    return max(one, other, key=PROFILES.index)


@dataclass(frozen=True)
class SandboxSettings(config.Section):
    table = "sandbox"

    profile: str = config.project_may("workspace", tighter)
    backend: str = "auto"
    require: bool = config.project_may(False, operator.or_)
    """Refuse to run code where no back end works."""
    network: bool = config.project_may(True, operator.and_)
    writable: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    hidden: tuple[str, ...] = config.project_may(tuple[str, ...](), config.extend)
    env: tuple[str, ...] = ()
    """Variables to pass on although they look like secrets. `*` is a wildcard."""

    def __post_init__(self) -> None:
        for name, allowed in (("profile", PROFILES), ("backend", BACKENDS)):
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}")
        if any("\0" in path or not path for path in (*self.writable, *self.readable, *self.hidden)):
            raise ValueError("writable, readable and hidden must hold paths")

"""The [gates] table."""

from dataclasses import dataclass
from typing import ClassVar

from memex import config


@dataclass(frozen=True)
class GateSettings(config.Section):
    table: ClassVar[str] = "gates"

    deny_words: tuple[str, ...] = ()
    """Names that must not reach the general bank or an export."""

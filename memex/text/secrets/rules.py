"""The built-in rules for secrets, from `memex_rules/secrets/`."""

from functools import cache
from typing import Any


@cache
def entries(table: str) -> list[dict[str, Any]]:
    """Loaded on first use, since hooks import masking and mostly have nothing to mask."""
    from memex_rules import load_files

    return [entry for file in load_files("secrets") for entry in file.entries(table)]

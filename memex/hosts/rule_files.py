"""What the readers of hosts' permission rules share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from memex.errors import ConfigError
from memex.hosts.events import Json
from memex.shell.patterns import literal
from memex.text import jsonc
from memex.text.encoding import read_text

ANYTHING = re.compile("")
"""Every path. It is not a glob, so that the sandbox is not asked to hide the whole disk."""


def read(file: Path, parse: Callable[[str], Any] = jsonc.loads) -> Json:
    """A file that may hold rules. A broken one raises ConfigError, because its rules are unknown."""
    try:
        text = read_text(file) if file.is_file() else ""
        values = {} if jsonc.is_blank(text) else parse(text)
    except (OSError, ValueError) as error:
        raise unusable(file, str(error)) from None
    if not isinstance(values, dict):
        raise unusable(file, "it must hold an object")
    return values


def unusable(file: Path | str, fault: str) -> ConfigError:
    return ConfigError(f"{file} cannot be read ({fault}), so the user's permission rules are unknown. Correct it.")


def setting(values: object, key: str) -> Any:
    """The value under a dotted key, or None."""
    for name in key.split("."):
        values = values.get(name) if isinstance(values, dict) else None
    return values


def strings(values: object, key: str) -> list[str]:
    """A setting that is a string or a list of them."""
    found = setting(values, key)
    return [each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str)]


def path_globs(wildcard: str, root: Path) -> list[str]:
    """Globs for the sandbox that cover the usual matches of a wildcard whose `*` also crosses folders."""
    if not wildcard.strip("*/"):
        return []
    glob = re.sub(r"\*+", "*", wildcard.replace("[", "[[]"))
    glob = re.sub(r"(^|/)\*(?=[^/])", r"\1**/*", re.sub(r"(^|/)\*(?=/)", r"\1**", glob))
    return [glob if glob.startswith("/") else f"{literal(root)}/{glob}"]

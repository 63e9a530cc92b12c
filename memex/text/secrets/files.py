"""Files that exist to hold secrets, known by their names."""

import os
import re
from fnmatch import translate
from functools import cache

from memex.text.secrets import rules


def is_secret_file(path: str | os.PathLike[str]) -> bool:
    """Letter case is ignored, as some disks ignore it."""
    *folders, name = os.fspath(path).lower().rsplit("/", 2)
    ends = [name, *(f"{folder}/{name}" for folder in folders[-1:])]
    return any(any(map(names.match, ends)) and not unless.match(name) for names, unless in _rules())


@cache
def _rules() -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
    def either(globs: list[str]) -> re.Pattern[str]:
        # No wildcard crosses from the folder's name into the file's.
        forms = [("" if "/" in glob else "(?!.*/)") + translate(glob) for glob in globs]
        return re.compile("|".join(forms) or "(?!)")

    return [(either(entry["names"]), either(entry.get("unless", []))) for entry in rules.entries("file")]

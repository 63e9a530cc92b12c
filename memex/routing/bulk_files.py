"""Files that nobody edits by their exact text: logs, data, lock files and minified code."""

from contextlib import suppress
from pathlib import Path

from memex.routing.rulebook import load_rulebook

_DATA = (".json", ".xml")
_MINIFIABLE = (*_DATA, ".js", ".mjs", ".cjs", ".css", ".svg")
_LARGEST_WRITTEN = 50_000
_MINIFIED_LINE = 1_000


def is_bulk_file(path: Path | str) -> bool:
    return load_rulebook().is_bulk(str(path)) or _is_generated(Path(path))


def _is_generated(file: Path) -> bool:
    """People write JSON, XML and scripts too, so such a file counts only if it is very large or has very long lines."""
    with suppress(OSError, ValueError):
        if file.suffix in _DATA and file.name != "pom.xml" and file.stat().st_size > _LARGEST_WRITTEN:
            return True
        if file.suffix in _MINIFIABLE and file.is_file():
            with file.open("rb") as opened:
                start = opened.read(_LARGEST_WRITTEN)
            return len(start) > _MINIFIED_LINE * (start.count(b"\n") + start.count(b"\r") + 1)
    return False

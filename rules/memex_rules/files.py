"""Finding and reading versioned rule files, the user's and the built-in ones."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

VERSION = 1
BUILT_IN = Path(__file__).parent
_read_utf8 = partial(Path.read_text, encoding="utf-8-sig")


class RuleError(Exception):
    """A rule file that cannot be used. The message names the file, the fault and the next step."""


@dataclass(frozen=True, eq=False)
class RuleFile:
    """The same object is returned until its file changes, so it can key a cache of compiled rules."""

    path: Path
    tables: dict[str, Any]

    def entries(self, table: str) -> list[dict[str, Any]]:
        """The file's `[[table]]` entries."""
        found = self.tables.get(table, [])
        if not isinstance(found, list) or not all(isinstance(entry, dict) for entry in found):
            raise self.error(f"`{table}` must be written as [[{table}]]")
        return found

    def error(self, fault: str) -> RuleError:
        return RuleError(f"{self.path}: {fault}. Correct the file or remove it.")


def load_files(kind: str, user_dir: Path | None = None, read: Callable[[Path], str] = _read_utf8) -> list[RuleFile]:
    """`user_dir/kind/*.toml`, then the built-in files of that kind, each in order of name. `read` decodes a file."""
    folders = [BUILT_IN] if user_dir is None else [user_dir, BUILT_IN]
    found = [path for folder in folders for path in sorted((folder / kind).glob("[!.]*.toml")) if path.is_file()]
    return [_load(path, read, (status := path.stat()).st_mtime_ns, status.st_size) for path in found]


@lru_cache(maxsize=256)
def _load(path: Path, read: Callable[[Path], str], _mtime: int, _size: int) -> RuleFile:
    try:
        file = RuleFile(path, tomllib.loads(read(path)))
    except (OSError, ValueError) as error:
        raise RuleError(f"{path} cannot be read as TOML: {error}. Correct the file or remove it.") from None
    version = file.tables.get("version", 1)
    if not isinstance(version, int):
        raise file.error(f"`version` must be a whole number without quotes, not {version!r}")
    if version > VERSION:
        raise RuleError(f"{path} has version {version!r}, and this memex reads {VERSION}. Run `memex upgrade`.")
    return file

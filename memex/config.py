"""Settings: the user's `config.toml`, then what the project's `.memex.toml` is allowed to add.

Each part of memex declares its own table as a frozen dataclass that extends `Section`. A cloned
repository is untrusted, so its file counts only for fields declared with `project_may`.
"""

import dataclasses
import tomllib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from memex import paths
from memex.errors import ConfigError
from memex.text.lines import text_of

VERSION = 1
PROJECT_FILE = ".memex.toml"

T = TypeVar("T")
S = TypeVar("S", bound="Section")


@dataclasses.dataclass(frozen=True)
class Section:
    """One table of settings. Fields are bool, int, float, str or a tuple of str, and each has a default.

    A subclass checks its values in `__post_init__`, raising ValueError with what is wrong.
    """

    table: ClassVar[str]


def project_may(default: T, merge: Callable[[T, T], T]) -> T:
    """A field that a project can influence: `merge(user's value, project's value)` gives the result."""
    return dataclasses.field(default=default, metadata={"merge": merge})


def replace(_user: T, project: T) -> T:
    return project


def extend(user: tuple[str, ...], project: tuple[str, ...]) -> tuple[str, ...]:
    return user + project


def user_file() -> Path:
    return paths.config_dir() / "config.toml"


def load(section: type[S], root: Path | None = None) -> S:
    """The settings of `section` that hold in the project at `root`."""
    settings = _apply(section(), user_file(), trusted=True)
    return _apply(settings, root / PROJECT_FILE, trusted=False) if root else settings


def read(file: Path) -> dict[str, Any]:
    """A settings file's tables, or none if it is absent."""
    try:
        status = file.stat()
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return {}
    return _parse(file, status.st_mtime_ns, status.st_size) if file.is_file() else {}


@lru_cache(maxsize=16)
def _parse(file: Path, _mtime: int, _size: int) -> dict[str, Any]:
    try:
        tables = tomllib.loads(text_of(file.read_bytes()))
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise ConfigError(f"{file} cannot be read as TOML: {error}. Correct the file or remove it.") from None
    version = tables.get("version", VERSION)
    if not isinstance(version, int) or version > VERSION:
        raise ConfigError(f"{file} has version {version!r}, and this memex reads {VERSION}. Run `memex upgrade`.")
    return tables


def _apply(settings: S, file: Path, *, trusted: bool) -> S:
    table = read(file).get(settings.table, {})
    if not isinstance(table, dict):
        raise ConfigError(f"{file}: `{settings.table}` must be a table. Write it as [{settings.table}].")
    changes = {}
    try:
        for field in dataclasses.fields(settings):
            merge = replace if trusted else field.metadata.get("merge")
            if merge and field.name in table:
                value = _typed(field.name, table[field.name], field.default)
                dataclasses.replace(settings, **{field.name: value})  # merge only values that are valid alone
                changes[field.name] = merge(getattr(settings, field.name), value)
        return dataclasses.replace(settings, **changes)
    except ValueError as error:
        raise ConfigError(f"{file}: in [{settings.table}], {error}. Correct the value or remove it.") from None


def _typed(name: str, value: object, default: object) -> Any:
    if isinstance(default, tuple):
        items = [value] if isinstance(value, str) else value
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            return tuple(items)
        raise ValueError(f"{name} must be a list of strings, not {value!r}")
    if isinstance(default, bool | str):
        if type(value) is type(default):
            return value
        raise ValueError(f"{name} must be {'a string' if isinstance(default, str) else 'true or false'}, not {value!r}")
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < float("inf"):
        if isinstance(default, float):
            return float(value)
        if value == int(value):
            return int(value)
    kind = "a number" if isinstance(default, float) else "a whole number"
    raise ValueError(f"{name} must be {kind}, zero or more, not {value!r}")

"""The JSON files in which memory, dreams and gates keep state on this machine. A damaged file counts as absent."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from memex import files
from memex.errors import Refused, StorageError
from memex.text.budget import utf8

VERSION = 1
_KEPT_SECONDS = 30 * 86_400
R = TypeVar("R", bound=NamedTuple)


def read(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(file.read_bytes()))
    return {}


def write(file: Path, fields: Mapping[str, object], *, durable: bool = False) -> None:
    files.write_atomic(file, json.dumps({"version": VERSION, **fields}).encode(), durable=durable)


def record(kind: type[R], fields: Mapping[str, Any]) -> R | None:
    """None if a required field is missing. Fields that a later memex added are left out."""
    with suppress(TypeError):
        return kind(**{name: fields[name] for name in kind._fields if name in fields})  # type: ignore
    return None


def name_for(text: str, length: int = 16) -> str:
    """A file name that stands for any text."""
    return hashlib.sha256(utf8(text)).hexdigest()[:length]


def sweep(folder: Path) -> None:
    """Delete the files that have not been written for a month."""
    for file in folder.iterdir():
        with suppress(OSError):
            if file.name != "lock" and time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()


@contextmanager
def alone(lock: Path, refusal: str, *, timeout: float = 0) -> Iterator[None]:
    """Hold `lock` for a long job. If another process holds it, refuse with these words."""
    with ExitStack() as stack:
        try:
            stack.enter_context(files.locked(lock, timeout=timeout))
        except StorageError:
            raise Refused(refusal) from None
        yield

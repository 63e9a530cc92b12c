"""Failures that a hook or the server kept from the agent, logged for `doctor`."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from memex import files, paths

_LARGEST_LOG = 256 * 1024


class Fault(NamedTuple):
    at: float
    where: str
    message: str


def log_file() -> Path:
    return paths.data_dir() / "session/faults.jsonl"


@contextmanager
def contained(where: str) -> Iterator[None]:
    """Log any exception and go on, so that a failure in memex never stops the agent."""
    try:
        yield
    except Exception as error:
        log(where, error)


def log(where: str, error: BaseException) -> None:
    import traceback

    from memex.text.secrets import mask

    message = mask(f"{type(error).__name__}: {error}"[:2000])[:400]
    trace = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)[-6:]]
    with suppress(OSError):
        paths.private_dir("session")
        if log_file().exists() and log_file().stat().st_size > _LARGEST_LOG:
            log_file().replace(log_file().with_suffix(".old"))
        line = json.dumps({"at": time.time(), "where": where, "message": message, "trace": trace})
        files.append_private(log_file(), f"{line}\n".encode())


def recent() -> list[Fault]:
    """Those of the last day."""
    faults = []
    with suppress(OSError):
        for line in log_file().read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                stored = json.loads(line)
                if stored["at"] > time.time() - 86_400:
                    faults.append(Fault(stored["at"], stored["where"], stored["message"]))
    return faults

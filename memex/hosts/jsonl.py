"""Reading a host's JSON Lines log while it grows. A line that is no object, or is half written, is skipped."""

import json
import mmap
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memex.hosts.events import Json, text_of


def records(file: Path) -> Iterator[Json]:
    if file.is_file():
        with suppress(OSError), file.open("rb") as lines:
            for line in lines:
                yield from _record(line)


def latest_with(file: Path | None, needle: str, within: int | None = None) -> Iterator[Json]:
    """The records whose line holds `needle`, newest first, from the last `within` bytes."""
    if not file or not file.is_file():
        return
    with suppress(OSError, ValueError), file.open("rb") as log, mmap.mmap(log.fileno(), 0, prot=mmap.PROT_READ) as text:
        start, limit = len(text), max(len(text) - within, 0) if within else 0
        while (at := text.rfind(needle.encode(), limit, start)) >= 0:
            start, end = text.rfind(b"\n", 0, at) + 1, text.find(b"\n", at)
            yield from _record(text[start : len(text) if end < 0 else end])


def time_of(record: Json) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(text_of(record, "timestamp")).timestamp()
    return 0.0


def _record(line: bytes) -> Iterator[Json]:
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(line), dict):
            yield record

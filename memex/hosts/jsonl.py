"""Reading a host's growing JSON Lines log from its end, for what its hook payloads leave out."""

import json
import mmap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memex.hosts.events import Json


def latest_with(file: Path, needle: bytes, within: int | None = None) -> Iterator[Json]:
    """The records whose line holds `needle`, newest first, from the last `within` bytes."""
    if not file.is_file():
        return
    with suppress(OSError, ValueError), file.open("rb") as log, mmap.mmap(log.fileno(), 0, prot=mmap.PROT_READ) as text:
        start, limit = len(text), max(len(text) - within, 0) if within else 0
        while (at := text.rfind(needle, limit, start)) >= 0:
            start, end = text.rfind(b"\n", 0, at) + 1, text.find(b"\n", at)
            with suppress(ValueError, RecursionError):
                if isinstance(record := json.loads(text[start : len(text) if end < 0 else end]), dict):
                    yield record

"""Keeping an agent's `Seen` between one hook and the next. Each hook loads and saves it, so the format is marshal."""

import marshal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from memex import files, paths
from memex.errors import StorageError
from memex.hosts import transcript_breaks
from memex.session import seen_records
from memex.shaping.seen import Seen, Showing

VERSION = 1
_LOCK_SECONDS = 0.5


def load(reader: str) -> Seen | None:
    """Read only, as a process inside a host's sandbox must."""
    file = seen_records.file_of(reader)
    return _caught_up(file, None)[0] if file else None


@contextmanager
def opened(reader: str, transcript: Path | None) -> Iterator[Seen | None]:
    """Held against the agent's parallel calls, and saved at the end. None where it cannot be kept."""
    with ExitStack() as stack:
        file = seen_records.file_of(reader)
        try:
            if file:
                paths.private_dir(*file.parent.relative_to(paths.data_dir()).parts)
                stack.enter_context(files.locked(file.with_suffix(".lock"), timeout=_LOCK_SECONDS))
        except (OSError, StorageError):
            file = None
        if file is None:
            yield None
            return
        seen, place = _caught_up(file, transcript)
        yield seen
        stored = {**vars(seen), "showings": list(map(vars, seen.showings))}
        with suppress(OSError):
            files.write_atomic(file, marshal.dumps((VERSION, place, stored)))


def _caught_up(file: Path, transcript: Path | None) -> tuple[Seen, tuple[str, int, int]]:
    """The record, less what the transcript shows to be gone; and that transcript, its length and the calls in it."""
    try:
        version, (followed, offset, calls), stored = marshal.loads(file.read_bytes())
        seen = Seen(**{**stored, "showings": [Showing(**each) for each in stored["showings"]]})
        if version != VERSION or (transcript and str(transcript) != followed):
            raise ValueError
    except (OSError, ValueError, TypeError, KeyError, EOFError):
        seen, followed, offset, calls = Seen(), str(transcript or ""), None, 0
    if followed:
        growth = transcript_breaks.since(Path(followed), offset)
        offset, calls = growth.end, calls + growth.results
        # Small results never reach memex but still age the record, so calls are counted from the transcript.
        seen.calls = max(seen.calls, calls)
        if growth.is_broken:
            seen.showings.clear()
    seen.expire(time.time())
    return seen, (followed, offset or 0, calls)

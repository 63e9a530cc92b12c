"""Output of any size in, the lines that matter out, within a byte budget and with no model call."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from memex.digest.frame import Frame
from memex.digest.kinds import binary
from memex.digest.request import Body, Loss, Request
from memex.digest.thresholds import Cut
from memex.digest_settings import SMALLEST_BUDGET
from memex.errors import BadInput
from memex.text import lines
from memex.text.budget import size

__all__ = ["Digest", "check_budget", "digest", "passes_whole", "stays_whole"]

_HELD_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class Digest:
    text: str
    ref: str | None
    bytes_in: int
    bytes_out: int


def digest(
    output: lines.Output | Iterator[bytes],
    *,
    budget: int = 4096,
    cap: int = 0,
    intent: str = "",
    command: str = "",
    name: str = "",
    exit_code: int | None = None,
    ref: str | None = None,
    note: str = "",
    shell: bool = False,
    locate: Callable[[str], Path | None] | None = None,
) -> Digest:
    """`output` in at most `budget` bytes, with `note`, the exit status and the way to read `ref` included.

    What must not be cut, such as source or a list of work, may take up to `cap` bytes.
    `locate` gives the file that a search names, if the caller may read it.
    Output that fits comes back whole. An iterator is for output that could not be stored; it is read once.
    """
    check_budget(budget)
    frame = Frame(budget, exit_code, note, ref, shell)
    rest: Iterator[bytes] = iter(())
    if isinstance(output, Iterator):
        rest = output
        output = _hold(rest)
    bytes_in = lines.size_of(output)
    whole = _whole(output, frame) if bytes_in <= 4 * budget + 8 else None
    if whole is not None:
        return Digest(whole, ref, bytes_in, size(whole))

    # Most output fits, and is spared the time that it takes to load these.
    from memex.digest import detection
    from memex.digest.kinds import log
    from memex.digest.scoring import line_roles

    if fault := line_roles.known_roles().fault:
        frame = frame._replace(note="; ".join(filter(None, [note, fault])))
    more = next(rest, b"")
    at_cap = frame._replace(budget=max(cap, budget))
    whole = _whole(output, at_cap) if bytes_in <= cap and not more else None
    room = max(0, frame.room(2**40 if more else bytes_in))
    request = Request(room, intent, command, name, exit_code, at_cap.budget - budget, whole is not None, locate)
    if more:
        sizes: list[int] = []
        chunks = itertools.chain(*lines.streams(output), _measured(itertools.chain([more], rest), sizes))
        body = log.condense(lines.stream_blocks([chunks]), request)
        bytes_in += sum(sizes)
    else:
        body = detection.condense(output, request)
    is_longer = size(body.text) > room
    if whole is not None and (body.loss is Loss.CONTENT or (is_longer and _saves_little(body, bytes_in))):
        return Digest(whole, ref, bytes_in, size(whole))
    text = (at_cap if is_longer else frame).around(body, bytes_in)
    return Digest(text, ref, bytes_in, size(text))


def stays_whole(
    output: bytes, *, cap: int, budget: int = 4096, command: str = "", name: str = "", exit_code: int | None = None
) -> bool:
    """Whether output that nobody asked to have digested is better left as it is. The host shows `cap` bytes of it."""
    if len(output) > cap:
        return False
    from memex.digest import detection

    room = max(0, Frame(budget, exit_code, "", "r" * 8, False).room(len(output)))
    body = detection.condense(output, Request(room, "", command, name, exit_code, max(0, cap - budget), fits_cap=True))
    return body.loss in (Loss.DETAIL, Loss.CONTENT) or _saves_little(body, len(output))


def _saves_little(body: Body, bytes_in: int) -> bool:
    return size(body.text) > bytes_in * Cut.LARGEST_SHARE


def check_budget(budget: int) -> None:
    if budget < SMALLEST_BUDGET:
        raise BadInput(f"A budget of {budget} bytes cannot hold the status and the ref. Use {SMALLEST_BUDGET} or more.")


def passes_whole(output: bytes, *, budget: int, exit_code: int | None = None, note: str = "") -> bool:
    """Whether the digest would hold every byte of `output`, so that there is nothing to keep."""
    whole = _whole(output, Frame(budget, exit_code, note, None, False)) if len(output) <= budget else None
    return whole is not None and whole.encode().endswith(output)


def _whole(output: lines.Output, frame: Frame) -> str | None:
    if binary.kind_of(output):
        return None
    streams = [output] if isinstance(output, bytes) else [path.read_bytes() for path in output]
    parts = [lines.text_of(data) for data in streams if data]
    text = "".join(part if part.endswith("\n") else f"{part}\n" for part in parts[:-1]) + "".join(parts[-1:])
    text = frame.status + text if frame.exit_code or frame.note else text
    return text if size(text) <= frame.budget else None


def _hold(chunks: Iterator[bytes]) -> bytes:
    held = bytearray()
    while len(held) < _HELD_BYTES and (chunk := next(chunks, None)) is not None:
        held += chunk
    return bytes(held)


def _measured(chunks: Iterator[bytes], sizes: list[int]) -> Iterator[bytes]:
    for chunk in chunks:
        sizes.append(len(chunk))
        yield chunk

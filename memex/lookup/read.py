"""Exact text of anything stored: a run, a document or a section."""

import json
import shlex
from collections.abc import Iterator

from memex import config
from memex.caller import Caller
from memex.digest import pages
from memex.digest.kinds import binary
from memex.digest_settings import SMALLEST_PAGE, DigestSettings
from memex.errors import BadInput
from memex.store import refs, runs
from memex.text import lines as text_lines
from memex.text.budget import clip, size, utf8

_LARGEST_OFFSET = 10**15


def read(
    caller: Caller,
    ref: str,
    *,
    lines: str | None = None,
    grep: str | None = None,
    offset: int | None = None,
    limit: int | None = None,
) -> str:
    """One page of `ref`, in at most `limit` bytes. If there is more, it ends with the call for the next page.

    `lines` and `grep` select text, and `offset` counts bytes into that selection.
    """
    settings = config.load(DigestSettings, caller.project.root)
    limit = min(limit or settings.page, settings.page)
    ref, offset = ref.strip().lower(), offset or 0
    if offset < 0:
        raise BadInput("The offset cannot be negative. Use the one that the last page gave.")
    span = pages.parse_range(lines) if lines else None
    output = _stored(caller, ref)
    if not (lines or grep or offset) and (kind := binary.kind_of(output)):
        return f"[binary: {kind}. Save it with: memex read {ref} --raw > FILE]\n"

    blocks = text_lines.blocks(output)
    blocks = pages.within(blocks, *span) if span else blocks
    selection = pages.matching(blocks, grep, settings.grep_seconds) if grep else (block.data for block in blocks)
    lines = span and f"{span[0]}-{span[1] or ''}"
    room = limit - size(_next_call(caller, ref, lines, grep, _LARGEST_OFFSET)) - 1
    if room < SMALLEST_PAGE // 8:
        raise BadInput(f"A page of {limit} bytes leaves no room for text. Raise the limit, or shorten the pattern.")
    page = pages.page(selection, offset, room)
    if page.next_offset is not None:
        line_end = "" if page.text.endswith("\n") else "\n"
        return page.text + line_end + _next_call(caller, ref, lines, grep, page.next_offset)
    return page.text or (_no_match(grep) if grep else "[empty]\n")


def _no_match(pattern: str) -> str:
    advice = "; for either of two, write a|b without a backslash" if "\\|" in pattern else ""
    return f"[no line matches {clip(pattern, 100)}{advice}]\n"


def raw(caller: Caller, ref: str) -> Iterator[bytes]:
    """All stored bytes, exactly: a run's stdout, then its stderr."""
    return _exact(_stored(caller, ref))


def _exact(output: text_lines.Output) -> Iterator[bytes]:
    for stream in text_lines.streams(output):
        yield from stream


def _stored(caller: Caller, ref: str) -> text_lines.Output:
    whole, section = refs.parse(ref)
    if section is None and not whole.startswith(refs.DOCUMENT):
        return runs.load(whole).streams
    from memex.lookup.search import read_document

    return utf8(read_document(caller, ref).text)


def _next_call(caller: Caller, ref: str, lines: str | None, grep: str | None, offset: int) -> str:
    chosen = {name: value for name, value in (("lines", lines), ("grep", grep)) if value}
    if caller.shell:
        options = "".join(f" --{name} {shlex.quote(value)}" for name, value in chosen.items())
        return f"[next page: memex read {ref}{options} --offset {offset}]\n"
    arguments = "".join(f" {name}={json.dumps(value, ensure_ascii=False)}" for name, value in chosen.items())
    return f"[next page: memex_read ref={ref}{arguments} offset={offset}]\n"

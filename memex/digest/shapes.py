"""Choosing how to condense output, by the look of its start."""

import itertools
from collections.abc import Iterator

from memex.digest import clean
from memex.digest.abridge import closed_blocks
from memex.digest.intent import Intent
from memex.digest.kinds import binary, git_log, json_value, listing, listing_formats, log, patch, records, webpage
from memex.digest.request import Body, Request
from memex.text import lines
from memex.text.budget import size

_HEAD_LINES, _HEAD_BLOCKS, _HEAD_BYTES = 200, 8, 16_000
_WALKED_BYTES = 20_000_000
"""Shapes that must look at each line in turn are too slow for more than this."""


def condense(output: lines.Output, request: Request) -> Body:
    """A shape describes stdout alone. What the command said on stderr follows it, ranked as a log."""
    main, said = (output, ()) if isinstance(output, bytes) else (output[:1], output[1:])
    reserved = min(lines.size_of(said) * 2, request.room // 3)
    shaped = _shaped(main, request.with_room(request.room - reserved))
    if shaped is None:
        return log.condense(lines.blocks(output), request)
    if not reserved:
        return shaped
    rest = log.condense(_after(main, said), request.with_room(request.room - size(shaped.text)))
    return Body(shaped.text + rest.text, rest.lines)


def _shaped(output: lines.Output, request: Request) -> Body | None:
    if kind := binary.kind_of(output):
        return Body(f"Binary output: {kind}.\n", 0)
    opening = list(itertools.islice(lines.blocks(output), _HEAD_BLOCKS))
    start = lines.decode(b"".join(block.data for block in opening[:2])[:_HEAD_BYTES])
    rows = (row for block in closed_blocks(opening, Intent("")) for row in block.data[:-1].split(b"\n"))
    head = [clean.drawings(lines.decode(row))[-1] for row in itertools.islice(rows, _HEAD_LINES)]
    if webpage.opens_like_html(start):
        return webpage.condense(output, request)
    can_walk = lines.size_of(output) <= _WALKED_BYTES
    is_history = git_log.opens_like_history(head) and not request.exit_code
    if can_walk and is_history and (body := git_log.condense(output, request)):
        return body
    if can_walk and patch.opens_like_patch(head):
        return patch.condense(output, request)
    form = listing_formats.format_of(head, request)
    if form and form.rewrite:
        return listing.condense(output, form, request) if can_walk else None
    layout = records.layout_of(head)
    at = json_value.opening_in(start)
    if at is not None and not layout and (body := json_value.condense(output, at, request)):
        return body
    if form:
        return listing.condense(output, form, request)
    return records.condense(output, layout, request) if layout else None


def _after(main: lines.Output, said: lines.Output) -> Iterator[lines.Block]:
    before = max((block.last for block in lines.blocks(main)), default=0)
    return (lines.Block(block.first + before, block.data) for block in lines.blocks(said))

"""A log's digest."""

from collections.abc import Iterable

from memex.digest.request import Body, Request
from memex.text.lines import Block, decode


def condense(blocks: Iterable[Block], request: Request) -> Body:
    tail, total = b"", 0
    for block in blocks:
        tail, total = (tail + block.data)[-request.room :], block.last
    return Body(decode(tail), total, tail.count(b"\n"))

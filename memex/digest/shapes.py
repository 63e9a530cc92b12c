"""Choosing how to condense."""

from memex.digest import log
from memex.digest.request import Body, Request
from memex.text import lines


def condense(output: lines.Output, request: Request) -> Body:
    return log.condense(lines.blocks(output), request)

"""Reading a body within the deadline.

The work goes to a child process, because only that can be stopped: a thread that is stuck in a parser
or a regular expression holds up the whole server.
"""

import json
import math
import signal
import subprocess
import sys

from memex.extract.page import Page
from memex.fetch import formats
from memex.fetch.deadline import Deadline
from memex.fetch.errors import FetchError

LIGHT_BYTES = 4096
"""A body this small cannot take long, unless it is a PDF."""
_UNREADABLE = "its content could not be read. Save it with `curl -o FILE` and look at the file."


def extract(body: bytes, content_type: str, url: str, deadline: Deadline) -> Page:
    if len(body) <= LIGHT_BYTES and not formats.is_pdf(body):
        return _read(body, content_type, url)
    try:
        request = json.dumps([content_type, url, deadline.left]).encode() + b"\n" + body
        # -P keeps the project's folder from shadowing modules.
        command = [sys.executable, "-P", "-m", __name__]
        child = subprocess.run(command, input=request, capture_output=True, timeout=deadline.left)
    except subprocess.TimeoutExpired:
        raise deadline.passed("its text was being extracted") from None
    reply = _UNREADABLE if child.returncode else json.loads(child.stdout)
    if isinstance(reply, str):
        raise FetchError(reply)
    return Page(*reply)


def _read(body: bytes, content_type: str, url: str) -> Page:
    try:
        return formats.read(body, content_type, url)
    except (RecursionError, ValueError):
        raise FetchError(_UNREADABLE) from None


def _serve_parent() -> None:
    content_type, url, seconds = json.loads(sys.stdin.buffer.readline())
    signal.alarm(math.ceil(seconds) + 1)  # in case the parent is killed first
    try:
        json.dump(_read(sys.stdin.buffer.read(), content_type, url), sys.stdout)
    except FetchError as error:
        json.dump(str(error), sys.stdout)


if __name__ == "__main__":
    _serve_parent()

"""Reading a local PDF within a time limit.

It is read by a child process, because only that can be stopped, and because the reader takes long to import.
"""

import hashlib
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

from memex import files, paths
from memex.errors import BadInput
from memex.extract.pdf import extract

MAGIC = b"%PDF-"
SUFFIX = ".pdf"
FAILURES = "unreadable"


def read(path: str, data: bytes, seconds: int) -> tuple[str, str]:
    """The title and the text. A failure is remembered, so that indexing the folder again does not repeat it."""
    failure = paths.data_dir() / FAILURES / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    attempt = hashlib.sha256(b"%d %b" % (seconds, data)).hexdigest()
    with suppress(OSError, ValueError):
        earlier, reason = json.loads(failure.read_bytes())
        if earlier == attempt:
            raise BadInput(reason)
    if isinstance(reply := _ask_child(data, seconds), str):
        files.write_atomic(paths.private_dir(FAILURES) / failure.name, json.dumps([attempt, reply]).encode())
        raise BadInput(reply)
    failure.unlink(missing_ok=True)
    return reply[0], reply[1]


def _ask_child(data: bytes, seconds: int) -> list[str] | str:
    # -P keeps the project's folder from shadowing modules.
    command = [sys.executable, "-P", "-c", f"import {__name__} as pdf; pdf.serve_parent({seconds})"]
    try:
        child = subprocess.run(command, input=data, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return f"it is a PDF that takes over {seconds} s to read (max_pdf_seconds in [search])"
    if child.returncode:  # this need not be the file's fault, so it is not remembered
        raise BadInput("it is a PDF, and the reader stopped before its end")
    reply: list[str] | str = json.loads(child.stdout)
    return reply


def serve_parent(seconds: int) -> None:
    signal.alarm(seconds + 1)  # in case the parent is killed first
    try:
        json.dump(extract(sys.stdin.buffer.read()), sys.stdout)
    except BadInput as error:
        json.dump(str(error), sys.stdout)

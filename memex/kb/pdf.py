"""A local PDF as Markdown, one section to a page.

It is read by a child process, because only that can be stopped, and because the reader takes long to import.
"""

import hashlib
import io
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

from memex import files, paths
from memex.errors import BadInput

MAGIC = b"%PDF-"
SUFFIX = ".pdf"
_DAMAGED = "it is a damaged PDF"
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_HYPHENATED = re.compile(r"(?<=[^\W\d_]{2})[-\u00ad]\n(?=([^\W\d_]))")
_MARKUP = re.compile(r"(?m)^[ \t>]*(?=#{1,6}\s|```|~~~|[-=]{3,}\s*$)")


def read(path: str, data: bytes, seconds: int) -> tuple[str, str]:
    """The title and the text. A failure is remembered, so that indexing the folder again does not repeat it."""
    failure = paths.data_dir() / "unreadable" / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    attempt = hashlib.sha256(b"%d %b" % (seconds, data)).hexdigest()
    with suppress(OSError, ValueError):
        earlier, reason = json.loads(failure.read_bytes())
        if earlier == attempt:
            raise BadInput(reason)
    if isinstance(reply := _ask_child(data, seconds), str):
        files.write_atomic(paths.private_dir(failure.parent.name) / failure.name, json.dumps([attempt, reply]).encode())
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
    json.dump(_extract(sys.stdin.buffer.read()), sys.stdout)


def _extract(data: bytes) -> list[str] | str:
    """The title and the text, or why there are none."""
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    try:
        reader = PdfReader(io.BytesIO(data))
        pages = list(reader.pages)
    except (FileNotDecryptedError, DependencyError):
        return "it is an encrypted PDF"
    except Exception:  # pypdf meets a damaged file with errors of every class
        return _DAMAGED
    title, texts = "", {}
    with suppress(Exception):
        title = str(reader.metadata.title or "") if reader.metadata else ""
    for number, page in enumerate(pages, 1):
        with suppress(Exception):
            texts[number] = _tidy(page.extract_text())
    if not any(texts.values()):
        return "it is a PDF with no text, probably a scan that needs OCR" if texts else _DAMAGED
    shown = {number: texts.get(number, "(this page is damaged)") for number in range(1, len(pages) + 1)}
    return [title.strip(), "\n".join(f"## Page {n} {{#page={n}}}\n\n{text}\n" for n, text in shown.items() if text)]


def _tidy(text: str) -> str:
    """Words that a line's end split are whole again, and no line reads as a heading or a fence."""
    text = _HYPHENATED.sub(lambda found: "" if found[1].islower() else found[0], text.translate(_LIGATURES))
    return _MARKUP.sub(r"\\", text.strip())

"""A PDF as Markdown, one section to a page."""

import io
import logging
import re
from contextlib import suppress

from memex.errors import BadInput
from memex.extract.page import Page
from memex.text.budget import plural
from memex.text.markdown import as_prose

ENCRYPTED = "it is an encrypted PDF"
DAMAGED = "it is a damaged PDF"
SCANNED = "it is a PDF with no text, probably a scan that needs OCR"
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_HYPHENATED = re.compile(r"(?<=[^\W\d_]{2})[-\u00ad]\n(?=([^\W\d_]))")


def convert(data: bytes) -> Page:
    """Raises BadInput with one of the reasons above."""
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        reader = PdfReader(io.BytesIO(data))
        pages = list(reader.pages)
    except (FileNotDecryptedError, DependencyError):
        raise BadInput(ENCRYPTED) from None
    except Exception:  # pypdf meets a damaged file with errors of every class
        raise BadInput(DAMAGED) from None
    title, texts = "", {}
    with suppress(Exception):
        title = str(reader.metadata.title or "") if reader.metadata else ""
    for number, page in enumerate(pages, 1):
        with suppress(Exception):
            texts[number] = _tidy(page.extract_text())
    if not any(texts.values()):
        raise BadInput(SCANNED if texts else DAMAGED)
    unread = [number for number in range(1, len(pages) + 1) if number not in texts]
    shown = {number: texts.get(number, "(this page is damaged)") for number in range(1, len(pages) + 1)}
    for number in texts:
        with suppress(Exception):
            if not texts[number] and pages[number - 1].images:
                shown[number] = "(this page is a picture, with no text to read)"
                unread.append(number)
    gaps = [f"The PDF has {plural(len(unread), 'page')} with no text, such as page {min(unread)}."] if unread else []
    sections = (f"## Page {n} {{#page={n}}}\n\n{text}\n" for n, text in shown.items() if text)
    return Page(title.strip(), "\n".join(sections), gaps=gaps)


def _tidy(text: str) -> str:
    """Words that a line's end split are whole again, and no line reads as a heading or a fence."""
    text = _HYPHENATED.sub(lambda found: "" if found[1].islower() else found[0], text.translate(_LIGATURES))
    return as_prose(text.strip())

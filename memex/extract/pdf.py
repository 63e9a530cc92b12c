"""A PDF as Markdown, one section to a page."""

import io
import re
from contextlib import suppress

from memex.errors import BadInput
from memex.extract.page import Page
from memex.text.budget import plural
from memex.text.markdown import as_prose

_DAMAGED = "it is a damaged PDF"
_UNREAD, _PICTURE = "(this page is damaged)", "(this page is a picture, with no text to read)"
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_HYPHENATED = re.compile(r"(?<=[^\W\d_]{2})[-\u00ad]\n(?=([^\W\d_]))")


def convert(data: bytes) -> Page:
    """Raises BadInput with the reason why `data` cannot be read."""
    import logging

    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        reader = PdfReader(io.BytesIO(data))
        pages = list(reader.pages)
    except (FileNotDecryptedError, DependencyError):
        raise BadInput("it is an encrypted PDF") from None
    except Exception:  # pypdf meets a damaged file with errors of every class
        raise BadInput(_DAMAGED) from None
    title, texts = "", dict.fromkeys(range(1, len(pages) + 1), _UNREAD)
    with suppress(Exception):
        title = str(reader.metadata.title or "") if reader.metadata else ""
    for number, page in enumerate(pages, 1):
        with suppress(Exception):
            texts[number] = _tidy(page.extract_text()) or (_PICTURE if page.images else "")
    if (found := set(texts.values())) <= {"", _UNREAD, _PICTURE}:
        raise BadInput("it is a PDF with no text, probably a scan that needs OCR" if found - {_UNREAD} else _DAMAGED)
    unread = [number for number, text in texts.items() if text in (_UNREAD, _PICTURE)]
    gaps = [f"The PDF has {plural(len(unread), 'page')} with no text, such as page {min(unread)}."] if unread else []
    sections = (f"## Page {n} {{#page={n}}}\n\n{text}\n" for n, text in texts.items() if text)
    return Page(title.strip(), "\n".join(sections), gaps=gaps)


def _tidy(text: str) -> str:
    """Words that a line's end split are whole again, and no line reads as a heading or a fence."""
    text = _HYPHENATED.sub(lambda found: "" if found[1].islower() else found[0], text.translate(_LIGATURES))
    return as_prose(text.strip())

"""A PDF's text, one section to a page."""

import io
import logging
import re

from pypdf import PdfReader
from pypdf.errors import DependencyError, FileNotDecryptedError

from memex.fetch.errors import FetchError
from memex.fetch.page import Page

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def read_pdf(body: bytes, name: str) -> Page:
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        reader = PdfReader(io.BytesIO(body))
        texts = [page.extract_text().translate(_LIGATURES).strip() for page in reader.pages]
        title = str(reader.metadata.title or "") if reader.metadata else ""
    except (FileNotDecryptedError, DependencyError):
        raise FetchError("the PDF is encrypted. Save it with `curl -o` and open it with its password.") from None
    except Exception:  # pypdf meets a damaged file with errors of every class
        raise FetchError("the PDF is damaged. Save it with `curl -o` and try another reader.") from None
    if not any(texts):
        raise FetchError("the PDF holds no text, so it is probably a scan. Save it with `curl -o` and use OCR.")
    sections = [
        f"## Page {number} {{#page={number}}}\n\n{_inert(text) or '(no text on this page)'}\n"
        for number, text in enumerate(texts, 1)
    ]
    return Page(title.strip() or name, "\n".join(sections))


def _inert(text: str) -> str:
    """Keep a line of the page from being read as a heading or a fence."""
    return re.sub(r"(?m)^ {0,3}(?=#{1,6}\s|```|~~~|[-=]{3,}\s*$)", r"\\", text)

"""Files whose text is not what a reader would see: HTML, notebooks, and JSON with escaped characters."""

import json
import os
import re

from memex.extract import html_to_markdown, pdf_child
from memex.text import encoding

HTML = (".html", ".htm", ".xhtml")
NOTEBOOK = ".ipynb"
_CONTROL = re.compile(rb"[\x01-\x06\x0e-\x1a]")
_ESCAPED = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")


def readable(name: str, text: str) -> tuple[str, str]:
    """A file's title, if its format has one, and the text to index."""
    suffix = os.path.splitext(name)[1].lower()
    if suffix in HTML:
        page = html_to_markdown(text)
        # A template or an application's shell has no content but its markup.
        return (page.title, page.markdown) if page.markdown.strip() else ("", text)
    if suffix == NOTEBOOK:
        return "", _notebook(text)
    if suffix in (".json", ".jsonl", ".ndjson", ".jsonc") and "\\u" in text:
        return "", _ESCAPED.sub(lambda found: found[0] if found[0] == "\\\\" else json.loads(f'"{found[0]}"'), text)
    return "", text


def is_binary(start: bytes) -> bool:
    """Whether data that begins so is not text. A stray NUL, or the output of `find -print0`, still is."""
    return encoding.is_binary(start) and (start.count(0) * 5 > len(start) or bool(_CONTROL.search(start)))


def turns_binary(text: str) -> bool:
    """Whether a file that opens like text goes on as something else, as a static library or an installer does."""
    return text.count("\0") * 20 > len(text) and bool(_CONTROL.search(text.encode("ascii", "ignore")))


def is_converted(name: str) -> bool:
    """Whether line numbers in the index differ from those in the file."""
    return name.lower().endswith((*HTML, NOTEBOOK, pdf_child.SUFFIX))


def _notebook(text: str) -> str:
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        return text
    return "".join(f"````\n{source}\n````\n\n" if kind == "code" else f"{source}\n\n" for kind, source in cells)

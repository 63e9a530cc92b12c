"""Word, Excel and PowerPoint files as Markdown, by heading, sheet and slide."""

import importlib
import warnings

from memex.errors import BadInput, MemexError
from memex.extract.office.package import DAMAGED, Package
from memex.extract.page import Page

_READERS = {"word/": "word", "xl/": "excel", "ppt/": "powerpoint"}


def convert(data: bytes) -> Page:
    """Raises BadInput with the reason why `data` cannot be read."""
    try:
        package = Package(data)
        kind = next((name for folder, name in _READERS.items() if package.names(f"{folder}.*")), None)
        if kind is None:
            raise BadInput("it is binary")
        # Each library takes long to import, and warns of features that it would lose on saving.
        with warnings.catch_warnings(action="ignore"):
            page: Page = importlib.import_module(f"{__name__}.{kind}").convert(package)
    except (MemexError, ImportError):
        raise
    except Exception:  # these libraries meet a damaged file with errors of every class
        raise BadInput(DAMAGED) from None
    if not page.markdown.strip():
        raise BadInput("it is an Office file with no text")
    return page

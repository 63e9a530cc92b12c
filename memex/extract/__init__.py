"""HTML, PDF, Office files, notebooks and API descriptions to Markdown.

`convert` reads any bytes, and `local_files.read` does so for a file, within a time limit. `sections` splits the
result. Hooks import this package, so its parsers load on first use.
"""

from memex.extract.formats import convert, html_to_markdown, is_document
from memex.extract.page import Page

__all__ = ["Page", "convert", "html_to_markdown", "is_document"]

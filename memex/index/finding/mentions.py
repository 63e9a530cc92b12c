"""What the candidates of a search say of each other's documents, where they link to them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote, urljoin

from memex.extract import sections
from memex.index.finding.retrieval import Row

_BEFORE, _AFTER = 150, 50
"""Characters around a link that count as being about it."""
_ENDING = re.compile(r"\.(?:mdx?|html?)$")
"""A link often names the built page, `guide/` or `guide.html`, where the indexed file is `guide.md`."""


def by_document(rows: Sequence[Row]) -> dict[int, list[str]]:
    """For each document, the text around one link to it from each other document."""
    documents = {_page(row.address): row.document for row in rows}
    names = {address.rpartition("/")[2] for address in documents}
    found: dict[int, dict[int, str]] = defaultdict(dict)
    for row in rows:
        for link in sections.links(row.text):
            address = link["address"].partition("#")[0]
            # Joining addresses is slow, and most links lead to no candidate.
            if _page(address).rpartition("/")[2] in names:
                with suppress(ValueError):
                    target = documents.get(_page(urljoin(row.address, address)), row.document)
                    if target != row.document:
                        around = row.text[max(0, link.start() - _BEFORE) : link.end() + _AFTER]
                        found[target].setdefault(row.document, sections.without_links(around))
    return {document: list(texts.values()) for document, texts in found.items()}


def _page(address: str) -> str:
    """The same for each way to write a page's address."""
    return _ENDING.sub("", unquote(address)).removesuffix("/index").removesuffix("/")

"""A page, a PDF, an office file, a notebook or an API description, as Markdown. The converters load on first use."""

import re
from contextlib import suppress

from memex.digest.kinds import document
from memex.digest.request import Body, Loss, Request
from memex.errors import MemexError, Refused
from memex.text import lines
from memex.text.budget import clip, human_size, size

CONVERTED_BYTES, _DOCUMENT_BYTES, _SECONDS = 2_000_000, 100_000_000, 60
_DESCRIPTION = re.compile(r'''(?:^|[{,])\s*"?(?:openapi|swagger)"? *: *["']?\d|"cell_type"''', re.M)
_RAISED = re.compile(r'"ename": *"(\w+)"')
_OPENING = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b", re.I | re.S)


def opens_like_html(head: str) -> bool:
    return _OPENING.match(head, 0, 4000) is not None


def condense_html(output: lines.Output, request: Request) -> Body | None:
    from memex.extract import html_to_markdown

    if lines.size_of(output) > CONVERTED_BYTES:
        return None
    blocks = list(lines.blocks(output))
    try:
        page = html_to_markdown(lines.decode(b"".join(block.data for block in blocks)))
    except MemexError:
        return None
    text = "\n".join(filter(str.strip, page.markdown.split("\n")))
    request = request if request.fits_cap else request._replace(extra=0)
    title = f"HTML page as Markdown: {clip(page.title, 100)}\n"
    return Body(_shown(title, text, request, numbered=False), blocks[-1].last, loss=Loss.NOISE) if text else None


def opens_like_description(head: str) -> bool:
    """An API's description, or a notebook."""
    return _DESCRIPTION.search(head, 0, 4000) is not None


def condense_description(output: lines.Output, request: Request) -> Body | None:
    """By operation or by cell. Under the cap it is left to its own kind, since the agent may go on to edit it."""
    from memex.extract import notebook, openapi

    if request.fits_cap or lines.size_of(output) > CONVERTED_BYTES:
        return None
    blocks = list(lines.blocks(output))
    text = lines.decode(b"".join(block.data for block in blocks))
    if not (page := openapi.to_markdown(text) or notebook.to_markdown(text)):
        return None
    # The cells that raised an error are wanted, wherever they stand.
    intent = request.intent or " ".join(_RAISED.findall(text)[:3])
    shown = _shown("As Markdown:\n", page.markdown.rstrip(), request._replace(extra=0, intent=intent), numbered=False)
    return Body(shown, blocks[-1].last)


def condense_file(output: lines.Output, request: Request) -> Body | None:
    """None if it is no PDF or office file."""
    try:
        text = _converted(output)
    except MemexError as error:
        return Body(f"Binary output: a document that cannot be read: {error}.\n", 0, loss=Loss.NOISE)
    if text is None:
        return None
    return Body(_shown("Document as Markdown:\n", text, request, numbered=True), text.count("\n") + 1, loss=Loss.NOISE)


def markdown_of(output: lines.Output) -> str | None:
    """The text whose lines the digest of a PDF or an office file numbers."""
    with suppress(MemexError):
        return _converted(output)
    return None


def _converted(output: lines.Output) -> str | None:
    from memex.extract import child, convert, is_document

    chunks = lines.streams(output)[0] if output else iter(())
    if not is_document(start := next(chunks, b"")):
        return None
    if lines.size_of(output) > _DOCUMENT_BYTES:
        raise Refused(f"it is over {human_size(_DOCUMENT_BYTES)}")
    try:
        return child.run(_SECONDS, convert, b"".join([start, *chunks]), "").markdown.rstrip()
    except TimeoutError:
        raise Refused(f"it took over {_SECONDS} s") from None


def _shown(title: str, text: str, request: Request, numbered: bool) -> str:
    if size(whole := f"{title}{text}\n") <= (request.room if request.intent else request.most):
        return whole
    return title + document.described(text, "page.md", request.after(title), numbered=numbered)

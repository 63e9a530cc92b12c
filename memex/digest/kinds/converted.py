"""An HTML page, a PDF or an office file, as the Markdown of its content."""

import re

from memex.digest.kinds import document
from memex.digest.request import Body, Loss, Request
from memex.errors import MemexError
from memex.extract import html_to_markdown
from memex.text import lines as text_lines
from memex.text.budget import clip, size

CONVERTED_BYTES = 2_000_000
_OPENING = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b", re.I | re.S)


def opens_like_html(head: str) -> bool:
    return _OPENING.match(head, 0, 4000) is not None


def condense_html(output: text_lines.Output, request: Request) -> Body | None:
    if text_lines.size_of(output) > CONVERTED_BYTES:
        return None
    blocks = list(text_lines.blocks(output))
    try:
        page = html_to_markdown(text_lines.decode(b"".join(block.data for block in blocks)))
    except MemexError:
        return None
    title = f"HTML page as Markdown: {clip(page.title, 100)}\n"
    return (
        Body(_shown(title, page.markdown, request), blocks[-1].last, loss=Loss.NOISE) if page.markdown.strip() else None
    )


def _shown(title: str, markdown: str, request: Request) -> str:
    whole = f"{title}{markdown.rstrip()}\n"
    if size(whole) <= (request.room if request.intent else request.most):
        return whole
    text = "\n".join(filter(str.strip, markdown.split("\n")))
    return title + document.described(text, "page.md", request.with_room(request.room - size(title)), numbered=False)

"""An HTML page, as the Markdown of its content."""

import itertools
import re

from memex.digest import clean
from memex.digest.intent import Intent
from memex.digest.matches import ANSWERS, NO_ANSWER, OTHERS
from memex.digest.request import Body, Request
from memex.errors import MemexError
from memex.extract import html_to_markdown
from memex.text import lines as text_lines
from memex.text.budget import clip, size

CONVERTED_BYTES = 2_000_000
_OPENING = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b", re.I | re.S)


def opens_like_html(head: str) -> bool:
    return _OPENING.match(head, 0, 4000) is not None


def condense(output: text_lines.Output, request: Request) -> Body | None:
    data, total = b"", 0
    for block in text_lines.blocks(output):
        data, total = data + block.data, block.last
        if len(data) > CONVERTED_BYTES:
            return None
    try:
        page = html_to_markdown(text_lines.decode(data))
    except MemexError:
        return None
    rows = [row for row in page.markdown.split("\n") if row.strip()]
    if not rows:
        return None
    intent = Intent(request.intent)
    hits = intent.hits(rows)
    title = f"HTML page as Markdown: {clip(page.title, 100)}\n" + (NO_ANSWER if intent and not hits else "")
    best = sorted(hits, key=lambda index: -hits[index].relevance)
    answers = [near for index in best for near in range(index, min(index + 3, len(rows)))]
    headings = sorted(
        (index for index, row in enumerate(rows) if re.match("#+ ", row)), key=lambda at: rows[at].find(" ")
    )
    room = request.room - size(title + ANSWERS + OTHERS)
    kept: dict[int, str] = {}
    for indices, share in ((answers, 0.7), (headings, 0.4), (range(len(rows)), 1.0)):
        spare = room * (1 - share)
        for index in itertools.filterfalse(kept.__contains__, indices):
            focus = rows[index].lower().find(hits[index].focus) if index in hits else 0
            row = clean.shorten(rows[index], max(60, min(800, request.room // 4)), focus)
            if room - size(row) - 5 < spare:
                break
            kept[index], room = row, room - size(row) - 5
    gaps = {index: "…\n" if index + 1 not in kept and index + 1 < len(rows) else "" for index in kept}
    asked = set(answers)
    found, others = (
        "".join(f"{kept[index]}\n{gaps[index]}" for index in sorted(part))
        for part in (kept.keys() & asked, kept.keys() - asked)
    )
    return Body(title + (f"{ANSWERS}{found}{OTHERS * bool(others)}" if found else "") + others, total)

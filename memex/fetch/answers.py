"""Which sections of a stored page a fragment and some questions ask for."""

import re
from collections.abc import Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple
from urllib.parse import unquote

from memex import index
from memex.extract.page import Page
from memex.fetch import likely_links
from memex.fetch.reply import Passage
from memex.text.markdown import fenced

HITS = 4
_WEAKEST = 0.4
"""A further hit is shown if it scores this share of the best."""
_LEAST_COVERAGE = 0.3
"""A hit that holds less of the question than this is seldom its answer."""
_SHORT = 1000
_PROSE_FILES = (".txt", ".rst", ".adoc")


class Answers(NamedTuple):
    passages: list[Passage]
    """Every question's best passage, then the second best, and so on."""
    unmatched: list[str]
    weak: list[str]
    """The questions whose hits hold little of them, or are only lists of links."""


def for_questions(document: index.Document, questions: Sequence[str]) -> Answers:
    scope = index.Scope(projects=(document.project,), refs=(document.ref,))
    hits = {question: index.search(question, scope, limit=HITS) for question in questions}
    ranked = {question: _passages(hits[question], question) for question in hits}
    found: list[Passage] = []
    for rank, passages in enumerate(zip_longest(*ranked.values())):
        for passage in filter(None, passages):
            # Two questions about one long section each get their own excerpt of it.
            if (not rank and len(passage.text) > _SHORT) or all(passage.ref != other.ref for other in found):
                found.append(passage)
    weak = [question for question in hits if hits[question] and not any(map(_may_answer, hits[question]))]
    return Answers(found, [question for question in hits if not hits[question]], weak)


def unanswered(scope: index.Scope, questions: Sequence[str]) -> list[str]:
    return [question for question in questions if not any(map(_may_answer, index.search(question, scope, limit=HITS)))]


def _may_answer(hit: index.Hit) -> bool:
    return hit.coverage >= _LEAST_COVERAGE and not likely_links.is_link_list(hit.text)


def _passages(hits: Sequence[index.Hit], question: str) -> list[Passage]:
    found = []
    for rank, hit in enumerate(hits):
        strength = hit.score / hits[0].score if rank and hits[0].score > 0 else 1.0
        if strength >= _WEAKEST:
            text = index.read(hit.ref).text
            if not str(hit.document.meta.get("name", ".txt")).lower().endswith(_PROSE_FILES):
                text = fenced(text.strip("\n"))
            weight = strength / (2 * rank or 1)
            found.append(Passage(hit.ref, hit.heading, hit.origin, text, question, weight))
    return found


def for_fragment(document: index.Document, page: Page, fragment: str) -> Passage | None:
    link = f"{document.origin}#{fragment}"
    if span := re.fullmatch(r"L([1-9]\d{0,8})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?", fragment):
        first, last = int(span[1]), int(span[2] or int(span[1]) + 30)
        if lines := page.markdown.split("\n")[first - 1 : last]:
            heading = f"lines {first}-{first + len(lines) - 1}"
            return Passage(document.ref, heading, link, fenced("\n".join(lines)), weight=2.0)
    sections = index.outline(document.ref)
    start, words = _find(sections, fragment), ""
    if start is None and (place := next((at for name, at in page.places.items() if unquote(name) == fragment), None)):
        anchor, words = place
        start = _find(sections, unquote(anchor)) if anchor else None
        if start is None:
            return next(iter(for_questions(document, [words]).passages), None) if words else None
    if start is None:
        return None
    section = sections[start]
    # A section includes those below it, and goes on under further refs if it is very long.
    rest = takewhile(
        lambda below: below.heading.startswith(section.heading) and below.level >= section.level, sections[start:]
    )
    last = max(below.last_line for below in rest if below.level > section.level or below.heading == section.heading)
    text = "\n".join(index.read(document.ref).text.split("\n")[section.first_line - 1 : last])
    return Passage(section.ref, section.heading, link, text, words, weight=2.0)


def _find(sections: Sequence[index.Section], fragment: str) -> int | None:
    """By its anchor, else by the anchor that a site would make from its heading."""
    wanted = _slug(fragment.removeprefix("user-content-"))
    exact = (number for number, section in enumerate(sections) if unquote(section.anchor) == fragment)
    alike = (number for number, section in enumerate(sections) if wanted and wanted == _slug(section.title))
    return next(exact, next(alike, None))


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())

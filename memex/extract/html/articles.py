"""Telling an article from a reference, and an article from the comments and teasers around it."""

import re
import warnings

from lxml import etree

from memex.extract.html.content import footnotes
from memex.extract.html.dom import LEAST_PROSE, Element, drop, holds, meta, select, weigh

_DOC_TOOLS = re.compile(r"sphinx|docutils|mkdocs|docbook|asciidoc|docusaurus|javadoc|rustdoc|vitepress|starlight", re.I)
_AROUND_A_STORY = re.compile(r"comment|related|teaser|recommend|promo|share|social|subscri", re.I)
_BLOCKS = ("div", "section", "article", "aside", "ul", "ol", "form", "footer")
_ARTICLE_SCHEMA = re.compile(r'"@type"\s*:\s*\[?\s*"(\w*NewsArticle|Article|BlogPosting)"')


def says_article(root: Element) -> bool:
    """Whether the page presents itself as a story or a post. Ask before its scripts are removed."""
    has_permalinks = len(select(root, "(.//h2 | .//h3)[.//a[starts-with(@href, '#')]]")) > 1
    if has_permalinks or _DOC_TOOLS.search(meta(root, "generator")):
        return False
    return (
        meta(root, "og:type") == "article"
        or len(select(root, ".//article")) == 1
        or any(_ARTICLE_SCHEMA.search(script.text or "") for script in root.iter("script"))
    )


def is_reference(content: Element) -> bool:
    """Whether it has code or tables. The replies on such a page often hold the answer, so it is kept whole."""
    return holds(content, "pre", "table", "dt") or len(select(content, ".//code")) > 2


def keep_story(content: Element) -> int:
    """Drop what stands around the story, and say how many characters of prose that was.

    trafilatura only points the story out. Its own Markdown would lose footnotes, captions and formulas.
    """
    with warnings.catch_warnings(action="ignore"):  # its unused downloader warns of a missing SOCKS library
        import trafilatura

    page = etree.tostring(content.getroottree(), method="html", encoding="unicode")
    story, before = _letters(trafilatura.extract(page, include_comments=False) or ""), weigh(content)[0]
    if len(story) < max(before // 5, LEAST_PROSE):
        return 0
    pieces = [(one, _letters(piece or "")) for one in content.iter() for piece in (one.text, *(c.tail for c in one))]
    told = [one for one, piece in pieces if len(piece) > 25 and piece in story]
    if not told:
        return 0
    wanted = [*told, *select(content, "(.//h1)[1]"), *footnotes(content)]
    kept = {one for element in wanted for one in (element, *element.iterancestors())}
    last = {told[-1], *told[-1].iterancestors()}
    core = next(one for one in (told[0], *told[0].iterancestors()) if one in last)
    core = next((one for one in core.iterancestors("article") if content in one.iterancestors()), core)
    inner = {one for element in (core, *wanted) for one in element.iter()}
    pending = list(content)
    while pending:
        element = pending.pop()
        if element in kept or not _is_beside(element, in_story=element in inner):
            pending.extend(element)
        else:
            drop(element)
    return before - weigh(content)[0]


def _is_beside(element: Element, *, in_story: bool) -> bool:
    """trafilatura misses parts of a story too, so unlinked prose stays unless its name says what else it is."""
    if element.tag not in _BLOCKS:
        return False
    if _AROUND_A_STORY.search(f"{element.get('class', '')} {element.get('id', '')}"):
        return True
    plain, linked = weigh(element)
    return not in_story and (plain < LEAST_PROSE or linked * 4 > plain)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)

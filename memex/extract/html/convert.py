"""The steps from HTML to a Page."""

import re
import warnings

from memex.extract.html import code, content, headings, kinds, obstacles, tables
from memex.extract.html.dom import HEADINGS, Element, parse, select, text
from memex.extract.html.render import absolute, render
from memex.extract.page import Page


def convert(html: str, url: str) -> Page:
    root = parse(html)
    body = select(root, "body")[0]
    base = absolute(url, next((tag.get("href", "") for tag in select(root, ".//base[@href]")), ""))
    targets = (tag.get("href") or tag.get("src") or "" for tag in root.iter("a", "area", "frame"))
    links = tuple(dict.fromkeys(absolute(base, page) for target in targets if (page := target.partition("#")[0])))
    title = next((text(tag) for tag in select(root, ".//title[not(ancestor::svg)]")), "")
    article, signs = kinds.says_article(root), obstacles.signs(root, title)
    refresh = absolute(base, signs.refresh).partition("#")[0]

    code.mark_samples(body)
    headings.promote_terms(body)
    headings.settle_anchors(body)
    content.strip_unseen(body)
    headings.strip_permalinks(body)
    main = content.find_content(body)
    # A page that reloads itself, such as a build's status, is what it shows now.
    if signs.refresh and len(text(main)) < (1 if refresh == url else 500):
        return Page(title, render(main, base), (refresh,), obstacle="refresh")
    obstacle = obstacles.judge(signs, main)
    code.strip_line_numbers(main)
    headings.lift_above_badges(main)
    tables.settle_tables(main)
    article = article and not kinds.is_reference(main)
    places, anchors = headings.places(main), _anchors(main)
    title = title or next(iter(anchors), "")
    markdown = render(main, base)
    if article and not obstacle:
        markdown = _article(html, base, anchors, least=len(markdown) // 5) or markdown
    return Page(title, _titled(markdown, title), links, places, obstacle)


def _anchors(main: Element) -> dict[str, str]:
    return {headings.heading_text(heading): heading.get("id", "") for heading in main.iter(*HEADINGS)}


def _article(html: str, url: str, anchors: dict[str, str], least: int) -> str:
    """The story without teasers and comments, or nothing if trafilatura found too little of it."""
    with warnings.catch_warnings(action="ignore"):  # its unused downloader warns of a missing SOCKS library
        import trafilatura

    story = trafilatura.extract(
        html, url=url or None, output_format="markdown", include_links=True, include_comments=False
    )
    if not story or len(story) < max(least, content.LEAST_PROSE):
        return ""

    def anchored(heading: re.Match[str]) -> str:
        anchor = anchors.get(heading[1].strip())
        return f"{heading[0].rstrip()} {{#{anchor}}}" if anchor else heading[0]

    return re.sub(r"(?m)^#{1,6} (.+)$", anchored, story)


def _titled(markdown: str, title: str) -> str:
    if not markdown:
        return ""
    if markdown.startswith(f"{title}\n\n"):
        markdown = f"# {markdown}"
    elif title and not re.search(r"(?m)^#{1,6} ", markdown[:300]):
        markdown = f"# {title}\n\n{markdown}"
    return f"{markdown}\n"

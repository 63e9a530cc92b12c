"""Parsing HTML, and small questions about its elements."""

import re

from lxml import etree

from memex.text.budget import utf8

Element = etree._Element

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
LEAST_PROSE = 200
"""Characters, spaces aside, that make a text more than a label or a notice."""
_VOID = re.compile(r"<(?:wbr|source|track|embed)\b[^<>]*>|</(?:body|html)\s*>", re.I)
# lxml refuses to hold these, and the renderer uses three noncharacters as marks.
_UNUSABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufdd0-\ufdd2\ufffe\uffff]")


def parse(html: str) -> Element:
    """The `html` element, always with a `body`."""
    # libxml2 takes HTML5's void tags for containers, and drops what follows an early </html>.
    html = _VOID.sub("", _UNUSABLE.sub("", html.lstrip("\ufeff"))).replace("\r\n", "\n").replace("\r", "\n")
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(utf8(html), parser) if html.strip() else None
    if root is None:
        root = etree.Element("html")
    for element in root.iter():
        # Character references such as &#1; bring the same characters back.
        if element.text and _UNUSABLE.search(element.text):
            element.text = _UNUSABLE.sub("", element.text)
        if element.tail and _UNUSABLE.search(element.tail):
            element.tail = _UNUSABLE.sub("", element.tail)
    body = root.find("body")
    if body is None:
        body = etree.SubElement(root, "body")
    # It also leaves tags that it does not know, such as <main>, in a head that was never closed.
    body[:0] = select(root, "head/*[not(self::title or self::meta or self::link or self::base)]")
    # And it lets a heading that is closed by the wrong tag, or by none, take in the rest of the page.
    for heading in list(body.iter(*HEADINGS)):
        if (blocks := select(heading, "p | ul | ol | table | pre | div[p or ul or form]")) and len(text(heading)) > 300:
            for part in reversed([blocks[0], *blocks[0].itersiblings()]):
                heading.addnext(part)
    return root


def usable(words: str) -> str:
    """An attribute may hold characters that lxml refuses as text."""
    return _UNUSABLE.sub("", words)


def select(element: Element, path: str) -> list[Element]:
    found = element.xpath(path)
    return [item for item in found if isinstance(item, Element)] if isinstance(found, list) else []


def meta(root: Element, name: str) -> str:
    keys = ("name", "property", "http-equiv")
    tags = (tag for tag in root.iter("meta") if name in (tag.get(key, "").lower() for key in keys))
    return " ".join(tag.get("content", "") for tag in tags)


def raw_text(element: Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def text(element: Element) -> str:
    return " ".join(raw_text(element).split())


def classes(element: Element) -> list[str]:
    return element.get("class", "").lower().split()


def holds(element: Element, *tags: str) -> bool:
    return next(element.iter(*tags), None) is not None


def inside(element: Element, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def weigh(element: Element) -> tuple[int, int]:
    """How many characters, spaces aside, stand outside links and inside them."""
    total = len("".join(raw_text(element).split()))
    linked = sum(len("".join(raw_text(link).split())) for link in element.iter("a") if link.get("href") is not None)
    return max(total - linked, 0), linked


def drop(element: Element, leaving: str = "") -> None:
    """Remove `element`, but not the text that follows it."""
    parent, previous = element.getparent(), element.getprevious()
    if parent is None:
        return
    if tail := leaving + (element.tail or ""):
        if previous is None:
            parent.text = (parent.text or "") + tail
        else:
            previous.tail = (previous.tail or "") + tail
    parent.remove(element)

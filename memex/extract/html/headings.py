"""Headings, their anchors, and where every other id on the page leads."""

import re
from collections.abc import Sequence
from itertools import islice
from urllib.parse import quote, unquote

from lxml import etree

from memex.extract.html.dom import HEADINGS, Element, classes, drop, holds, inside, raw_text, select, text

_PERMALINK = re.compile(r"[\s#¶§🔗⚓ⓘ\u200b\ue000-\uf8ff]*|permalink|anchor|link", re.I)
_CALL_OUTS = {"note", "tip", "warning", "caution", "important", "admonition", "callout", "alert"}


def demote_call_outs(content: Element) -> None:
    """Make a bold line of the title of a box such as "Note". As a heading, it would take in the text after the box."""
    for box in content.iter("div", "aside", "blockquote"):
        if not _CALL_OUTS.isdisjoint([*classes(box), box.get("role")]):
            titles = list(box.iter(*HEADINGS))
            if len(titles) == 1 and titles[0].tag != "h1" and text(box).startswith(text(titles[0])):
                titles[0].addprevious(line := etree.Element("p"))
                line.append(titles[0])
                line.tail, titles[0].tail, titles[0].tag = titles[0].tail, None, "b"


def promote_terms(content: Element) -> None:
    """Make a heading of each term that has an anchor: in a reference, that is one function or setting."""
    level = 1
    for element in list(content.iter(*HEADINGS, "dt")):
        if element.tag != "dt":
            level = int(str(element.tag)[1])
        elif _is_entry(element):
            depth = sum(1 for _ in element.iterancestors("dl"))
            element.tag = f"h{min(level + depth, 6)}"


def _is_entry(term: Element) -> bool:
    named = _own_anchor(term) or _inner_anchor(term)
    return bool(named) and not inside(term, "li", "table") and len(text(term)) > 1 and "label" not in classes(term)


def assign_anchors(content: Element) -> None:
    """Leave each heading's anchor in its `id`, and remove the marks that link to it."""
    for heading in content.iter(*HEADINGS):
        anchor = _own_anchor(heading) or _inner_anchor(heading) or _outer_anchor(heading)
        heading.set("id", quote(unquote(anchor), safe="!$&'()*+,/:;=?@[]") if re.search(r"[\s{}]", anchor) else anchor)


def lift_above_badges(content: Element) -> None:
    """A version shown beside a heading often comes first in the source, which would put it in the section before."""
    for heading in list(content.iter(*HEADINGS)):
        parent, before = heading.getparent(), list(islice(heading.itersiblings(preceding=True), 6))
        is_badged = before and all(badge.tag in ("span", "a") and len(text(badge)) < 60 for badge in before)
        if is_badged and parent is not None and heading.getnext() is None and not (heading.tail or "").strip():
            parent.insert(0, heading)


def strip_permalinks(content: Element) -> None:
    for link in select(content, ".//a[contains(@href, '#')]"):
        if _PERMALINK.fullmatch(text(link)) and not len(link) and not inside(link, "pre"):
            link.attrib.pop("href", "")
            link.text = None
    for link in select(content, ".//a[contains(@class, 'headerlink')]"):
        drop(link)


def _own_anchor(element: Element) -> str:
    return element.get("id") or (element.get("name", "") if element.tag == "a" else "")


def _inner_anchor(heading: Element) -> str:
    for element in heading.iterdescendants():
        if element.tag != "button" and "indexterm" not in classes(element) and (anchor := _own_anchor(element)):
            return anchor
        if element.get("href", "").startswith("#") and _PERMALINK.fullmatch(text(element)):
            return element.get("href", "")[1:]
    return ""


def _outer_anchor(heading: Element) -> str:
    """The id of the section that `heading` opens, or of an empty target just before it."""
    element = heading
    while (parent := element.getparent()) is not None and parent.tag != "html":
        for previous in element.itersiblings(preceding=True):
            # After a paragraph that was never closed, the target is the last thing in that paragraph.
            last = previous[-1] if previous.tag == "p" and len(previous) else None
            if last is not None and last.tag == "a" and not (text(last) + (last.tail or "").strip()):
                return _own_anchor(last)
            if (previous.tail or "").strip() or len(text(previous)) > 60 or holds(previous, *HEADINGS):
                return ""
            if not text(previous) and not parent.get("id") and (anchor := _own_anchor(previous)):
                return anchor
        if (parent.text or "").strip():
            return ""
        if anchor := _own_anchor(parent):
            return anchor
        element = parent
    return ""


def heading_text(heading: Element) -> str:
    for part in heading.iterdescendants("br", "div"):
        part.text = f" {part.text or ''}"
    return text(heading).strip("\u200b ") or " ".join(image.get("alt", "") for image in heading.iter("img")).strip()


def heading_line(heading: Element) -> str:
    anchor = heading.get("id")
    return f"{'#' * int(str(heading.tag)[1])} {heading_text(heading)}{f' {{#{anchor}}}' if anchor else ''}"


def places(content: Element) -> dict[str, Sequence[str]]:
    found: dict[str, Sequence[str]] = {}
    section = ""
    for element in content.iter():
        if element.tag in HEADINGS:
            section = element.get("id", "")
        elif name := _own_anchor(element):
            target = _first_with_text(element)
            opening = next(target.iter(*HEADINGS), None)
            opens = opening is not None and text(target).startswith(text(opening))
            found[name] = (opening.get("id", "") if opening is not None and opens else section, text(target)[:80])
    return found


def _first_with_text(element: Element) -> Element:
    if raw_text(element).strip():
        return element
    following = None if (element.tail or "").strip() else element.getnext()
    return next(found for found in (following, element.getparent(), element) if found is not None)

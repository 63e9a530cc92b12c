"""Telling a page's content from the navigation around it.

A wrapper may be called `has-sidebar` and a chapter `navigation`, so a name or a role only makes an element a
candidate. It is dropped if it also holds little prose beside its links.
"""

import re
from itertools import takewhile

from memex.extract.html.dom import HEADINGS, LEAST_PROSE, Element, drop, holds, inside, select, text, weigh

_CONTAINERS = ("div", "section", "article", "main", "form", "center", "table", "tbody", "tr", "td")
_BLOCKS = {*_CONTAINERS, "aside", "details", "dl", "footer", "header", "menu", "nav", "ol", "p", "ul"}
_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar", "toolbar"}
_FURNITURE = re.compile(
    r"\b(nav ?(header|footer|bar)|footer|breadcrumbs?|pagination|pager|masthead|tagline|top ?bar|skip|modal|consent"
    r"|cookie (banner|bar|notice)|newsletter|advert\w*|ads|feedback|edit (this )?page|last updated|toc ?mobile)\b"
)
_LINK_LISTS = re.compile(
    r"\b(\w*nav|navigation|\w*menu|\w*sidebar|\w?toc|contents|header|related|share|social|prev|next|toolbar|search)\b"
)
_OF_A_FIGURE = re.compile(r"\b(table|figure|example|equation) contents\b")
_TOC_TITLE = re.compile(r"(table of )?contents|on this page|in this article", re.I)

_INTRODUCTION = 1000
"""Characters of prose that may do no more than introduce the links below them."""
_NAMING = ("class", "id", "role")


def find_content(body: Element) -> Element:
    """The element that holds the content, with the navigation inside it removed."""
    prose = weigh(body)[0]
    landmark = max(select(body, ".//main | .//*[@role='main']"), key=lambda main: sum(weigh(main)), default=None)
    if landmark is not None and sum(weigh(landmark)) > prose * 0.1:
        content = landmark
        content.extend(notes for notes in footnotes(body) if not _is_within(notes, content))
        _prune(content, weigh(content)[0])
    else:
        content = body
        _prune(content, prose)
        _drop_side_links(content)
    return content


def footnotes(element: Element) -> list[Element]:
    blocks = element.iter("div", "section", "aside", "ol", "footer")
    named = (one for one in blocks if re.search("(foot|end)note", " ".join(one.get(key, "") for key in _NAMING)))
    return [one for one in named if holds(one, "p", "li")]


def _is_within(one: Element, other: Element) -> bool:
    return one is other or other in one.iterancestors() or one in other.iterancestors()


def _prune(content: Element, prose: int) -> None:
    pending, doomed = list(content), []
    while pending:
        element = pending.pop()
        if _is_navigation(element, prose):
            doomed.append(element)
        elif element.tag != "pre":
            pending.extend(element)
    prose -= sum(weigh(element)[0] for element in doomed)
    for element in [element for element in doomed if not _is_main_toc(element, prose)]:
        drop(element)


def _is_main_toc(element: Element, prose: int) -> bool:
    """On the front page of a manual or a chapter, the table of contents is the content."""
    if not re.search(r"\b(toc|contents)\b", names := _names(element)) or _stays_on_page(element):
        return False
    is_in_text = not re.search("nav|side", names) and bool(select(element, "(preceding::h1 | preceding::h2)[1]"))
    return prose < (max(_INTRODUCTION, weigh(element)[1]) if is_in_text else LEAST_PROSE)


def _names(element: Element) -> str:
    """The words of an element's tag, class and id. An id that repeats the heading names a topic, not a role."""
    names = f"{element.tag!s} {element.get('class', '')}"
    if name := element.get("id", ""):
        heading = next(element.iter(*HEADINGS), None)
        if heading is None or not (
            element.tag == "section" or "sect" in names or _words(name) in _words(text(heading))
        ):
            names += f" {name}"
    # Utility classes such as `mt-(--navbar-height)` say how it looks, not what it is.
    return _words(re.sub(r"\S*[\[(:]\S*", "", names))


def _words(names: str) -> str:
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", names).lower()))


def _is_navigation(element: Element, prose: int) -> bool:
    tag = str(element.tag)
    if tag not in _BLOCKS and "-" not in tag:
        return False
    if tag in ("tr", "td", "tbody") and any(holds(table, "th") for table in element.iterancestors("table")):
        return False
    if len(element) > 1 and element[0].tag in HEADINGS and _TOC_TITLE.fullmatch(text(element[0])):
        plain, linked = weigh(element)
        if linked > plain and _stays_on_page(element):
            return True
    names = _names(element)
    declared = tag == "nav" or element.get("role") in _ROLES
    furniture = declared or (_FURNITURE.search(names) and not inside(element, "blockquote", "figure", "table"))
    is_aside = tag == "aside" or element.get("role") == "complementary"
    listing = is_aside or (_LINK_LISTS.search(_OF_A_FIGURE.sub("", names)) and not _holds_data(element))
    if not (furniture or listing or tag in ("ul", "ol")) or holds(element, "pre"):
        return False
    plain, linked = weigh(element)
    if plain > max(prose / 2, LEAST_PROSE):
        return False
    if furniture:
        return not _holds_title(element) and not ("footer" in names and plain > linked and _ends_a_card(element, prose))
    if listing:
        if tag == "header" and not inside(element, "main", "article", "section"):
            return not _holds_title(element)
        return linked >= plain and not _holds_title(element) and not _is_linked_heading(element)
    return len(element) > 3 and linked > plain * 4 and _stays_on_page(element) and not inside(element, "li", "td")


def _ends_a_card(footer: Element, prose: int) -> bool:
    """The footer of one offer or post among several gives its price or its author."""
    cards = select(footer, "parent::*[ancestor::main or ancestor::article or ancestor::*[@role='main']]")
    return any(weigh(footer)[0] < weigh(card)[0] < prose * 0.6 for card in cards)


def _holds_data(element: Element) -> bool:
    """A table with named columns is content, even if every cell is a link."""
    return bool(select(element, "descendant-or-self::table[.//tr[th[2]] and .//tr[td[2]]]"))


def _holds_title(element: Element) -> bool:
    return holds(element, "h1") and len(select(element, "//h1")) == 1


def _is_linked_heading(element: Element) -> bool:
    """A post's or a release's title is often a link inside a `header`, and the text below it needs that title."""
    return any(text(heading) == text(element) for heading in element.iter(*HEADINGS))


def _stays_on_page(element: Element) -> bool:
    return all(link.get("href", "#").startswith("#") for link in element.iter("a"))


def _drop_side_links(body: Element) -> None:
    """With no landmark to trust, follow the prose inwards and drop the lists of links beside it."""
    core, prose = body, weigh(body)[0]
    is_short = prose < LEAST_PROSE
    while (inner := _inner(core, prose)) is not None and (not is_short or holds(inner, *HEADINGS)):
        for sibling in list(core):
            # Below a heading, and at the end of a page with little else, a list of links is content.
            if sibling.tag in HEADINGS or (sibling is inner and prose < _INTRODUCTION):
                break
            if sibling is not inner and _is_mostly_links(sibling):
                drop(sibling)
        core = inner
    if not is_short:
        _drop_link_bars(core, prose)


def _inner(core: Element, prose: int) -> Element | None:
    """The container in `core` that holds most of the prose, unless that is a table of data."""
    for child in core.iterchildren(*_CONTAINERS):
        if weigh(child)[0] > prose * 0.7:
            is_data = child.tag in ("table", "tr", "td") and not holds(child, *HEADINGS, "p")
            return None if is_data or select(child, "self::table[tr/th or */tr/th]") else child
    return None


def _drop_link_bars(core: Element, prose: int) -> None:
    """Rows such as "Home | Guide | Download" above the first text and below the last."""
    below = takewhile(
        lambda child: not holds(child, "ul", "ol", "dl", *HEADINGS) and weigh(child)[1] < prose, reversed(core)
    )
    for end in (list(core), list(below)):
        for child in end:
            previous = child.getprevious()
            is_titled = previous is not None and previous.tag in HEADINGS
            if not is_titled and _is_mostly_links(child) and len(select(child, ".//a[@href]")) > 2:
                drop(child)
            elif text(child):
                break


def _is_mostly_links(element: Element) -> bool:
    plain, linked = weigh(element)
    return linked > plain * 1.5 and not holds(element, "pre", "th", *HEADINGS[:2]) and "footnote" not in _names(element)

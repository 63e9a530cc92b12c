"""Telling content that waits for a script to show it from text that no reader would see.

Hidden text is kept only with a sign that something reveals it, since pages also hide text that is aimed at programs.
"""

import re
from collections.abc import Callable
from functools import cache

from lxml import etree

from memex.extract.html.dom import HEADINGS, LEAST_PROSE, Element, classes, drop, holds, inside, select, text, weigh

_NEVER_TEXT = ("script", "style", "svg", "iframe", "object", "canvas", "select", "input", "dialog", "hr")
FOR_SCREEN_READERS = {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"}
_UNSEEN = {*FOR_SCREEN_READERS, "hideme", "viewcode-link", "srclink", "mw-editsection"}
_HIDING_STYLE = re.compile(r"(^|;)\s*(display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_FOLDING = re.compile(
    r"(?<![a-z])(tabs?(?![a-z])|tabbed|tab-?(pane|item|content)|pane|collaps|accordion|fold|expand|spoiler|answer|faq"
    r"|footnote|sidenote|toggle|disclosure|read-?more|show-?more|callout)"
)
_SWITCHES = {"x-show", "x-if", "v-show", "v-if", "data-state", "data-tab", "aria-labelledby", "shadowrootmode"}
_POINTERS = ("data-", "aria-controls", "href", "onclick")
_TAB_BAR = re.compile("tablist|tabbed-labels|nav-tabs")
_STREAMED = re.compile(r"""\$R[CSR]\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']""")
_FALLBACK = re.compile(r"(<!--\$\?-->\s*<template [^<>]*>\s*</template>)(?:(?!<!--\$).){0,5000}?<!--/\$-->", re.S)


def without_fallbacks(html: str) -> str:
    """React marks with comments the "Loading…" that a streamed block replaces."""
    return _FALLBACK.sub(r"\1", html) if _STREAMED.search(html) else html


def place_streamed(body: Element) -> None:
    """Do what React's script does: move each block from the end of the page to its placeholder."""
    calls = [call for script in body.iter("script") for call in _STREAMED.findall(script.text or "")]
    by_id = {element.get("id"): element for element in select(body, ".//*[@id]")} if calls else {}
    for names in calls:
        place, block = sorted((by_id.get(name, body) for name in names), key=lambda one: one.tag != "template")
        if place.tag == "template" and block is not body and block not in place.iterancestors():
            for part in reversed(block):
                place.addnext(part)
            drop(place, block.text or "")
            drop(block)


def name_tabs(body: Element) -> None:
    """Put each tab's name on its panel, since the panels come one after another."""
    for bar in [
        one for one in body.iter("div", "ul", "nav") if _TAB_BAR.search(f"{one.get('role')} {one.get('class')}")
    ]:
        tabs = select(bar, ".//*[@role='tab'] | label") or select(bar, ".//a")
        kinds = "@role='tabpanel' or contains(@class, 'tabbed-block') or contains(@class, 'tab-pane')"
        near = (select(around, f"(* | */*)[{kinds}]") for around in list(bar.iterancestors())[:3])
        panels = next(filter(None, near), [])
        if len(panels) == len(tabs):
            for tab, panel in zip(tabs, panels, strict=True):
                panel.insert(0, name := etree.Element("p"))
                etree.SubElement(name, "b").text = text(tab)
                name.tail, panel.text = panel.text, None
                drop(tab)


def strip_unseen(body: Element) -> None:
    """Remove what a reader of the page would never see as text."""
    scripts = [script.text or "" for script in body.iter("script")]

    @cache
    def named() -> set[str]:
        pointers = (str(value) for one in body.iter() for name, value in one.items() if str(name).startswith(_POINTERS))
        return set(re.findall(r"[\w:-]+", " ".join([*pointers, *scripts])))

    for element in list(body.iter(*_NEVER_TEXT)):
        drop(element, " " if element.tag == "hr" else "")
    prose = weigh(body)[0]
    for element in [one for one in body.iterdescendants() if one.attrib or one.tag == "template"]:
        if _is_unseen(element, named, prose):
            drop(element)
        elif element.tag == "template":
            element.tag = "div"
    for element in list(body.iter("button", "noscript")):
        if len(text(element)) > LEAST_PROSE or (element.tag == "button" and _is_worded(element)):
            element.tag = "span" if inside(element, *HEADINGS, "p", "td", "th") else "div"
        else:
            drop(element)


def _is_unseen(element: Element, named: Callable[[], set[str]], prose: int) -> bool:
    names = classes(element)
    if element.tag == "template" or element.get("hidden") is not None or _HIDING_STYLE.search(element.get("style", "")):
        return not _is_revealed(element, named, prose)
    if element.get("aria-hidden") == "true":
        is_block = element.tag not in ("span", "i", "a")
        return not (_is_all_of_a_cell(element) or (is_block and _is_revealed(element, named, prose)))
    if not FOR_SCREEN_READERS.isdisjoint(names) and inside(element, "td", "th") and not inside(element, "a", "button"):
        return False  # the words for an icon
    return not _UNSEEN.isdisjoint(names) and len(text(element)) < 80 and not holds(element, "pre")


def _is_all_of_a_cell(element: Element) -> bool:
    return any(text(cell) == text(element) for cell in select(element, "ancestor::td[1]"))


def _is_revealed(element: Element, named: Callable[[], set[str]], prose: int) -> bool:
    plain, linked = weigh(element)
    if element.tag == "template" and re.search(r"\{\{|\$\{", text(element)):
        return False
    if holds(element, "pre", "main") or element.get("role") == "tabpanel" or element.get("hidden") == "until-found":
        return True
    if plain <= linked or inside(element, "pre"):
        return False
    if plain > LEAST_PROSE and (holds(element, *HEADINGS, "th") or (plain > prose * 0.8 and holds(element, "p"))):
        return True
    around = [element, *list(element.iterancestors("div", "section", "li", "dl", "table", "tr"))[:2]]
    return (
        (bool(element.get("id")) and element.get("id") in named())
        or not _SWITCHES.isdisjoint(element.attrib)
        or any(_FOLDING.search(f"{one.get('class', '')} {one.get('id', '')}".lower()) for one in around)
        or bool(select(element, "preceding-sibling::*[1]/descendant-or-self::*[@aria-expanded or @onclick]"))
        or (element.tag != "span" and bool(select(element, "preceding-sibling::*[1][self::button]")))
        or element.tag == "tr"
    )


def _is_worded(button: Element) -> bool:
    """Whether it is a tab, a heading, the title of a fold or part of a sentence, and not only a control."""
    if button.get("role") == "tab" or any(
        text(one) == text(button) for one in button.iterancestors(*HEADINGS, "th", "dt")
    ):
        return True
    if select(button, "parent::p[text()[normalize-space()]]") or _is_all_of_a_cell(button):
        return True
    folds = select(button, "following-sibling::*[1] | self::*[not(following-sibling::*)]/../following-sibling::*[1]")
    is_fold = button.get("aria-expanded") or _FOLDING.search(button.get("class", "").lower()) or "?" in text(button)
    return bool(is_fold) and any(plain > linked for plain, linked in map(weigh, folds))

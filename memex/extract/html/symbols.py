"""Words for what a page draws: formulas, icons, diagrams, tick boxes and embedded frames."""

import re

from lxml import etree

from memex.extract.formulas import from_mathml
from memex.extract.html.dom import HEADINGS, Element, classes, drop, holds, inside, raw_text, select, text, usable
from memex.extract.html.hidden import FOR_SCREEN_READERS

FRAME = "Embedded frame"
UNNAMED_ICON = "[unnamed icon"
LAYOUT_LOST = "[formula, layout lost:"
_RENDERED = re.compile(r"(^| )(katex|mathjax|mjx[-_]|mwe-math)")
_TEX_ATTRIBUTES = {"data-math", "data-latex", "data-tex"}
_PROSE_INSIDE = ".//p | self::p | .//li | self::*[@data-math='' or @data-math='true' or @data-math='false']"
_ICON_NAME = re.compile(
    r"(?<![a-z])(check(?:mark)?|tick|yes|cross|close|times|xmark|x(?![\w-]*\d)|no(?!-)|minus|dash|warning|lock)(?![a-z])"
)
_ICON_HINTS = ("class", "src", "href", "xlink:href", "name", "data-icon", "data-testid")
_BESIDE_AN_ICON = "../*[self::svg or self::i or self::img or @aria-hidden]"
_SIGNS = frozenset("✓✔✅✗✘✕✖❌⚠")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def spell_formulas(body: Element) -> None:
    """A renderer gives one formula in several forms, some of them hidden. Its TeX stands in for them all."""
    for script in select(body, ".//script[starts-with(@type, 'math/')]"):
        while (drawn := script.getprevious()) is not None and _is_rendered(drawn) and not (drawn.tail or "").strip():
            drop(drawn)
        is_mathml = "mml" in script.get("type", "")
        _replace(script, from_mathml(etree.HTML(f"<math>{script.text}")) if is_mathml else script.text or "")
    for element in [one for one in body.iter() if _is_mathml(one) or _TEX_ATTRIBUTES & set(one.keys())]:
        is_formula = _is_mathml(element) or not select(element, _PROSE_INSIDE)
        if is_formula and body in element.iterancestors():
            stated = next(filter(None, map(element.get, (*sorted(_TEX_ATTRIBUTES), "alttext"))), "")
            notes = (note.text for note in element.iter("annotation") if "tex" in note.get("encoding", "").lower())
            _replace(element, stated or next(notes, "") or from_mathml(element))
    for drawn in [
        one for one in body.iter("mjx-container", "span") if one.tag != "span" or one.get("class") == "katex"
    ]:
        _become(drawn, f"{LAYOUT_LOST} {text(drawn) or drawn.get('aria-label', '')}]")
    for index in body.iter("sub"):
        if text(index).isdecimal() and not inside(index, "pre", "code"):
            _become(index, text(index).translate(_SUBSCRIPTS))


def _is_mathml(element: Element) -> bool:
    return str(element.tag).rpartition(":")[2] == "math"


def _is_rendered(element: Element) -> bool:
    return bool(_RENDERED.search(" ".join([str(element.tag), *classes(element)])))


def _is_drawing(element: Element) -> bool:
    is_picture = element.tag in ("svg", "img", "nobr") or element.get("aria-hidden") == "true"
    return (is_picture or _is_rendered(element)) and not holds(element, "math", "script")


def _replace(source: Element, tex: str) -> None:
    whole = source
    while (parent := whole.getparent()) is not None and (parent.tag == "span" or _is_rendered(parent)):
        # A paragraph may have a class such as `mathjax` too, so all else in it must be a drawing of the formula.
        others = (other for other in parent if other is not whole)
        if select(parent, "self::body | self::*[text()[normalize-space()]]") or not all(map(_is_drawing, others)):
            break
        whole = parent
    _become(whole, f"${' '.join(tex.split())}$" if tex.strip() else "")


def _become(element: Element, words: str) -> None:
    tag = "div" if element.tag in ("div", "p") else "span"
    element[:] = []
    element.attrib.clear()
    element.tag, element.text = tag, usable(words)


def label_pictures(body: Element) -> None:
    for picture in select(body, ".//svg[not(ancestor::svg)]"):
        etree.strip_elements(picture, "style", "script", with_tail=False)
        pieces = list(dict.fromkeys(filter(None, map(text, picture.iter("title", "desc", "text", "foreignobject")))))
        if len(pieces) > 2 and not inside(picture, "a", "button"):
            _become(picture, f"[diagram: {'; '.join(pieces)}]")
    # In a list of features, an icon may be all that tells "included" from "not included".
    for words in list(body.iter("span")):
        is_sign = words.get("aria-hidden") and text(words) in _SIGNS
        is_label = FOR_SCREEN_READERS.intersection(classes(words)) and select(words, _BESIDE_AN_ICON)
        if (is_sign or is_label) and inside(words, "li", "p") and not inside(words, "a", "button"):
            _become(words, f" {text(words)} ")
    drawings: dict[bytes, int] = {}
    for icon in list(filter(_is_picture, body.iter())):
        if not inside(icon, "svg", "pre", *HEADINGS) and (label := _label(icon)):
            if label == UNNAMED_ICON:  # a tick and a cross must not read alike
                label += f" {drawings.setdefault(etree.tostring(icon, with_tail=False), len(drawings) + 1)}]"
            _become(icon, f" {label} ")
    for struck in select(body, ".//span[contains(@style, 'line-through') or contains(@class, 'line-through')]"):
        struck.tag = "span" if ":line-through" in struck.get("class", "") else "s"  # as in hover:line-through
    for box in select(body, ".//input[@type='checkbox'][ancestor::td or (@disabled and ancestor::li)]"):
        _become(box, "[ ] " if box.get("checked") is None else "[x] ")
    for frame in list(body.iter("iframe", "object")):
        source, name = frame.get("src") or frame.get("data", ""), usable(frame.get("title", ""))
        is_shown = not {frame.get("width"), frame.get("height")} & {"0", "1"} and not inside(frame, "noscript")
        if is_shown and source and not source.startswith(("about:", "javascript:", "data:")):
            frame[:] = []
            frame.tag, frame.text = "a", f"{FRAME}: {name}" if name else FRAME
            frame.set("href", usable(source))


def _is_picture(element: Element) -> bool:
    if element.tag in ("svg", "img"):
        return not element.get("alt", "").strip()
    is_empty = not (element.text or "").strip() and (not len(element) or element.get("role") == "img")
    return is_empty and (element.tag in ("i", "span", "div") or "-" in str(element.tag))


def _label(icon: Element) -> str:
    cell = next(icon.iterancestors("td", "th"), None)
    is_alone = cell is not None and text(cell) in ("", text(icon))
    if not is_alone and (inside(icon, "a", "button") or icon.get("aria-hidden") == "true"):
        return ""
    holders = [icon, *(icon.iterancestors("span", "div", "a", "td") if is_alone else ())][:3]
    stated = (holder.get(name, "") for holder in holders for name in ("aria-label", "title", "data-tooltip"))
    label = next(filter(None, stated), "") or raw_text(icon).strip()
    if is_alone and not label:
        hints = " ".join(part.get(name, "") for part in icon.iter() for name in _ICON_HINTS).lower()
        is_icon = icon.tag in ("svg", "img", "i") or "icon" in f"{icon.tag!s} {hints}"
        named = _ICON_NAME.search(hints) if is_icon else None
        is_in_data = icon.tag in ("svg", "img") and select(icon, "ancestor::table[1]//th")
        return f"[{named[1]} icon]" if named else UNNAMED_ICON if is_in_data else ""
    return label if is_alone or inside(icon, "p", "li", "td", "th", "dd", "figure") else ""

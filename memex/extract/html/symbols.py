"""Words for what a page draws: formulas, icons, diagrams, tick boxes and embedded frames."""

import re

from lxml import etree

from memex.extract.formulas import from_mathml
from memex.extract.html.dom import HEADINGS, Element, classes, drop, holds, inside, raw_text, select, text

FRAME = "Embedded frame"
LAYOUT_LOST = "[formula, layout lost:"
_RENDERED = re.compile(r"(^| )(katex|mathjax|mjx[-_]|mwe-math)")
_TEX_ATTRIBUTES = ("data-math", "data-latex", "data-tex")
_PROSE_INSIDE = ".//p | self::p | .//li | self::*[@data-math='' or @data-math='true' or @data-math='false']"
_ICON_NAME = re.compile(
    r"(?<![a-z])(check(?:mark)?|tick|yes|cross|close|times|xmark|x(?![\w-]*\d)|no(?!-)|minus|dash|warning|lock)(?![a-z])"
)
_ICON_HINTS = ("class", "src", "href", "xlink:href", "name", "data-icon", "data-testid")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def spell_formulas(body: Element) -> None:
    """A renderer gives one formula in several forms, some of them hidden. Its TeX stands in for them all."""
    for script in select(body, ".//script[starts-with(@type, 'math/')]"):
        while (drawn := script.getprevious()) is not None and _is_rendered(drawn) and not (drawn.tail or "").strip():
            drop(drawn)
        is_mathml = "mml" in script.get("type", "")
        _replace(script, from_mathml(etree.HTML(f"<math>{script.text}")) if is_mathml else script.text or "")
    sources = " or ".join(f"@{name}" for name in _TEX_ATTRIBUTES)
    for element in select(body, f".//*[{sources} or name() = 'math' or substring-after(name(), ':') = 'math']"):
        is_formula = str(element.tag).endswith("math") or not select(element, _PROSE_INSIDE)
        if is_formula and body in element.iterancestors():
            stated = next(filter(None, map(element.get, (*_TEX_ATTRIBUTES, "alttext"))), "")
            notes = (note.text for note in element.iter("annotation") if "tex" in note.get("encoding", "").lower())
            _replace(element, stated or next(notes, "") or from_mathml(element))
    for drawn in select(body, ".//mjx-container | .//span[@class='katex']"):
        _become(drawn, f"{LAYOUT_LOST} {text(drawn) or drawn.get('aria-label', '')}]")
    for index in body.iter("sub"):
        if text(index).isdecimal() and not inside(index, "pre", "code"):
            _become(index, text(index).translate(_SUBSCRIPTS))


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
    element.tag, element.text = tag, words


def label_pictures(body: Element) -> None:
    for picture in select(body, ".//svg[not(ancestor::svg)]"):
        etree.strip_elements(picture, "style", "script", with_tail=False)
        pieces = list(dict.fromkeys(filter(None, map(text, picture.iter("title", "desc", "text", "foreignobject")))))
        if len(pieces) > 2 and not inside(picture, "a", "button"):
            _become(picture, f"[diagram: {'; '.join(pieces)}]")
    for icon in select(body, ".//svg | .//img[not(normalize-space(@alt))] | .//*[not(*)][not(normalize-space())]"):
        is_icon = icon.tag in ("svg", "img", "i", "span", "div", "use") or "-" in str(icon.tag)
        if is_icon and not inside(icon, "svg", "pre", *HEADINGS) and (label := _label(icon)):
            _become(icon, f" {label} ")
    for box in select(body, "(.//li | .//td)//input[@type='checkbox'][not(ancestor::nav)][@disabled or ancestor::td]"):
        _become(box, "[ ] " if box.get("checked") is None else "[x] ")
    for frame in select(body, ".//iframe[@src][not(ancestor::noscript)] | .//embed[@src] | .//object[@data]"):
        source, name = frame.get("src") or frame.get("data", ""), frame.get("title", "")
        if not {frame.get("width"), frame.get("height")} & {"0", "1"} and not source.startswith("about:"):
            frame[:] = []
            frame.tag, frame.text = "a", f"{FRAME}: {name}" if name else FRAME
            frame.set("href", source)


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
        return f"[{named[1]} icon]" if named else "[icon]" if is_in_data else ""
    return label if is_alone or inside(icon, "p", "li", "td", "th", "dd", "figure") else ""

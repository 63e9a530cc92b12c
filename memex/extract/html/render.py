"""A tidied element as Markdown."""

import re
from urllib.parse import urljoin

import html_to_markdown as converter
from lxml import etree

from memex.extract.html.dom import HEADINGS, Element, drop, inside, select, text
from memex.extract.html.headings import heading_line, heading_text
from memex.extract.html.list_labels import spelt
from memex.extract.html.samples import code_blocks

_OPTIONS = converter.ConversionOptions(
    extract_metadata=False,
    compact_tables=True,
    bullets="-",
    sup_symbol="^",
    sub_symbol="~",
    expand_abbreviations=False,
    preprocessing=converter.PreprocessingOptions(enabled=False),
)
_KEPT_ATTRIBUTES = ("href", "src", "alt", "start")
_RENAMED = {"tt": "code", "samp": "code", "center": "div", "form": "div", "font": "span"}
_PLAIN_BLOCKS = ("main", "body", "nav", "header", "footer", "aside", "section", "article")
_MARK = re.compile(r"(?:^[ \t>]*(?:- +)?|[ \t]*)[*_]*\ufdd0(\d+)\ufdd1[*_]*[ \t]*", re.M)
DEEPEST = 40


def absolute(base: str, link: str) -> str:
    try:
        return urljoin(base, re.sub(r"[\x00-\x1f]", "", link.strip()))
    except ValueError:
        return ""


def render(content: Element, base: str) -> str:
    """The converter would alter and indent code and headings, so it gets marks in their place."""
    _flatten(content)
    _label_items(content)
    # Code and headings are given as plain text, where 2<sup>31</sup> would read as 231.
    for power in select(content, ".//sup[not(.//a)]"):
        if inside(power, "pre", "code", "tt", *HEADINGS) and re.search(r"\w", words := text(power)):
            drop(power, f"^{words}^")
    blocks = _set_aside(content, base)
    _simplify(content, base)
    html = etree.tostring(content, method="html", encoding="unicode", with_tail=False)
    # The converter doubles backslashes, which changes TeX, patterns and Windows paths for a reader of the source.
    converted = converter.convert(re.sub(r"[ \t\n]+", " ", html).replace("\\", "\ufdd2"), _OPTIONS).content or ""
    pieces = _MARK.split(converted.replace("\ufdd2", "\\"))
    parts = (blocks[int(piece)] if position % 2 else _tidy(piece) for position, piece in enumerate(pieces))
    return "\n\n".join(part for part in parts if part)


def _tidy(prose: str) -> str:
    prose = re.sub(r"\A(?:[ \t>]*\n)+", "", prose.replace("\xa0", " ")).rstrip()
    while prose.endswith("\n>"):
        prose = prose[:-2].rstrip()
    # What follows a code block in a nested list would now be read as indented code.
    return re.sub(r"\n( *\n)+", "\n\n", re.sub(r"(?m)^ {4}", "", prose) if prose.startswith("    ") else prose)


def _flatten(content: Element) -> None:
    """Unclosed tags nest without end, and the converter gives up on what lies too deep."""
    level = list(content)
    for _ in range(DEEPEST):
        level = [child for element in level for child in element]
    for element in level:
        for wrapper in list(element.iterdescendants()):
            if wrapper.tag not in (*HEADINGS, "pre", "a", "code", "br", "table", "tr", "td", "th"):
                if wrapper.tag in ("p", "div", "li", "dt", "dd") and not inside(wrapper, "pre"):
                    wrapper.insert(0, etree.Element("br"))
                    wrapper[0].tail, wrapper.text = wrapper.text, None
                wrapper.tag = "unwrapped"
        etree.strip_tags(element, "unwrapped")


def _label_items(content: Element) -> None:
    """Markdown only counts up in digits, but a text refers to its clauses as the page labels them."""
    for listing in select(content, ".//ol[@type != '1' or @reversed or li/@value]"):
        items, step = listing.findall("li"), 1 if listing.get("reversed") is None else -1
        count = _number(listing.get("start"), 1 if step > 0 else len(items))
        listing.tag = "ul"
        for item in items:
            count = _number(item.get("value"), count)
            first = item[0] if len(item) and item[0].tag == "p" and not (item.text or "").strip() else item
            first.text = f"({spelt(count, listing.get('type', '1'))}) {first.text or ''}"
            count += step


def _number(stated: str | None, otherwise: int) -> int:
    return int(stated) if stated and re.fullmatch("[0-9]{1,9}", stated) else otherwise


def _heading(heading: Element, base: str) -> str:
    """A heading that is a link to another page, as on a card, has the address below it."""
    if not heading_text(heading):
        return ""
    links = [*heading.iterancestors("a"), *(link for link in heading.iter("a") if text(link) == text(heading))]
    target = absolute(base, links[0].get("href", "")) if links else ""
    leads_away = target.startswith("http") and target.partition("#")[0] != base
    return heading_line(heading) + (f"\n\n<{target}>" if leads_away else "")


def _set_aside(content: Element, base: str) -> list[str]:
    blocks: list[str] = []
    for element in list(content.iter("pre", *HEADINGS)):
        if element.getparent() is None or inside(element, "pre"):
            continue
        blocks.append(code_blocks(element) if element.tag == "pre" else _heading(element, base))
        for wrapper in element.iterancestors("a", "b", "i", "em", "strong", "code", "tt", "summary", "dt"):
            wrapper.tag = "div"
        element[:] = []
        element.tag, element.text = "p", f"\ufdd0{len(blocks) - 1}\ufdd1"
    return blocks


def _simplify(content: Element, base: str) -> None:
    content.tag = "div"
    for image in list(content.iter("img")):
        source = image.get("src", "")
        if not image.get("alt", "").strip() or not source or source.startswith("data:"):
            drop(image, image.get("alt", "") if image.get("alt", "").isprintable() else "")
    for element in content.iter():
        tag = str(element.tag)
        element.tag = "div" if tag in _PLAIN_BLOCKS else _RENAMED.get(tag, tag if tag.isalnum() else "span")
        kept = {name: value for name in _KEPT_ATTRIBUTES if (value := element.get(name)) and value.isprintable()}
        element.attrib.clear()
        for name, value in kept.items():
            is_link = name in ("href", "src") and not value.startswith("#")
            target = absolute(base, value) if is_link else value
            element.set(name, target.removeprefix(base) if target.startswith(f"{base}#") else target)
    for link in list(content.iter("a")):
        target = link.get("href", "")
        if target in ("", "#") or target.lower().startswith(("javascript:", "data:")) or not (text(link) or len(link)):
            link.tag = "span"
    # Markdown has no markup inside code, so a link that is all of the code goes around it.
    for code in select(content, ".//code[*]"):
        whole = next((link for link in code.iter("a") if text(link) == text(code)), None)
        for line_break in code.iter("br"):
            line_break.text = " "
        words = "".join(map(str, code.itertext()))
        code[:] = []
        code.text = words
        if whole is not None:
            code.tag, code.text = "a", None
            code.set("href", whole.get("href", ""))
            etree.SubElement(code, "code").text = words
    etree.strip_tags(content, "span")

"""A Word file through mammoth, which gives HTML, and then through the renderer of web pages."""

import re
from collections.abc import Iterator

import mammoth
from lxml import etree

from memex.extract.formulas import Element, from_office
from memex.extract.html import dom, tables
from memex.extract.html.render import render
from memex.extract.office.numbering import Numbering, W, value
from memex.extract.office.package import UNREAD, Package, as_drawn, paragraphs
from memex.extract.page import Page

_CODE_STYLE = re.compile(r"(?i)\b(source ?code|code ?(block|sample)?|preformatted( text)?|listing)$")
_STYLE_MAP = """
p.Code => pre:separator('\\n')
comment-reference => sup
"""
_LONGEST_BOLD_HEADING = 80
_KNOWN_AS = {f"{W}cr": f"{W}br", f"{W}dstrike": f"{W}strike"}


def convert(package: Package) -> Page:
    styles = {style.get(f"{W}styleId", ""): style for style in package.tree("word/styles.xml").iter(f"{W}style")}
    numbering, title = Numbering(package.tree("word/numbering.xml")), ""
    for name in package.names(r"word/(document\d*|footnotes|endnotes|comments)\.xml"):
        root = package.tree(name)
        _lift_text_boxes(root)
        _keep_unknown_content(root)
        for paragraph in root.iter(f"{W}p"):
            inherited = _style_chain(paragraph, styles)
            if not title and value(inherited[1:2], "name").lower() == "title":
                title = " ".join(paragraphs(paragraph))
            _make_explicit(paragraph, inherited, numbering)
        package.parts[name] = etree.tostring(root)
    pictures = mammoth.images.img_element(lambda image: {})
    html = mammoth.convert_to_html(
        package.file(), style_map=_STYLE_MAP, include_embedded_style_map=False, convert_image=pictures
    ).value
    body = dom.select(dom.parse(html), "body")[0]
    for box in list(body.iter("input")):
        dom.drop(box, "[ ] " if box.get("checked") is None else "[x] ")
    _add_headings(body)
    tables.normalize_tables(body)
    parts = [
        re.sub(r"(?m)^(\d+)\\([.)])", r"\1\2", render(body, "")),  # the renderer escapes our numbers
        *_charts(package),
        package.section("Text in diagrams", r"word/diagrams/data\d*\.xml"),
        package.section("Headers and footers", r"word/(header|footer)\d*\.xml"),
    ]
    return Page(title, "\n\n".join(filter(None, parts)) + "\n")


def _charts(package: Package) -> Iterator[str]:
    if names := package.names(r"word/charts/chart\d*\.xml"):
        from memex.extract.office import charts  # it loads openpyxl, which is slow

        yield "# Charts"
        yield from (block for name in names for block in charts.blocks(package.tree(name)))


def _lift_text_boxes(root: Element) -> None:
    """Put each box's text after its paragraph. mammoth finds it only in the older form of a few shapes."""
    for forms in reversed(list(root.iter("{*}AlternateContent"))):
        # The forms repeat each other, but the older one may be a mere picture.
        forms[:] = list(max(list(forms)[::-1], key=lambda form: bool(paragraphs(form)), default=forms))
    etree.strip_tags(root, "{*}AlternateContent")
    for box in reversed(list(root.iter(f"{W}txbxContent"))):
        if not dom.inside(box, f"{W}del", f"{W}moveFrom"):
            for part in reversed(box):
                next(box.iterancestors(f"{W}p"), box).addnext(part)


def _keep_unknown_content(root: Element) -> None:
    """mammoth drops an element that it does not know, with its text or its meaning."""
    for formula in list(root.iter("{*}oMath")):
        tex = f"${from_office(formula)}$"
        formula.clear()
        formula.tag = f"{W}r"
        etree.SubElement(formula, f"{W}t").text = tex
    for embedded in list(root.iter(f"{W}object", f"{W}altChunk")):
        is_block = embedded.tag == f"{W}altChunk"
        embedded.clear()
        embedded.tag = f"{W}p" if is_block else f"{W}r"
        etree.SubElement(embedded, f"{W}t").text = UNREAD
    etree.strip_tags(root, "{*}oMathPara", *(W + name for name in ("fldSimple", "dir", "bdo", "ruby", "rubyBase")))
    for element in root.iter(*_KNOWN_AS):
        element.tag = _KNOWN_AS[str(element.tag)]
    for skipped in list(root.iter(f"{W}gridBefore")):
        for _ in range(min(int(skipped.get(f"{W}val", 0)), tables.WIDEST_SPAN)):
            next(skipped.iterancestors()).addnext(etree.Element(f"{W}tc"))
    for fonts in root.iter(f"{W}rFonts"):
        for piece in fonts.iterfind(f"../../{W}t"):
            piece.text = as_drawn(piece.text or "", fonts.get(f"{W}ascii", ""))


def _style_chain(paragraph: Element, styles: dict[str, Element]) -> list[Element]:
    """The paragraph, its style, the style that this is based on, and so on."""
    chain, name = [paragraph], value([paragraph], "pPr/pStyle")
    while name in styles and styles[name] not in chain:
        chain.append(styles[name])
        name = value([styles[name]], "basedOn")
    return chain


def _make_explicit(paragraph: Element, inherited: list[Element], numbering: Numbering) -> None:
    """Write into the paragraph what Word works out from its styles: its number, and whether it is a heading or code."""
    name, outline = value(inherited[1:2], "name"), value(inherited, "pPr/outlineLvl")
    is_deleted = paragraph.find(f"{W}pPr/{W}rPr/{W}del") is not None
    label = "" if is_deleted else numbering.label(inherited)
    if name.lower() == "title" or (outline.isdecimal() and int(outline) < 9):
        _set(paragraph, "pPr/pStyle", f"Heading{min(int(outline or 0) + 1, 6)}")
    elif _CODE_STYLE.search(name):
        _set(paragraph, "pPr/pStyle", "Code")
    elif label and not name.lower().startswith("heading"):
        _set(paragraph, "pPr/pStyle", "Normal")
    if label:
        paragraph.insert(0, run := etree.Element(f"{W}r"))
        etree.SubElement(run, f"{W}t").text = f"{label} "
        etree.strip_elements(paragraph.findall(f"{W}pPr")[0], f"{W}numPr")


def _set(element: Element, path: str, setting: str) -> None:
    for name in path.split("/"):
        found = element.find(W + name)
        element = etree.SubElement(element, W + name) if found is None else found
    element.set(f"{W}val", setting)


def _add_headings(body: Element) -> None:
    if not dom.holds(body, *dom.HEADINGS):
        # Many writers make a heading with the bold button.
        for line in dom.select(body, "p[strong]"):
            words = dom.text(line)
            if len(words) <= _LONGEST_BOLD_HEADING and words.endswith(dom.text(line[-1])) and len(line) == 1:
                line.tag = "h2" if re.fullmatch(r"[\d. ]*", line.text or "") else "p"
    for title, path in (("Notes", "ol[li[contains(@id, 'note-')]]"), ("Comments", "dl[dt[starts-with(@id, 'comm')]]")):
        for listing in dom.select(body, path):
            listing.addprevious(heading := etree.Element("h1"))
            heading.text = title
    for link in dom.select(body, ".//a[starts-with(@href, '#')]"):
        if dom.text(link) == "↑":
            dom.drop(link)
        link.tag = "span"
    for picture in dom.select(body, ".//img"):
        picture.set("alt", " ".join(f"[picture: {picture.get('alt', '')}".split()).removesuffix(":") + "]")

"""A presentation through python-pptx: a section for each slide, with its notes and comments."""

from collections.abc import Iterator
from typing import Any

import pptx
from lxml import etree
from pptx.shapes.group import GroupShape

from memex.extract.html.list_labels import spelt
from memex.extract.office import charts
from memex.extract.office.package import UNREAD, Package, paragraphs, parse, text_of
from memex.extract.page import Page
from memex.text import markdown

_FIRST = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def convert(package: Package) -> Page:
    parts = []
    for number, slide in enumerate(pptx.Presentation(package.file()).slides, 1):
        # python-pptx passes over a shape that has a newer and an older form, as one with a formula does.
        for forms in list(slide.element.iter("{*}AlternateContent")):
            for shape in forms.findall("{*}Choice/*"):
                forms.addprevious(shape)
            forms.getparent().remove(forms)
        etree.strip_elements(slide.element, "{*}contentPart")  # it fails on a stroke of ink
        title = slide.shapes.title
        words = " ".join(paragraphs(title.element)) if title is not None else ""
        hidden = " (hidden)" if slide.element.get("show") in ("0", "false") else ""
        parts.append(f"# Slide {number}{hidden}{f': {words}' if words else ''} {{#slide={number}}}")
        parts += [block for shape in slide.shapes if shape != title for block in _blocks(shape)]
        parts += _attached(slide)
    return Page("", "\n\n".join(filter(None, parts)) + "\n")


def _blocks(shape: Any) -> Iterator[str]:
    if isinstance(shape, GroupShape):
        for member in shape.shapes:
            yield from _blocks(member)
    elif getattr(shape, "has_table", False):
        yield _table(shape.table)
    elif getattr(shape, "has_chart", False):
        yield from charts.blocks(parse(shape.chart_part.blob))
    elif paragraphs(shape.element):
        yield _text(shape)
    elif shape.element.xpath("*/*[local-name() = 'graphicData'][not(contains(@uri, '/diagram'))]"):
        yield UNREAD
    elif description := " ".join(shape.element.xpath("string(*/p:cNvPr/@descr)").split()):
        yield f"[picture: {description}]"
    elif shape.element.tag.endswith("}pic"):
        yield "[picture]"


def _text(shape: Any) -> str:
    lines = []
    counts: dict[int, int] = {}
    for paragraph in shape.element.iter("{*}p"):
        if (text := text_of(paragraph).rstrip()).strip():
            depth = max((int(style.get("lvl", 0)) for style in paragraph.iterfind("{*}pPr")), default=0)
            counts = {level: count for level, count in counts.items() if level <= depth}
            if (numbered := paragraph.find("{*}pPr/{*}buAutoNum")) is None:
                counts.pop(depth, None)
            else:
                counts[depth] = max(counts.get(depth, 0) + 1, int(numbered.get("startAt", 1)))
                text = f"({spelt(counts[depth], _FIRST.get(numbered.get('type', '')[:7], '1'))}) {text}"
            names = (link.xpath("string(@*[local-name()='id'])") for link in paragraph.iter("{*}hlinkClick"))
            links = (shape.part.rels[name] for name in dict.fromkeys(names) if name in shape.part.rels)
            targets = (link.target_ref for link in links if link.is_external)
            text += "".join(f" <{target}>" for target in targets if target not in text)
            lines.append(f"{'  ' * depth}- {text}" if depth else text)
    return markdown.as_prose("\n".join(lines))


def _table(table: Any) -> str:
    cells = [list(row.cells) for row in table.rows]
    texts = [[" ".join(paragraphs(cell._tc)) for cell in row] for row in cells]
    for top, row in enumerate(cells):
        for left, cell in enumerate(row):
            for covered in texts[top : top + cell.span_height] if cell.is_merge_origin else ():
                covered[left : left + cell.span_width] = [texts[top][left]] * len(covered[left:][: cell.span_width])
    return markdown.table(texts)


def _attached(slide: Any) -> Iterator[str]:
    for relation in slide.part.rels.values():
        kind = relation.reltype.rpartition("/")[2]
        if kind == "diagramData":
            yield "\n".join(f"- {text}" for text in paragraphs(parse(relation.target_part.blob)))
        elif kind == "comments":
            comments = parse(relation.target_part.blob)
            texts = [*paragraphs(comments), *(" ".join((old.text or "").split()) for old in comments.iter("{*}text"))]
            yield from (f"Comment: {text}" for text in texts)
    if slide.has_notes_slide:
        notes = slide.notes_slide
        # The other placeholders are the printed page's header, date and number.
        shapes = (shape for shape in notes.shapes if shape == notes.notes_placeholder or not shape.is_placeholder)
        yield from (f"Notes: {block}" for shape in shapes for block in _blocks(shape))

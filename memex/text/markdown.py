"""Where the blocks, headings, code and links of a Markdown text are, as markdown-it-py reads it.

Every place is a pair of offsets into the text as it was given, so a caller cuts and quotes the text itself.
Hooks import this module, so the parser loads on first use.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline

_KINDS = {
    "paragraph_open": "paragraph",
    "heading_open": "heading",
    "table_open": "table",
    "fence": "fence",
    "code_block": "indented",
    "html_block": "comment",
    "definition": "definition",
    "hr": "rule",
}
_PROSE = ("paragraph", "heading", "table")
_LINE_END = re.compile(r"\r\n?|\n")
_ANCHOR = re.compile(r"\{ ?#[^\s{}]{1,500} ?\}$")


class Block(NamedTuple):
    """Whole lines, with the marks of any list or quotation around them, and with the last line end."""

    start: int
    end: int
    kind: str
    """`paragraph`, `heading`, `table`, `fence`, `indented`, `comment`, `definition` or `rule`."""
    info: str = ""
    """A heading's text, or the address that a definition gives."""
    level: int = 0
    """A heading's level."""
    nested: bool = False
    """Whether it stands in a list or a quotation."""


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    title: str
    """Without a closing `{#anchor}`."""


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    """`link`, `image`, `autolink`, `code`, or `definition` for a line such as `[label]: target`."""
    label: str
    """As it is written."""
    target: str = ""


def blocks(text: str) -> list[Block]:
    """The innermost blocks, in order. A fence that is never closed runs to the end of what holds it."""
    starts = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
    tokens = _parser().block.parse(_LINE_END.sub("\n", text), _parser(), {}, []) or []
    found = []
    for number, token in enumerate(tokens):
        if token.map and (kind := _KINDS.get(token.type)):
            info = tokens[number + 1].content if kind == "heading" else token.meta.get("url", "")
            level = int(token.tag[1]) if kind == "heading" else 0
            found.append(Block(starts[token.map[0]], starts[token.map[1]], kind, info, level, token.level > 0))
    return found


def fences(text: str) -> list[Block]:
    return [block for block in blocks(text) if block.kind == "fence"] if "```" in text or "~~~" in text else []


def headings(text: str) -> list[Heading]:
    """The headings that divide the text, so none inside a list or a quotation."""
    found = (block for block in blocks(text) if block.kind == "heading" and not block.nested)
    return [Heading(one.start, one.end, one.level, _ANCHOR.sub("", one.info).rstrip()) for one in found]


def links(text: str) -> list[Span]:
    """Links, images and definitions, in order. Code and comments hold none.

    A link by reference is found at its definition, where its address is written.
    """
    has_any = "](" in text or "]:" in text or "<" in text
    return [span for span in _spans(text) if span.kind != "code"] if has_any else []


def code(text: str) -> list[Span]:
    """Fences, indented code and code between backticks, in order."""
    return [span for span in _spans(text) if span.kind == "code"]


def without_links(text: str, keep: Callable[[Span], object] = lambda link: False) -> str:
    """`text` with each link and image as its label alone, apart from those that `keep` accepts."""
    found = [span for span in links(text) if span.kind in ("link", "image") and not keep(span)] if "](" in text else []
    return replaced(text, found, lambda link: without_links(link.label))


def replaced(text: str, places: Iterable[Any], by: Callable[[Any], str] = lambda place: "") -> str:
    """`text` with each of some blocks or spans, given in order, replaced. One inside another is passed over."""
    pieces, position = [], 0
    for place in places:
        if place.start >= position:
            pieces += [text[position : place.start], by(place)]
            position = place.end
    return "".join(pieces) + text[position:]


def fenced(code: str, language: str = "") -> str:
    """`code` between fences that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    lines = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in [lines[0], ["---"] * len(lines[0]), *lines[1:]])


def as_prose(text: str) -> str:
    """Plain text with a backslash before each line that would read as a heading or a fence."""
    return re.sub(r"(?m)^[ \t>]*(?=#{1,6}\s|```|~~~|<!--|[-=]{3,}\s*$)", r"\\", text)


def _spans(text: str) -> Iterator[Span]:
    for block in blocks(text):
        source = text[block.start : block.end]
        if block.kind == "definition":
            start, label = source.index("["), source.partition("[")[2].partition("]:")[0]
            yield Span(block.start + start, block.start + len(source.rstrip()), "definition", label, block.info)
        elif block.kind in ("fence", "indented"):
            yield Span(block.start, block.end, "code", source)
        elif block.kind in _PROSE and ("](" in source or "`" in source or "<" in source):
            # The source is parsed, and not the block's stripped content, so that offsets are the text's own.
            spans: list[Span] = []
            _parser().inline.parse(source, _parser(), {"source": source, "spans": spans}, [])
            for span in sorted(spans):
                yield span._replace(start=block.start + span.start, end=block.start + span.end)


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt, rules_block, rules_inline

    def comment(state: StateBlock, first: int, last: int, silent: bool) -> bool:
        # In MDX and in READMEs, fences and headings follow tags such as <Tabs> with no blank line between.
        opens = state.src.startswith("<!--", state.bMarks[first] + state.tShift[first])
        return opens and rules_block.html_block(state, first, last, silent)

    parser = MarkdownIt("commonmark", {"inline_definitions": True, "maxNesting": 60}).enable("table")
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    parser.block.ruler.at("html_block", comment, {"alt": ["paragraph", "reference", "blockquote"]})
    parser.inline.ruler.disable(["emphasis", "entity", "newline"])
    parser.inline.ruler2.enableOnly([])
    parser.inline.ruler.at("link", _recording(rules_inline.link, "link"))
    parser.inline.ruler.at("image", _recording(rules_inline.image, "image"))
    parser.inline.ruler.at("autolink", _recording(rules_inline.autolink, "autolink"))
    parser.inline.ruler.at("backticks", _recording(rules_inline.backtick, "code"))
    return parser


def _recording(rule: Callable[[StateInline, bool], bool], kind: str) -> Callable[[StateInline, bool], bool]:
    """markdown-it gives inline tokens no place, so this notes where `rule` started and stopped."""

    def record(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        token = next((token for token in state.tokens[count:] if token.type != "text"), None)
        if token and state.src is state.env["source"]:
            label = state.src[start : state.pos]
            if kind in ("link", "image"):
                opening = state.src.index("[", start)
                label = state.src[opening + 1 : state.md.helpers.parseLinkLabel(state, opening)]
            target = token.attrs.get("href") or token.attrs.get("src") or ""
            state.env["spans"].append(Span(start, state.pos, kind, label, str(target)))
        return True

    return record

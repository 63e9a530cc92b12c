"""Splitting text into passages: the rows of the index. Joined in order, they are the text again.

A section is what stands under one heading, or one definition. A long one is indexed as several
passages, which share the section's number and are read back together.
"""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from memex.search.terms import CUT, HEADING_SEPARATOR

PASSAGE = 4000
"""Characters in a passage, unless a code fence makes it longer."""
SECTION = 20_000
"""A longer section goes on under a further number, so that one read gives a section whole."""
NUMBERS = 36**4

Span = tuple[int, int]

# markdown-it-py takes twenty times as long, on all that is indexed. So headings are found by pattern, and a test holds
# the two equal. The patterns start at a line break, not at `^`, because `re` skips to a literal far more quickly.
_STRUCTURE = re.compile(
    r"\n(?:(?P<hashes> {0,3}#{1,6})[ \t]+(?P<title>[^\n]*)"
    r"|[ \t>]*+(?:(?:[-*+]|\d+[.)]) +)?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)"
    r"|(?P<rule>={3,}|-{3,})[ \t]*(?=\n|\Z))"
)
_UNDERLINE = re.compile(
    r"\n(([-=~^\"*#+])\2{2,}+)[ \t]*(?=\n|\Z)|\n(={1,6}|#{1,6}) +(\S[^\n]*)"
    r"|\n( {0,4})\.\. (?:c:|py:)?(?:\w*(?:function|method)|class|exception|decorator|data|attribute):: ([^\n]+)"
)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w\"'#-])(.{0,8000}?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_OPENING = re.compile(r"\s*+(?:#{1,6}[ \t][^\n]*+|(?:[-=*#]{3,}\n)?[^\n]++\n([-=^\"*#+])\1{2,}+[ \t]*+)\n\s*+(?=\S)")
_ANCHOR = re.compile(r"\{ ?#([^\s{}]+) ?\}$|<a (?:name|id)=\"([^\s\"]+)\"></a>")
_ESCAPE = re.compile(r"\\([-.()_*#+!\[\]])")
_LINK = re.compile(r"\[([^\[\]\n]*+)\]\((?P<address>(?:[^()\s]++|\([^()\s]*+\))*+)(?: \"[^\"\n]*+\")?\)")
_UNREAD = re.compile(
    r"\]\((?=https?:|#|[^()\s]*(?:/|\.(?:md|html?)\b))(?:[^()\s]|\([^()\s]*+\))++\)"
    r"|<!--(?:(?!-->|<!--|```).)*+-->",
    re.DOTALL,
)


class Heading(NamedTuple):
    start: int
    level: int
    title: str
    anchor: str = ""


class Passage(NamedTuple):
    number: int
    heading: str
    level: int
    anchor: str
    first_line: int
    text: str
    searched: bool = True


def split_markdown(text: str) -> list[Passage]:
    matter = _FRONT_MATTER.match(text)
    start = matter.end() if matter and ":" in matter[1] else 0
    headings, fences = _markdown_structure(text, start)
    return assemble(text, headings, fences)


def split_plain(text: str) -> list[Passage]:
    """For text with underlined headings, Sphinx's definitions, AsciiDoc's headings, or none."""
    headings, styles = [], []
    for match in _UNDERLINE.finditer(f"\n{text}"):
        if match[6]:
            headings.append(_heading(match.start(), 8 if match[5] else 7, match[6].partition("(")[0]))
            continue
        if match[3]:
            if match.start() < 2 or text[match.start() - 2] == "\n":
                headings.append(_heading(match.start(), len(match[3]), match[4]))
            continue
        start, title = _line_before(text, match.start())
        if re.search(r"\w", title) and not title[0].isspace() and len(title.rstrip()) <= len(match[1]) + 2:
            over_start, over = _line_before(text, start)
            style = (match[2], over.rstrip() == match[1])
            start = over_start if style[1] else start
            if (style[1] or not over.strip()) and (not headings or headings[-1].start < start):
                styles += [] if style in styles else [style]
                headings.append(_heading(start, styles.index(style) + 1, title))
    return assemble(text, headings)


def front_matter(text: str) -> dict[str, str]:
    """The keys of a leading YAML block that have a value on their own line."""
    matter = _FRONT_MATTER.match(text)
    pairs = re.findall(r"^([\w-]+):[ \t]+(\S.*)", matter[1], re.MULTILINE) if matter else []
    return {key: value.strip().strip("\"'") for key, value in pairs}


def links(text: str) -> Iterable[re.Match[str]]:
    """What looks like a link, with its `address`. For ranking, like `without_links`."""
    return _LINK.finditer(text) if "](" in text else ()


def without_links(text: str) -> str:
    """For ranking, and never for showing: `handlers[name](request)` looks like a link too."""
    return _LINK.sub(itemgetter(1), text) if "](" in text else text


def abridged(text: str) -> str:
    """`text` with a mark in place of each link's address and each HTML comment."""
    return _UNREAD.sub(lambda found: f"]({CUT})" if found[0][0] == "]" else CUT, text)


def without_heading(text: str, title: str) -> str:
    """A passage's text after the heading `title`, if it opens with that and something follows."""
    opening = _OPENING.match(text) if title else None
    if opening and title in _plain(opening[0]):
        return text[text.rfind("\n", 0, opening.end()) + 1 :]
    return text


def assemble(
    text: str, headings: Sequence[Heading], fences: Sequence[Span] = (), *, size: int = PASSAGE, line: int = 1
) -> list[Passage]:
    """Cut `text` at `headings`, and between them wherever a passage would pass `size`."""
    if not headings or text[: headings[0].start].strip():
        headings = [Heading(0, 0, ""), *headings]
    else:
        headings = [headings[0]._replace(start=0), *headings[1:]]
    passages: list[Passage] = []
    path: list[tuple[int, str]] = []
    numbers = _Numbers()
    for heading, following in zip(headings, [*headings[1:], Heading(len(text), 0, "")], strict=True):
        while path and not 0 < path[-1][0] < heading.level:
            path.pop()
        name = f"{path[-1][1]}{HEADING_SEPARATOR}{heading.title}" if path else heading.title
        path.append((heading.level, name))
        number, length = numbers.take(name), 0
        for piece in _pieces(text, heading.start, following.start, fences, size):
            if length and length + len(piece) > (SECTION if heading.level else size):
                number, length = numbers.take(name), 0
            # A heading with nothing but subsections under it is found through them.
            bare = following.level > heading.level > 0 and not length and _is_only_heading(piece)
            passages.append(Passage(number, name, heading.level, heading.anchor, line, piece, not bare))
            length += len(piece)
            line += piece.count("\n")
    return passages


class _Numbers:
    """Numbers sections by their heading, so that a section keeps its ref when others come and go."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}
        self._taken: set[int] = set()

    def take(self, heading: str) -> int:
        while True:
            use = self._uses[heading] = self._uses.get(heading, -1) + 1
            number = zlib.crc32(f"{use} {heading}".encode(errors="replace")) % NUMBERS
            if number not in self._taken:
                self._taken.add(number)
                return number


def _markdown_structure(text: str, start: int) -> tuple[list[Heading], list[Span]]:
    headings: list[Heading] = []
    fences: list[Span] = []
    lines = f"\n{text}"  # a match's start here is the start of its line in `text`
    position = start
    while match := _STRUCTURE.search(lines, position):
        if fence := match["fence"]:
            closing = re.compile(rf"\n[ \t>]*+{fence[0]}{{{min(len(fence), 50)},}}+[ \t]*(?=\n|\Z)")
            end = closing.search(lines, match.end())
            position = end.end() if end else match.end()
            fences += [(match.start(), position)] if end else []
            continue
        if match["hashes"]:
            headings.append(_heading(match.start(), len(match["hashes"].strip()), match["title"]))
        else:
            line_start, title = _line_before(text, match.start())
            alone = line_start == start or not _line_before(text, line_start)[1].strip()
            if line_start >= position and alone and re.match(r"[\w`\[\"']", title):
                headings.append(_heading(line_start, 1 if match["rule"][0] == "=" else 2, title))
        position = match.end()
    return headings, fences


def _heading(start: int, level: int, title: str) -> Heading:
    title = title[:2000].strip()
    anchor = _ANCHOR.search(title)
    title = _ANCHOR.sub("", title).strip() if anchor else title
    if title.endswith("#") and title.rstrip("#").endswith(" "):
        title = title.rstrip("#")
    return Heading(start, level, _plain(title).strip(" \t¶")[:160], anchor[1] or anchor[2] if anchor else "")


def _plain(title: str) -> str:
    return without_links(title) if "`" in title else _ESCAPE.sub(r"\1", without_links(title))


def _line_before(text: str, line_start: int) -> tuple[int, str]:
    end = max(0, line_start - 1)
    start = text.rfind("\n", 0, end) + 1
    return start, text[start:end]


def _is_only_heading(piece: str) -> bool:
    return len(piece) < 400 and not re.search(r"\w[^\n]*\n[\W_]*\w", piece)


def _pieces(text: str, start: int, end: int, fences: Sequence[Span], size: int) -> Iterator[str]:
    while end - start > size:
        even = (end - start) // -((start - end) // size)
        cut = _break(text, start + even // 2, start + min(size, even * 5 // 4))
        around = bisect_right(fences, (cut, 0)) - 1
        if around >= 0 and cut < fences[around][1]:
            cut = fences[around][1]
        if cut >= end:
            break
        yield text[start:cut]
        start = cut
    if start < end:
        yield text[start:end]


def _break(text: str, earliest: int, latest: int) -> int:
    for mark in ("\n\n", "\n", ". ", "。", " ", ","):
        if (found := text.rfind(mark, earliest, latest)) >= 0:
            return found + len(mark)
    return latest

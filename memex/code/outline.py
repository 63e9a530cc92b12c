"""A file's definitions, and their text within a budget."""

import os
import re
from collections.abc import Callable, Sequence

from memex.code.languages import language_of
from memex.code.model import HEADING, VALUES, Definition
from memex.text import markdown
from memex.text.budget import fitting, plural, size

MARKDOWN = re.compile(r"\.(?:md[xc]?|markdown|mdown|mkd|[qr]md)")


def definitions(name: str, text: str, *, seconds: float = 10.0) -> list[Definition]:
    """Those of the file `name` in order, or a Markdown file's headings. None for a language that is not parsed.

    Raises Refused after `seconds`. Parsing takes about 0.3 s for each megabyte.
    """
    if MARKDOWN.fullmatch(os.path.splitext(name)[1].lower()):
        return _headings(text)
    if language := language_of(name, text):
        from memex.code.parsing import parse

        return parse(language, text, seconds)
    return []


def outline_text(found: Sequence[Definition], budget: int) -> str:
    """A line for each definition. To fit, it gives up values, then signatures, and then the inner definitions."""
    main = [one for one in found if one.kind not in VALUES]
    forms: list[tuple[Sequence[Definition], Callable[[Definition], str]]] = [(found, _signed), (main, _signed)]
    for depth in sorted({one.depth for one in main}, reverse=True):
        forms.append(([one for one in main if one.depth <= depth], _bare))
    for shown, form in forms:
        text = "".join(f"{form(one)}\n" for one in shown) + _left_out(found, shown)
        if size(text) <= budget and (shown or not found):
            return text
    rows = fitting(map(_bare, forms[-1][0] or found), budget - 80)
    return "\n".join([*rows, f"[{plural(len(found) - len(rows), 'more definition')} not listed]\n"])


def _signed(one: Definition) -> str:
    return f"{'  ' * one.depth}{_span(one)} {one.signature}"


def _bare(one: Definition) -> str:
    return f"{' ' * one.depth}{_span(one)} {one.own_name if one.depth else one.name}"


def _span(one: Definition) -> str:
    return str(one.first) if one.first == one.last else f"{one.first}-{one.last}"


def _left_out(found: Sequence[Definition], shown: Sequence[Definition]) -> str:
    values = sum(one.kind in VALUES for one in found) if len(shown) < len(found) else 0
    counts = ((len(found) - len(shown) - values, "inner definition"), (values, "variable"))
    named = " and ".join(plural(count, noun) for count, noun in counts if count)
    return f"[{named} not listed]\n" if named else ""


def _headings(text: str) -> list[Definition]:
    found: list[Definition] = []
    around: list[tuple[int, int]] = []
    line, counted, end = 1, 0, text.rstrip().count("\n") + 1
    for heading in markdown.headings(text):
        line, counted = line + text.count("\n", counted, heading.start), heading.start
        while around and around[-1][0] >= heading.level:
            closed = around.pop()[1]
            found[closed] = found[closed]._replace(last=line - 1)
        signature = f"{'#' * heading.level} {heading.title}"
        found.append(Definition(heading.title, HEADING, line, end, line, signature, len(around)))
        around.append((heading.level, len(found) - 1))
    return found

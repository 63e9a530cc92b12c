"""Code blocks: their exact text and their language."""

import re
from itertools import chain, islice, takewhile

from memex.extract.html.dom import HEADINGS, Element, classes, drop, holds, inside, raw_text, select, text
from memex.text.markdown import fenced

_GUTTERS = {
    *("linenos", "lineno", "linenodiv", "line-number", "linenumber", "line-numbers-rows", "line-numbers-wrapper"),
    *("gutter", "rouge-gutter", "ln", "lnt", "hljs-ln-numbers", "react-syntax-highlighter-line-number"),
}
_NAMED = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|brush:\s*|sourcecode\s+|src-)([\w+#-]+)")
_BARE = re.compile(r"bash|c|cpp|css|go|html|java|javascript|js|json|python|ruby|rust|sh|shell|sql|toml|xml|yaml")
_KEEPS_SPACES = re.compile(r"white-space\s*:\s*pre\s*(;|$)")
_CHANGES = {"add": "+ ", "ins": "+ ", "remove": "- ", "del": "- "}
"""A style sheet draws these marks. Without them, the old line and the new one would read as one program."""
_ALIASES = {"python3": "python", "py": "python", "default": "", "none": "", "plain": "", "plaintext": "text"}


def mark_samples(body: Element) -> None:
    """Make a `pre` of each sample that is laid out by other means, as Doxygen's and pastes from editors are."""
    for listing in select(body, ".//div[@class='fragment'][div[@class='line']]"):
        for tooltip in select(listing, "div[@class='ttc']"):
            drop(tooltip)
        listing.tag = "pre"
    for element in select(body, ".//div[contains(@style, 'pre')] | .//code[not(ancestor::pre)] | .//xmp"):
        if element.tag == "xmp" or _is_sample(element):
            element.tag = "pre"


def _is_sample(element: Element) -> bool:
    if inside(element, "pre", "td", "th", *HEADINGS) or holds(element, "pre", "table", "p", *HEADINGS):
        return False
    if element.tag == "div":
        return bool(_KEEPS_SPACES.search(element.get("style", "")))
    # In a sentence, a line end inside `code` is only where the source was wrapped.
    has_lines = holds(element, "br") or raw_text(element).strip().count("\n") > 1
    return has_lines and not select(element, "parent::*[text()[normalize-space()]]")


def strip_line_numbers(content: Element) -> None:
    for element in select(content, ".//*[@class]"):
        if not _GUTTERS.isdisjoint(classes(element)) and re.fullmatch(r"[\d\s]*", raw_text(element)):
            drop(element)
    for block in select(content, ".//td[following-sibling::td//pre]//pre"):
        if not text(block).strip("0123456789 "):
            drop(block)


def code_blocks(pre: Element) -> str:
    """`pre` as fenced Markdown. Several `code` children are one sample in several dialects."""
    parts = [child for child in pre if child.tag == "code" and _language_of(child)]
    if len(parts) < 2 or "".join(text(pre).split()) != "".join("".join(text(part) for part in parts).split()):
        parts = [pre]
    samples = [(_exact_text(part), _language(part)) for part in parts]
    return "\n\n".join(fenced(code, language) for code, language in samples if code.strip())


def _exact_text(block: Element) -> str:
    pieces: list[str] = []

    def end_line() -> None:
        if pieces and not pieces[-1].endswith("\n"):
            pieces.append("\n")

    def add(piece: str | None) -> None:
        if piece:
            pieces.append(piece)

    def walk(element: Element) -> None:
        add("\n" if element.tag == "br" else element.text)
        for child in element:
            # Highlighters put each line in an element, with or without a line end of its own.
            is_line = child.tag in ("div", "p", "tr", "li") or "line" in classes(child)
            if is_line:
                end_line()
                if not text(child).startswith(("+", "-")):
                    add(next(filter(None, map(_CHANGES.get, classes(child))), ""))
            before = len(pieces)
            walk(child)
            if is_line and not (child.tail or "").startswith("\n"):
                if len(pieces) == before:
                    add("\n")
                end_line()
            add(child.tail)

    walk(block)
    return re.sub(r"\A(?:[ \t]*\n)+", "", "".join(pieces)).rstrip("\n")


def _language(block: Element) -> str:
    # A wrapper's class names the block's language only if the wrapper holds little else.
    most = len(raw_text(block)) + 200
    wrappers = takewhile(lambda wrapper: len(raw_text(wrapper)) < most, islice(block.iterancestors("div", "figure"), 6))
    for element in chain(islice(block.iter("code"), 1), [block], wrappers):
        if name := _language_of(element):
            return _ALIASES.get(name, name)
    return ""


def _language_of(element: Element) -> str:
    stated = element.get("data-language") or element.get("data-lang") or element.get("language") or ""
    if re.fullmatch(r"[\w+#-]+", stated):
        return stated.lower()
    if named := _NAMED.search(" ".join(classes(element))):
        return named[1]
    return next((name for name in classes(element) if _BARE.fullmatch(name)), "")

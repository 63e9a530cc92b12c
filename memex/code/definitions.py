"""Splitting a file by what it is: prose at headings, source at definitions, anything else by size.

Definitions are found by the look of a line, which works for a file that does not parse and needs no
grammar for each language.
"""

import os
import re

from memex.extract import sections
from memex.extract.sections import Heading, Passage

_MARKDOWN = re.compile(r"\.(?:md[xc]?|markdown|mdown|mkd|[qr]md|x?html?|ipynb)")
_PROSE = re.compile(r"|\.(?:te?xt|re?st|adoc|asciidoc)")
_BRACES = re.compile(r"\.(?:[ch](?:pp|xx)?|cc|hh|mm?|cu|java|cs|dart|groovy|[mc]?[jt]sx?|vue|svelte|(?:ba|z)?sh)")
_KEYWORDED = re.compile(
    r"\.(?:py[ix]?|rb|go|rs|kts?|swift|scala|php|p[lm]|lua|exs?|jl|zig|nim|sql|proto|graphql|ps1|sol)"
)
_MODIFIERS = (
    r"(?:(?:export|default|declare|pub(?:\([\w ]+\))?|public|private|protected|internal|static|final|abstract|sealed"
    r"|open|override|async|unsafe|extern|inline|suspend|data|case|partial|local|typedef|const) )*+"
)
_KEYWORD = (
    r"(?:(?:def[pm]?|defmodule|class|fn|fun|func(?: \([^)\n]*\))?|function\*?|sub|interface|trait|impl(?:<[^>\n]*>)?"
    r"|module|mod(?= \w+ \{)|namespace|object|protocol|extension|message|service|record"
    r"|type(?= \w+(?: struct| interface|[ <][^\n]*=))"
    r"|(?:struct|enum|union)(?=[^\n;=(*]*(?:\n|\{))|(?i:create (?:or replace )?(?:table|view|function|procedure)"
    r"(?: if not exists)?)) +(?P<named>[\w.$]++[?!]?)(?! [a-z]++ [a-z]++ [a-z]))"
)
_ASSIGNED = (
    r"(?:let |var )?(?P<assigned>[\w$]++)(?:: [^=\n]{1,80})? = (?:async )?"
    r"(?:function\b|(?:\([^\n]{0,300}\)|\w++)[^\n=]{0,80}=>)"
)
_SIGNATURE = (
    r"(?!(?:if|else|for|foreach|while|do|switch|catch|return|throw|new|await|using|lock|synchronized|try)\b)"
    r"(?:[\w:<>,\[\]?]++[ *&]++){0,6}(?P<signed>[\w:~$]++) ?\((?:[^(){};\"']|\([^()\n]*\)){0,400}+\)"
    r"[^;{}()=\n]{0,80}+\s{0,12}\{"
)
_START = r"\n(?P<indent>[ ]{0,4}+|\t)(?=\w)"
_BY_KEYWORD = re.compile(_START + _MODIFIERS + _KEYWORD)
_BY_SHAPE = re.compile(f"{_START}{_MODIFIERS}(?:{_KEYWORD}|{_ASSIGNED}|{_SIGNATURE})")
_PREAMBLE = ("@", "#", "//", "/*", "*", "--", "[", "template")


def split_file(name: str, text: str) -> list[Passage]:
    suffix = os.path.splitext(name)[1].lower()
    if _MARKDOWN.fullmatch(suffix):
        return sections.split_markdown(text)
    if _KEYWORDED.fullmatch(suffix):
        return sections.assemble(text, _definitions(text, _BY_KEYWORD))
    if _BRACES.fullmatch(suffix) or (not suffix and text.startswith("#!")):
        return sections.assemble(text, _definitions(text, _BY_SHAPE))
    if _PROSE.fullmatch(suffix):
        return sections.split_markdown(text) if "\n```" in text else sections.split_plain(text)
    return sections.assemble(text, [], size=sections.PASSAGE // 2)


def _definitions(text: str, pattern: re.Pattern[str]) -> list[Heading]:
    found: list[Heading] = []
    floor, in_function = 0, False
    for match in pattern.finditer(f"\n{text}"):
        name = match[match.lastgroup or 0]
        if not match["indent"]:
            in_function = match.lastgroup != "named" or bool(re.search(r"\b(def|fn|fun|func|function) ", match[0]))
        elif in_function:
            continue
        found.append(Heading(_with_preamble(text, match.start(), floor), 2 if match["indent"] else 1, name[:160]))
        floor = match.end()
    return found


def _with_preamble(text: str, start: int, floor: int) -> int:
    """Where a definition begins once its decorators and the comment above it are counted in."""
    while start > floor:
        previous = text.rfind("\n", 0, start - 1) + 1
        if previous < floor or not text[previous:start].lstrip().startswith(_PREAMBLE):
            break
        start = previous
    return start

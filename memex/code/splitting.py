"""Splitting a file into passages by what it is: prose at headings, source at definitions, anything else by size."""

import os
import re
from contextlib import suppress
from itertools import accumulate

from memex.code.languages import language_of
from memex.code.model import VALUES
from memex.code.outline import MARKDOWN, definitions
from memex.errors import Refused
from memex.extract import openapi, sections
from memex.extract.sections import Heading, Passage

_CONVERTED = re.compile(r"\.(?:x?html?|ipynb)")
_PROSE = re.compile(r"|\.(?:te?xt|re?st|adoc|asciidoc)")
_PREAMBLE = ("@", "#", "//", "/*", "*", "--", "[", "template")
_SHORT_PASSAGE = 1500

_MODIFIERS = (
    r"(?:(?:export|default|declare|pub(?:\([\w ]+\))?|public|private|protected|internal|static|final|abstract|sealed"
    r"|open|override|async|unsafe|extern|inline|suspend|data|case|partial|local|typedef|readonly|fileprivate"
    r"|mutating|enum(?= class)|const(?= fn| enum)|@\w+) )*+"
)
_KEYWORD = (
    r"(?:def(?:p|n|module|macro|protocol)?|class|fn|fun(?: <[^>\n]*>)?|func(?: \([^)\n]*\))?|function\*?|sub|proc"
    r"|interface|trait|module|object|protocol|record|message|service|type|typealias|newtype|macro_rules!|\# ?define"
    r"|(?:struct|enum|union)(?=[^\n;=*]*(?:\n|\{)|\ [A-Z])|(?i:create (?:or replace )?(?:table|view|function)))"
    r" +(?:[\w$]++[.:])*(?P<named>[\w$]++)(?! [a-z]++ [a-z]++ [a-z])"
)
_ASSIGNED = (
    r"(?:const |let |var |val )?(?:[\w$]++\.)*(?P<assigned>[\w$]++)(?:: [^=\n]{1,80})? ?[=:] "
    r"(?:async )?(?:function\b|struct\b|(?:\([^\n]{0,300}\)|\w++)[^\n=]{0,80}=>)"
)
_SIGNATURE = (
    r"(?!(?:if|else|for|foreach|while|do|switch|catch|return|throw|new|await|using|lock|synchronized|try|match)\b)"
    r"(?:[\w:<>,\[\]?.]++[ *&]++){0,6}(?:\w++::)*#?(?P<signed>[\w~$]++) ?\((?:[^(){};\"']|\([^()\n]*\)){0,400}+\)"
    r"[^;{}()=\n]{0,80}+\s{0,12}\{"
)
_TOP_VALUE = r"(?<=\n)(?:export |pub )?(?:const |let |var |val |static )?(?P<value>\w{3,}+)(?::[^=\n]{1,80})? (?:=|::) "
_BY_KEYWORD = re.compile(rf"\n(?:[ \t]{{0,8}}+{_MODIFIERS}{_KEYWORD}|{_TOP_VALUE})")
_BY_SHAPE = re.compile(
    rf"\n(?:[ \t]{{0,8}}+(?=[\w@#]){_MODIFIERS}(?:{_KEYWORD}|{_ASSIGNED}|{_SIGNATURE})|{_TOP_VALUE})"
)
_KEYWORDED = re.compile(r"\.(?:py[ixw]?|rb|go|rs|kts?|swift|scala|php|p[lm]|exs?|jl|sql)")


def split_file(name: str, text: str) -> list[Passage]:
    suffix = os.path.splitext(name)[1].lower()
    if language_of(name, text):
        with suppress(Refused):
            return sections.assemble(text, _parsed_headings(name, text))
    elif MARKDOWN.fullmatch(suffix) or _CONVERTED.fullmatch(suffix):
        return sections.split_markdown(text)
    elif suffix in (".json", ".yaml", ".yml") and (operations := openapi.headings(text)):
        return sections.assemble(text, operations)
    elif _PROSE.fullmatch(suffix):
        return sections.split_markdown(text) if "\n```" in text else sections.split_plain(text)
    return sections.assemble(text, [], size=sections.PASSAGE // 2)


def split_for_ranking(name: str, text: str) -> list[Passage]:
    """Source in any language, cut at the lines that look like definitions and headed by their names.

    Parsing a whole project takes four times as long as indexing it. So a search ranks by this guess, and parses
    only the files that it shows.
    """
    pattern = _BY_KEYWORD if _KEYWORDED.fullmatch(os.path.splitext(name)[1].lower()) else _BY_SHAPE
    headings, floor = [], 0
    for match in pattern.finditer(f"\n{text}"):
        headings.append(Heading(_with_preamble(text, match.start(), floor), 1, match[match.lastgroup or 0][:160]))
        floor = match.end()
    return sections.assemble(text, headings, size=_SHORT_PASSAGE)


def _parsed_headings(name: str, text: str) -> list[Heading]:
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    headings, floor, function_end = [], 0, 0
    for one in definitions(name, text):
        start = starts[one.first - 1]
        if one.kind not in (*VALUES, "namespace") and one.first > function_end and start >= floor:
            title = one.own_name if one.depth else one.name
            headings.append(Heading(_with_preamble(text, start, floor), one.depth + 1, title[:160]))
            floor = starts[one.line]
            function_end = one.last if one.kind in ("function", "method") else 0
    return headings


def _with_preamble(text: str, start: int, floor: int) -> int:
    """Where a definition begins once its decorators and the comment above it are counted in."""
    while start > floor:
        previous = text.rfind("\n", 0, start - 1) + 1
        if previous < floor or not text[previous:start].lstrip().startswith(_PREAMBLE):
            break
        start = previous
    return start

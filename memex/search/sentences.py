"""Where the sentences of a passage end. An item, a row, a short sample and a line of a long one each count as one."""

import re
from itertools import pairwise

from memex.search import terms

_END = re.compile(
    r"[.!?;؟؛·\u0387\u037e。！？；।॥\n]"
    r"(?:(?<=\n)\n*+|(?<=[。！？；।॥])[”」）]?[ \t]*+\n*+|(?P<stop>[\"'”’»)\]*]*+(?:[ \t]*+\n(?!\n)|[ \t]++)))"
)
_ABBREVIATION = re.compile(
    r"(?:(?<![^\s(.])[^\W\d_]|(?<=\w )\d\d?(?=\. (?:J[aäu]|Feb|M[äa][ri]|A[pu]|[SOND]e[pz]|Okt|Nov))"
    r"|\b(?:Mrs?|Ms|Dra?|Prof|Sra?|St|Nr|vs|bzw|ca|vgl|ggf|ej|см|напр))\.",
)
_THAI = re.compile(f"[{terms.THAI_LIKE}]")
_THAI_PAUSE = re.compile(f"(?<=[{terms.THAI_LIKE}]{{12}}) (?=[{terms.THAI_LIKE}]{{4}})")
_TERM = re.compile(r"`[^`\n]{1,60}`|--?\w[^\n]{0,60}(?<![.:])|[a-z][\w.-]{1,50}\w")
"""An option or a name on a line of its own belongs to the description below it."""
# markdown-it-py is twenty times slower than this pattern, and a search cuts snippets from several passages.
_SAMPLE_OR_ROW = re.compile(r"(?m)^ *(?:```[^`\n]*+\n(?:(?! *```).*+\n)*+ *```$|\|.*)")
_LONGEST_WHOLE, _LONGEST_WRAPPED = 240, 800
_LINE_END = re.compile("\n+")
TABLE_HEAD = re.compile(r"(?m)^(.*+\n) *+\|[ :]*+-[-| :]*+\n")
_PROSE_LINE = re.compile(r"[^\n|]{50,100}[^\n|:;{}]\n[ \t]*+(?![-*+] |\d+[.)] |```|[\w ]{1,20}: )[\w`\"'(\[*]")


def bounds(text: str) -> list[int]:
    """Where each sentence starts, and the end of the text."""
    found = {0, len(text), *(end.end() for end in _END.finditer(text) if _is_end(text, end))}
    if not text.isascii() and _THAI.search(text):
        found.update(pause.end() for pause in _THAI_PAUSE.finditer(text))
    for whole in _SAMPLE_OR_ROW.finditer(text) if "```" in text or "|" in text else ():
        if len(whole[0]) < _LONGEST_WHOLE:
            found.difference_update(range(whole.start() + 1, whole.end()))
    # Lines that start in lower case read as wrapped prose, but no sentence is as long as a file of settings.
    for start, end in pairwise(sorted(found)):
        if end - start > _LONGEST_WRAPPED:
            found.update(line.end() for line in _LINE_END.finditer(text, start, end))
    return sorted(found)


def table_head(text: str, row: int) -> re.Match[str] | None:
    """The header and the line under it, if the place `row` is in the body of a table. Group 1 is the header."""
    heads = list(TABLE_HEAD.finditer(text, 0, row)) if "|" in text else []
    return heads[-1] if heads and "\n\n" not in text[heads[-1].end() - 1 : row] else None


def _is_end(text: str, end: re.Match[str]) -> bool:
    start, following = end.start(), text[end.end() : end.end() + 1]
    if end["stop"]:
        if end[0][-1] == "\n":
            return True
        if text[start - 1 : start].isdigit() and text[text.rfind("\n", 0, start) + 1 : start].strip().isdigit():
            return False  # the number of an item
        word = text.rfind(" ", max(0, start - 6), start) + 1 or max(0, start - 6)
        shortened = _ABBREVIATION.search(text, word, start + 6)
        return not following.islower() and not (shortened and shortened.end() == start + 1)
    if end[0][0] != "\n":
        return True
    line = text.rfind("\n", 0, start) + 1
    if _TERM.fullmatch(text, line, start):
        return end[0] == "\n" and not text.endswith("`", line, start) and text[line] != "-"
    if end[0] != "\n":
        return True
    # Prose that is wrapped goes on in the next line.
    return not following.islower() and not _PROSE_LINE.match(text, line)

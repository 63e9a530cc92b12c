"""The numbers that Word puts before clauses and headings. They are not in the text, and mammoth leaves them out."""

import re
from collections.abc import Sequence

from memex.extract.formulas import Element
from memex.extract.html.list_labels import spelt

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_TICK_BOXES = {"☐": "[ ]", "☑": "[x]", "☒": "[x]"}
_FIRST = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}


def value(elements: Sequence[Element], path: str) -> str:
    """The setting at `path` in the first of `elements` that has one."""
    found = (element.find(W + path.replace("/", f"/{W}")) for element in elements)
    return next((setting.get(f"{W}val", "") for setting in found if setting is not None), "")


class Numbering:
    """Counts through a document, so it must be given each paragraph once, in order."""

    def __init__(self, root: Element) -> None:
        self._schemes = {scheme.get(f"{W}abstractNumId"): scheme for scheme in root.iter(f"{W}abstractNum")}
        self._lists = {one.get(f"{W}numId"): one for one in root.iter(f"{W}num")}
        self._counts: dict[str, dict[int, int]] = {}
        self._restarted: set[tuple[Element, int]] = set()

    def label(self, inherited: Sequence[Element]) -> str:
        """The label of a paragraph, given with its styles, such as `4.2` or `(b)`. A plain bullet gives nothing."""
        chosen = self._lists.get(value(inherited, "pPr/numPr/numId"))
        if chosen is None:
            return ""
        depth = int(value(inherited, "pPr/numPr/ilvl") or 0)
        level = self._level(chosen, depth)
        # Lists that share a scheme go on counting from each other, unless one says where it starts.
        counts = self._counts.setdefault(value([chosen], "abstractNumId"), {})
        restart = value(chosen.findall(f"{W}lvlOverride[@{W}ilvl='{depth}']"), "startOverride")
        if restart and (chosen, depth) not in self._restarted:
            self._restarted.add((chosen, depth))
            counts[depth] = int(restart) - 1
        counts[depth] = counts[depth] + 1 if depth in counts else int(value(level, "start") or 1)
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        is_legal = any(one.find(f"{W}isLgl") is not None for one in level)

        def number(place: re.Match[str]) -> str:
            outer = self._level(chosen, int(place[1]) - 1)
            count = counts.setdefault(int(place[1]) - 1, int(value(outer, "start") or 1))
            return spelt(count, "1" if is_legal else _FIRST.get(value(outer, "numFmt"), "1"))

        text = value(level, "lvlText")
        return (
            _TICK_BOXES.get(text, "") if value(level, "numFmt") == "bullet" else re.sub(r"%(\d)", number, text).strip()
        )

    def _level(self, chosen: Element, depth: int) -> list[Element]:
        sources = (chosen, self._schemes.get(value([chosen], "abstractNumId"), chosen))
        return [level for source in sources for level in source.findall(f".//{W}lvl[@{W}ilvl='{depth}']")]

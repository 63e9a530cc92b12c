"""The numbers that Word puts before clauses and headings. They are not in the text, and mammoth leaves them out."""

import re
from collections.abc import Sequence

from memex.extract.formulas import Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408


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
        """The label of a paragraph, given with its styles, such as `4.2` or `(b)`. A bullet gives nothing."""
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
            return _spelt(count, "decimal" if is_legal else value(outer, "numFmt"))

        return "" if value(level, "numFmt") == "bullet" else re.sub(r"%(\d)", number, value(level, "lvlText")).strip()

    def _level(self, chosen: Element, depth: int) -> list[Element]:
        sources = (chosen, self._schemes.get(value([chosen], "abstractNumId"), chosen))
        return [level for source in sources for level in source.findall(f".//{W}lvl[@{W}ilvl='{depth}']")]


def _spelt(count: int, form: str) -> str:
    if not (form.endswith(("Letter", "Roman")) and 0 < count < 4000):
        return f"{count:02}" if form == "decimalZero" else str(count)
    text = ""
    if form.endswith("Letter"):
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    else:
        for letters, worth in _ROMAN.items():
            times, count = divmod(count, worth)
            text += letters * times
    return text.upper() if form.startswith("upper") else text

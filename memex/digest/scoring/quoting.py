"""The text that stands for each chosen line of a log, and what it costs."""

from collections import Counter

from memex.digest import clean
from memex.digest.intent import Hit
from memex.digest.scoring import similar_lines
from memex.digest.scoring.explanation import differs_only_in_spaces, first_difference
from memex.digest.scoring.line_roles import parent
from memex.digest.scoring.weights import Strength
from memex.digest.scoring.worth import Weighed
from memex.text.budget import size
from memex_rules.output import Role

_WIDTH, _FULL_WIDTH = 200, 700


class Quotes:
    """Lines as they will be shown. Together they never take more than `room` bytes."""

    def __init__(self, log: Weighed, hits: dict[int, Hit], room: int, counts_are_exact: bool) -> None:
        self.room = room
        self.texts: dict[int, str] = {}
        self.chosen: set[int] = set()
        """Those that are shown for their own sake, and not only as headings."""
        self.shown_of_family: Counter[str] = Counter()
        self._log, self._hits = log, hits
        self._at_least = "" if counts_are_exact else "≥"
        self._width = max(40, min(_WIDTH, room // 4))
        self._drafts: dict[int, str] = {}
        self._counted: dict[str, int] = {}

    def draft(self, index: int) -> str:
        if index not in self._drafts:
            is_strong = index in self._hits or self._log.worth[index] >= Strength.FAILING
            self._drafts[index] = self._text(index, self._width * 3 // 2 if is_strong else self._width)
        return self._drafts[index]

    def add(self, index: int) -> bool:
        """Show the line with the headings that it stands under, if there is room."""
        family, texts = self._log.families[index], {index: self.draft(index)}
        heading = self._log.headings.get(index)
        while heading is not None and heading not in self.texts and heading not in texts:
            is_failure = self._log.lines[heading].sense.strength >= Strength.FAILING
            texts[heading] = self.draft(heading) if is_failure else self._text(heading, self._width // 3)
            heading = self._log.headings.get(heading)
        stands_for_kin = family not in self._counted and self._stands_for_kin(index)
        cost = sum(self._cost(at, text) for at, text in texts.items())
        cost -= self._cost(index, self.texts[index]) if index in self.texts else 0
        cost += size(self._kin_remark(index, 1)) * stands_for_kin
        if cost > self.room:
            return False
        self.room -= cost
        self.shown_of_family.update(self._log.families[at] for at in texts if at not in self.texts)
        self.texts |= texts
        self.chosen.add(index)
        if stands_for_kin:
            self._counted[family] = index
        return True

    def parted(self, first: set[int]) -> tuple[str, str]:
        """The lines of `first`, and the others. Lines under one heading stay together."""

        def top(index: int) -> int:
            for _ in self.texts:
                index = self._log.headings.get(index, index)
            return index

        tops = set(map(top, first))
        texts = {True: "", False: ""}
        for index in sorted(self.texts):
            texts[bool(tops) and top(index) in tops] += self._numbered(index)
        return texts[True], texts[False]

    def widen(self, index: int, most: int = _FULL_WIDTH) -> None:
        wider = self._text(index, min(most, len(self.texts[index]) + self.room * 7 // 8))
        if 0 < (extra := size(wider) - size(self.texts[index])) <= self.room:
            self.room -= extra
            self.texts[index] = wider

    def _numbered(self, index: int) -> str:
        # An indented line would seem to belong to the line shown above it, so it stays indented only under its own.
        text = self.texts[index] if parent(self._log.lines, index) in self.texts else self.texts[index].lstrip()
        family = self._log.families[index]
        kin = self._kin_remark(index, self.shown_of_family[family]) if self._counted.get(family) == index else ""
        return f"{self._log.lines[index].number}: {text}{kin}{self._frames_remark(index)}\n"

    def _cost(self, index: int, text: str) -> int:
        return size(f"{self._log.lines[index].number}: {text}{self._frames_remark(index)}\n")

    def _text(self, index: int, width: int) -> str:
        line, hit = self._log.lines[index], self._hits.get(index)
        tidy = str.strip if differs_only_in_spaces(self._log.lines, index) else clean.tidy
        text = tidy(line.text)
        focus = text.lower().find(hit.focus if hit else line.sense.word)
        if not hit and len(text) > width and (rest := first_difference(self._log.lines, index)) is not None:
            focus = len(text) - len(tidy(line.text.rstrip()[-rest:])) if rest else len(text)
        # When it happened can be the answer, but a CI runner's stamp on every line is not.
        is_trouble = line.sense.strength >= Strength.FAILING or similar_lines.is_bad(text)
        is_timed = hit or (is_trouble and not line.stamp.endswith("Z "))
        return (line.stamp if is_timed else "") + clean.shorten(text, width, focus)

    def _stands_for_kin(self, index: int) -> bool:
        """A count helps on a failure, an answer or the bulk of the output, and is clutter on their context."""
        is_bulk = self._log.family_sizes[self._log.families[index]] * 10 > len(self._log.lines)
        return is_bulk or index in self._hits or self._log.lines[index].sense.strength > 0

    def _kin_remark(self, index: int, shown: int) -> str:
        family = self._log.families[index]
        more = self._log.family_sizes[family] - shown
        return f" [+{self._at_least}{more} similar]" if more >= 3 and family.strip("* !~+") else ""

    def _frames_remark(self, index: int) -> str:
        folded = 0
        for after, line in enumerate(self._log.lines[index + 1 : index + 1000], index + 1):
            if after in self.texts or not (line.sense.role is Role.LIBRARY or (folded and line.sense.is_blank)):
                break
            folded += not line.sense.is_blank
        return f" [+{folded} library lines]" if folded >= 3 else ""

"""Spending a byte budget on lines.

The line that adds most for its size is taken next. Taking a line lends worth to its neighbours, so a failure
grows into its block, and lowers the worth of lines that would say the same again.
"""

import heapq
import itertools
import re
from collections import Counter
from dataclasses import dataclass

from memex.digest import clean
from memex.digest.intent import Hit
from memex.digest.judge import FAILING
from memex.digest.weigh import UNSEEN, Weighed, indent
from memex.text.budget import size
from memex_rules.output import Role

_WIDTH, _FULL_WIDTH = 200, 700
_FLOOR, _USUAL_ROOM = 0.07, 4096
_CANDIDATES = 3000
_REACH = 80
_WORD = re.compile(r"[^\W_]+")
# The share of a line's worth that reaches a neighbour of each role.
_CARRIES = {Role.DETAIL: 0.97, Role.FRAME: 0.82, Role.PASSED: 0.05, Role.NOISE: 0.05}
_INSIDE, _DOWN, _UP, _UP_FROM_END = 0.93, 0.82, 0.66, 0.94
_ENDING = 50


@dataclass
class Choice:
    texts: dict[int, str]
    """What to show for each chosen line, by index."""
    answers: set[int]
    """Those chosen for the intent."""
    remarks: dict[int, str]


class Chooser:
    def __init__(self, log: Weighed, hits: dict[int, Hit], room: int, counts_are_exact: bool) -> None:
        self._log, self._hits, self._room = log, hits, room
        self._lines = log.lines
        self._at_least = "" if counts_are_exact else "≥"
        self._width = max(40, min(_WIDTH, room // 4))
        self._plenty = max(1.0, room / _USUAL_ROOM)
        self._own = list(log.worth)
        self._lent: dict[int, float] = {}
        self._rising: dict[int, float] = {}
        self._origins: dict[int, int] = {}
        self._counted: dict[str, int] = {}
        self._endings: dict[str, str] = {}
        self._for_intent = set(hits)
        self._queue: list[tuple[float, int, bool]] = []
        self._texts: dict[int, str] = {}
        self._drafts: dict[int, tuple[str, set[str]]] = {}
        self._said: set[str] = set()
        self._words: set[str] = set()
        self._forms: Counter[str] = Counter()
        self._families: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()

    def choose(self) -> Choice:
        log = self._log
        if log.failed and self._hits:
            # No intent may push out the fact that the command failed.
            self._take(max(range(len(log.worth)), key=log.worth.__getitem__), 0.5)
        self._favour_answers()
        for ending in log.endings:
            self._rising[ending] = _UP_FROM_END
        for index in self._candidates():
            self._push(index)
        while self._queue and self._room > 12:
            negated, index, widen = heapq.heappop(self._queue)
            if widen:
                self._widen(index)
            elif index not in self._texts and (gain := self._gain(index)) >= _FLOOR / self._plenty:
                if self._priority(index, gain) < -negated * 0.97:
                    self._push(index)
                else:
                    self._take(index, gain)
        return Choice(self._texts, self._for_intent & self._texts.keys(), self._remarks())

    def _favour_answers(self) -> None:
        best = sum(hit.relevance > 0.9 for hit in self._hits.values())
        boost = 1.0 + 1.2 / (1 + best / 30)
        for index, hit in self._hits.items():
            self._own[index] = boost * hit.relevance**3 + self._own[index] * (1 + hit.relevance) / 2

    def _candidates(self) -> list[int]:
        """The best lines, of which no one family may be a great share."""
        counts: Counter[str] = Counter()
        found: list[int] = []
        for index in sorted(range(len(self._own)), key=self._own.__getitem__, reverse=True):
            if self._own[index] < _FLOOR or len(found) >= _CANDIDATES:
                break
            counts[family := self._log.families[index]] += 1
            if counts[family] <= 150:
                found.append(index)
        return found

    def _push(self, index: int) -> None:
        heapq.heappush(self._queue, (-self._priority(index, self._gain(index)), index, False))

    def _priority(self, index: int, gain: float) -> float:
        return float(gain / (len(self._draft(index)[0]) + 60) ** 0.3)

    def _gain(self, index: int) -> float:
        line, (text, words) = self._lines[index], self._draft(index)
        own, lent = self._own[index], self._lent.get(index, 0.0)
        new = len(words - self._words) / max(1, len(words))
        kin = self._families[self._log.families[index]]
        twins = self._forms[self._log.forms[index]]
        if self._gist(index) in self._said:
            return lent * 0.45 if len(text) < 50 and twins < 3 else 0.0
        if index in self._hits:
            return own / (1 + 0.08 * kin)
        is_common = self._log.family_sizes[self._log.families[index]] > 12
        if (
            is_common
            and twins >= (3 if line.sense.strength >= FAILING else 1) * self._plenty
            and not self._is_explaining(index)
        ):
            return 0.0
        if index in self._log.firsts:
            kin = twins = 0
        own *= (0.45 + 0.55 * min(1.0, new * 2.5)) / (1 + 0.22 * kin + (1.2 if is_common else 0.4) * twins)
        if line.sense.strength >= FAILING:
            own /= 1 + 0.02 * self._failures[line.sense.word]
        lent *= (0.75 + 0.25 * min(1.0, new * 2.5)) / (1 + 0.1 * kin + (0.6 if is_common else 0.2) * twins)
        return max(own, lent) + 0.25 * min(own, lent)

    def _is_explaining(self, index: int) -> bool:
        """Whether the line is a place or a value in the block of a failure that is shown."""
        sense = self._lines[index].sense
        return sense.role in (Role.DETAIL, Role.FRAME) and self._lent.get(index, 0.0) > 0.4

    def _take(self, index: int, gain: float) -> None:
        line, (text, words) = self._lines[index], self._draft(index)
        family = self._log.families[index]
        cost = size(f"{line.number}: {text}\n") + size(self._frames_remark(index))
        stands_for_kin = family not in self._counted and self._stands_for_kin(index)
        cost += size(self._kin_remark(index, 1)) * stands_for_kin
        if cost > self._room:
            return
        if stands_for_kin:
            self._counted[family] = index
        self._endings.setdefault(text[-_ENDING:], text)
        self._room -= cost
        self._texts[index] = text
        self._said.add(self._gist(index))
        self._words |= words
        self._forms[self._log.forms[index]] += 1
        self._families[family] += 1
        is_failure = line.sense.strength >= FAILING
        self._failures[line.sense.word] += is_failure
        if "…" in text:
            heapq.heappush(self._queue, (-self._priority(index, gain) * (0.55 if is_failure else 0.3), index, True))
        self._lend(index, gain)

    def _lend(self, index: int, gain: float) -> None:
        line = self._lines[index]
        lent = self._lent.get(index, 0.0)
        is_source = line.sense.strength >= 0.45 or line.sense.role is Role.DETAIL or index in self._log.endings
        if index in self._hits:
            worth = gain * 0.4
        else:
            worth = max(min(lent, gain * 1.5), min(gain, self._own[index]) * (1.0 if is_source else 0.5))
        if line.sense.role is Role.TITLE:
            return
        if worth > lent:
            self._origins[index] = index
        if index not in self._log.endings:
            self._reach(index, 1, worth, _DOWN)
        self._reach(index, -1, worth, self._rising.get(index, _UP))

    def _reach(self, start: int, step: int, worth: float, share: float) -> None:
        """Lend to the next line in one direction that would add something."""
        lines, source = self._lines, self._lines[start]
        for index in range(start + step, start + step * _REACH, step):
            if not 0 <= index < len(lines) or lines[index].number - source.number != index - start:
                return
            line, role = lines[index], lines[index].sense.role
            if lines[max(index, index - step)].starts_step:
                return
            if line.sense.is_blank or role in UNSEEN:
                worth *= 0.97
                continue
            if index in self._texts:
                if step > 0 or share != _UP_FROM_END:
                    return
                worth *= share
                continue
            carried = worth * self._carry(start, index, share)
            if carried > self._lent.get(index, 0.0):
                self._lent[index] = carried
                self._origins[index] = self._origins.get(start, start)
                if share == _UP_FROM_END:
                    self._rising[index] = share
                if start in self._for_intent and self._log.worth[index] < 0.5:
                    self._for_intent.add(index)
                self._push(index)
            if role is Role.LIBRARY:
                worth *= 0.98
            elif role in (Role.NOISE, Role.PASSED) or self._gist(index) in self._said:
                worth *= 0.85
            else:
                return
            if worth < _FLOOR:
                return

    def _carry(self, start: int, index: int, share: float) -> float:
        line = self._lines[index]
        if start in self._log.endings and index == start - 1:
            return share  # where a step hangs or dies, its last line says what it was doing
        if line.sense.role is Role.LIBRARY:
            is_nearest = abs(index - start) == 1 and self._lines[start].sense.role is not Role.LIBRARY
            return 0.25 if is_nearest else 0.0
        if line.sense.role in _CARRIES:
            return _CARRIES[line.sense.role]
        if line.sense.strength < 0.45 and self._log.family_sizes[self._log.families[index]] > 40:
            return share * 0.6
        depth = indent(line) - indent(self._lines[self._origins.get(start, start)])
        if index < start:
            # The heading above a failure names its file or its test.
            is_heading = depth < 0 and indent(line) < indent(self._lines[start])
            return _INSIDE if is_heading or line.sense.has_place else share
        belongs = depth > 0 or line.sense.has_place or line.sense.strength or line.text.lstrip().startswith(("+", "-"))
        return _INSIDE if belongs or self._lines[start].text.rstrip().endswith(":") else share

    def _widen(self, index: int) -> None:
        wider = self._text(index, min(_FULL_WIDTH, self._width + self._room))
        extra = size(wider) - size(self._texts[index])
        if 0 < extra <= self._room:
            self._room -= extra
            self._texts[index] = wider

    def _draft(self, index: int) -> tuple[str, set[str]]:
        if index not in self._drafts:
            strong = self._own[index] >= FAILING
            text = self._text(index, self._width * 3 // 2 if strong else self._width)
            self._drafts[index] = text, set(_WORD.findall(text))
        text, words = self._drafts[index]
        if len(text) > 2 * _ENDING and (other := self._endings.get(text[-_ENDING:], text)) != text:
            # One long message after each of many names is needed once.
            shared = len(list(itertools.takewhile(bool, map(str.__eq__, reversed(text), reversed(other)))))
            text = text[: len(text) - shared + _ENDING // 2] + "…"
        return text, words

    def _gist(self, index: int) -> str:
        return clean.without_job(self._lines[index].text).strip()

    def _text(self, index: int, width: int) -> str:
        line, hit = self._lines[index], self._hits.get(index)
        text = clean.tidy(line.text)
        focus = text.lower().find(hit.focus if hit else line.sense.word)
        # When it happened can be the answer, but a CI runner's stamp on every line is not.
        timed = hit or (line.sense.strength >= FAILING and not line.stamp.endswith("Z "))
        return (line.stamp if timed else "") + clean.shorten(text, width, focus)

    def _remarks(self) -> dict[int, str]:
        kin = {index: self._kin_remark(index, self._families[family]) for family, index in self._counted.items()}
        return {index: kin.get(index, "") + self._frames_remark(index) for index in self._texts}

    def _stands_for_kin(self, index: int) -> bool:
        """A count helps on a failure, an answer or the bulk of the output, and is clutter on their context."""
        is_bulk = self._log.family_sizes[self._log.families[index]] * 10 > len(self._lines)
        return is_bulk or index in self._hits or self._lines[index].sense.strength > 0

    def _kin_remark(self, index: int, shown: int) -> str:
        family = self._log.families[index]
        more = self._log.family_sizes[family] - shown
        return f" [+{self._at_least}{more} similar]" if more >= 3 and family.strip("* ") else ""

    def _frames_remark(self, index: int) -> str:
        folded = 0
        for after in range(index + 1, min(index + 1000, len(self._lines))):
            sense = self._lines[after].sense
            if after in self._texts or not (sense.role is Role.LIBRARY or (folded and sense.is_blank)):
                break
            folded += not sense.is_blank
        return f" [+{folded} library lines]" if folded >= 3 else ""

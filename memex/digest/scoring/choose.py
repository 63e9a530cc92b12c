"""Spending a byte budget on lines.

The line that adds most for its size is taken next. Taking a line lends worth to its neighbours, so a failure
grows into its block, and lowers the worth of lines that would say the same again.
"""

import bisect
import heapq
import itertools
import re
from collections import Counter
from functools import cache

from memex.digest import clean, line_blocks
from memex.digest.intent import Hit
from memex.digest.scoring import explanation
from memex.digest.scoring.line_roles import neighbours, parent
from memex.digest.scoring.quoting import Quotes
from memex.digest.scoring.weights import Answer, Count, Drag, Gain, Lent, Strength, Worth
from memex.digest.scoring.worth import Weighed, blend
from memex_rules.output import Role

_CANDIDATES, _CANDIDATES_OF_A_FAMILY, _REACH = 2000, 100, 100
"""Bounds on the work, for logs with very many lines of note."""
_WORD = re.compile(r"[^\W_]+")


class Chooser:
    def __init__(self, log: Weighed, hits: dict[int, Hit], quotes: Quotes) -> None:
        self._log, self._hits, self._quotes = log, hits, quotes
        self._lines = log.lines
        self._plenty = max(1, quotes.room / Count.USUAL_ROOM)
        self._own = _with_answers(log.worth, hits)
        self._lent: dict[int, float] = {}
        self._rising = set(log.endings)
        """Lines that were reached on the way up from the end of a failed step."""
        self._needed: set[int] = set()
        """Lines without which a shown one makes no sense, even if many lines are like them."""
        self._for_intent = set(hits)
        self._queue: list[tuple[float, int, bool]] = []
        self._said: set[str] = set()
        self._words: set[str] = set()
        self._forms: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._from_elsewhere = 0
        self._spent: Counter[int] = Counter()
        """For each failed step, the bytes that its lines take."""
        self._share = max(1, quotes.room) / len(log.endings)
        self._words_of = cache(lambda index: set(_WORD.findall(quotes.draft(index))))

    def choose(self) -> set[int]:
        """Fill the quotes, and return those of them that are there for the intent."""
        log, quotes = self._log, self._quotes
        if log.failed and self._hits:
            # No intent may push out the fact that the command failed.
            self._take(max(range(len(log.worth)), key=log.worth.__getitem__), Gain.MATTERS_ANYWAY)
        for index in self._candidates():
            self._push(index)
        while self._queue and quotes.room > 12:
            negated, index, widen = heapq.heappop(self._queue)
            if widen:
                quotes.widen(index)
            elif index not in quotes.chosen and (gain := self._gain(index)) >= Worth.FLOOR / self._plenty:
                if self._priority(index, gain) < -negated * Gain.STALE:
                    self._push(index)
                else:
                    self._take(index, gain)
        if log.failed:
            self._fill()
        return self._for_intent & quotes.texts.keys()

    def _fill(self) -> None:
        """Spend what room is left on the whole of long failures, and then on the lines nearest to them."""
        log, quotes = self._log, self._quotes
        notable = (at for at in quotes.texts if log.lines[at].sense.strength >= Strength.NOTABLE or at in log.endings)
        shown = [index for index in notable if index not in log.elsewhere]
        for index in shown:
            if log.lines[index].sense.strength >= Strength.FAILING:
                quotes.widen(index, line_blocks.LONG)
        walks = [neighbours(log.lines, index, direction, _REACH) for index in shown for direction in (1, -1)]
        for at in itertools.chain.from_iterable(itertools.zip_longest(*walks)):
            if at is None or log.worth[at] <= Worth.DULL or self._gist(at) in self._said:
                continue
            is_routine = log.family_size(at) > Count.COMMON and quotes.shown_of_family[log.families[at]]
            if not is_routine and quotes.add(at):
                self._said.add(self._gist(at))

    def _candidates(self) -> list[int]:
        """The best lines, of which no one family may be a great share."""
        counts: Counter[str] = Counter()
        found: list[int] = []
        for index in sorted(range(len(self._own)), key=self._own.__getitem__, reverse=True):
            if self._own[index] < Worth.FLOOR / self._plenty or len(found) >= _CANDIDATES * self._plenty:
                break
            counts[family := self._log.families[index]] += 1
            if counts[family] <= _CANDIDATES_OF_A_FAMILY * self._plenty:
                found.append(index)
        return found

    def _push(self, index: int) -> None:
        heapq.heappush(self._queue, (-self._priority(index, self._gain(index)), index, False))

    def _priority(self, index: int, gain: float) -> float:
        priority = float(gain / (len(self._quotes.draft(index)) + Gain.SIZE_OFFSET) ** Gain.SIZE_POWER)
        if len(self._log.endings) == 1 or index in self._hits:
            return priority
        # Where several steps failed, one with many lines must not crowd out the others.
        return priority / (1 + (self._spent[self._step(index)] / self._share) ** 2)

    def _step(self, index: int) -> int:
        return bisect.bisect_left(self._log.endings, index)

    def _gain(self, index: int) -> float:
        """What the line would add to those already chosen."""
        sense, family, size = self._lines[index].sense, self._log.families[index], self._log.family_size(index)
        own, lent = self._own[index], self._lent.get(index, 0)
        kin, twins = self._quotes.shown_of_family[family], self._forms[self._log.forms[index]]
        if self._gist(index) in self._said:
            return 0
        if index in self._hits:
            return own / (1 + Drag.ANSWER_KIN * kin)
        if index in self._needed:
            return max(own, lent)
        if twins >= self._plenty and size > Count.COMMON:
            return 0
        words = self._words_of(index)
        news = min(1, Gain.NEW_WORDS * len(words - self._words) / max(1, len(words)))
        worded_alike = self._failures[sense.word] * (sense.strength >= Strength.FAILING)
        if index in self._log.firsts and (worded_alike < Count.WORDED_ALIKE or size < Count.KIN):
            kin, twins, news = 0, 0, max(news, Gain.FIRST_IS_NEW)
        same_word = Drag.SAME_WORD * worded_alike
        own *= blend(Gain.OWN_IF_NOT_NEW, news) / (1 + Drag.OWN_KIN * kin + Drag.OWN_TWIN * twins) / (1 + same_word)
        lent *= blend(Gain.LENT_IF_NOT_NEW, news) / (1 + Drag.LENT_KIN * kin + same_word + Drag.LENT_TWIN * twins)
        gain = max(own, lent) + Gain.LESSER_OF_TWO * min(own, lent)
        return gain / (1 + self._from_elsewhere * (index in self._log.elsewhere))

    def _take(self, index: int, gain: float) -> None:
        if not self._quotes.add(index):
            return
        sense = self._lines[index].sense
        self._spent[self._step(index)] += len(self._quotes.texts[index])
        self._said.add(self._gist(index))
        self._words |= self._words_of(index)
        self._forms[self._log.forms[index]] += 1
        self._failures[sense.word] += sense.strength >= Strength.FAILING
        self._from_elsewhere += index in self._log.elsewhere and self._own[index] < Gain.MATTERS_ANYWAY
        if "…" in self._quotes.texts[index]:
            heapq.heappush(self._queue, (-self._priority(index, gain) * Gain.REST_OF_LINE, index, True))
        if sense.role is not Role.TITLE:
            self._lend(index, gain)

    def _lend(self, index: int, gain: float) -> None:
        lent = self._lent.get(index, 0)
        own = min(gain, self._own[index])
        worth = gain * Lent.FROM_ANSWER if index in self._hits else max(min(lent, gain * Lent.MOST_PASSED_ON), own)
        if index in self._rising:
            self._rising.update(self._pass_on(index, -1, max(lent, min(worth, Worth.ENDING)), Lent.UP_FROM_END))
        if self._lines[index].sense.strength >= Strength.FAILING:
            self._explain(index, own)
        if index not in self._log.endings:
            self._pass_on(index, 1, worth, Lent.DOWN)
        self._pass_on(index, -1, worth, Lent.UP)

    def _explain(self, index: int, worth: float) -> None:
        """Offer a failure's heading, command, place, line of source and values, however far from it they stand."""
        lines = self._lines
        offers = [
            (parent(lines, index), Lent.HEADING),
            (explanation.command(lines, index) if index in self._log.firsts else None, Lent.PLACE),
            (explanation.place(lines, index), Lent.PLACE),
            (explanation.quoted_source(lines, index), Lent.SOURCE if index in self._log.firsts else Lent.LATER_SOURCE),
            *((at, Lent.VALUES) for at in explanation.values(lines, index)),
        ]
        for at, share in offers:
            if at is not None and lines[at].sense.role not in (Role.PASSED, Role.NOISE):
                self._needed.add(at)
                self._offer(at, worth * share, index)

    def _pass_on(self, shown: int, direction: int, worth: float, usual: float) -> list[int]:
        """Lend to the lines in one direction, up to the first that would add something. Returns those lines."""
        reached = []
        for index in neighbours(self._lines, shown, direction, _REACH):
            if index in self._quotes.chosen and usual != Lent.UP_FROM_END:
                break
            if self._lines[index].is_said and index not in self._quotes.chosen:
                reached.append(index)
                self._offer(index, worth * self._share_for(shown, index, usual), shown)
                if self._lines[index].sense.role not in (Role.NOISE, Role.PASSED) and self._gain(index):
                    break
                worth *= Lent.OVER_NOISE
        return reached

    def _share_for(self, shown: int, index: int, usual: float) -> float:
        line, source = self._lines[index], self._lines[shown]
        sense = line.sense
        if index == shown - 1 and sense.role is Role.NOISE and source.sense.strength > Strength.STRONG:
            return Lent.INTERRUPTED_PROGRESS
        if sense.role in Lent.BY_ROLE:
            return Lent.BY_ROLE[sense.role]
        if sense.word == source.sense.word != "" and sense.strength > Strength.STRONG:
            return Lent.NEXT_IN_LIST
        if sense.strength < Strength.NOTABLE and self._log.family_size(index) > Count.ROUTINE:
            return usual * Lent.ROUTINE
        is_inside = index > shown and (line.indent > source.indent or source.text.endswith(":"))
        return max(usual, Lent.INSIDE) if is_inside or sense.has_place else usual

    def _offer(self, index: int, worth: float, shown: int) -> None:
        if worth > self._lent.get(index, 0):
            self._lent[index] = worth
            if shown in self._for_intent and self._log.worth[index] < Gain.MATTERS_ANYWAY:
                self._for_intent.add(index)
            self._push(index)

    def _gist(self, index: int) -> str:
        return clean.without_job(self._lines[index].text).strip()


def _with_answers(worth: list[float], hits: dict[int, Hit]) -> list[float]:
    """An answer outranks any failure, by more when few lines answer as well."""
    boost = 1 + Answer.BOOST / (1 + sum(hit.relevance > Answer.BEST for hit in hits.values()) / Answer.MANY)
    worth = list(worth)
    for index, hit in hits.items():
        worth[index] = boost * hit.relevance**Answer.POWER + worth[index] * (1 + hit.relevance) / 2
    return worth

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

from memex.digest import abridge, clean
from memex.digest.intent import Hit
from memex.digest.scoring import context
from memex.digest.scoring.explanation import explanation
from memex.digest.scoring.quoting import Quotes
from memex.digest.scoring.weigh import Weighed, blend
from memex.digest.scoring.weights import Answer, Drag, Gain, Lent, Strength, Worth
from memex_rules.output import Role

_USUAL_ROOM = 4096
_CANDIDATES, _CANDIDATES_OF_A_FAMILY = 2000, 100
_COMMON = 12
_REACH = 80
_WORD = re.compile(r"[^\W_]+")


class Chooser:
    def __init__(self, log: Weighed, hits: dict[int, Hit], quotes: Quotes) -> None:
        self._log, self._hits, self._quotes = log, hits, quotes
        self._lines = log.lines
        self._plenty = max(1, quotes.room / _USUAL_ROOM)
        self._own = _with_answers(log.worth, hits)
        self._lent: dict[int, float] = {}
        self._origins: dict[int, int] = {}
        self._rising = set(log.endings)
        self._needed: set[int] = set()
        """Lines without which a shown one makes no sense, however common their like are."""
        self._for_intent = set(hits)
        self._queue: list[tuple[float, int, bool]] = []
        self._said: set[str] = set()
        self._words: set[str] = set()
        self._forms: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._from_elsewhere = 0
        self._explained: Counter[int] = Counter()
        """For each failed step, how many of its failures have had their explanation offered."""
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
            elif index not in quotes.chosen and (gain := self._gain(index)) >= self._floor(index):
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
        shown = [index for index in quotes.texts if self._is_source(index) and not log.elsewhere[index]]
        for index in shown:
            if self._lines[index].sense.strength >= Strength.FAILING:
                quotes.widen(index, abridge.LONG)
        walks = [context.around(log, index, step) for index in shown for step in (1, -1)]
        for index in itertools.chain.from_iterable(itertools.zip_longest(*walks)):
            if (
                index is None
                or index in quotes.texts
                or log.worth[index] <= Worth.DULL
                or self._gist(index) in self._said
            ):
                continue
            is_routine = log.family_sizes[log.families[index]] > _COMMON
            if not (is_routine and quotes.shown_of_family[log.families[index]]) and quotes.add(index):
                self._said.add(self._gist(index))

    def _is_source(self, index: int) -> bool:
        sense = self._lines[index].sense
        return sense.strength >= Strength.NOTABLE or sense.role is Role.DETAIL or index in self._log.endings

    def _floor(self, index: int) -> float:
        """The end of what failed is shown for less than other lines are."""
        return Worth.FLOOR / self._plenty / (3 if self._log.failed and index in self._rising else 1)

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
        priority = float(gain / (len(self._quotes.draft(index)) + 60) ** Gain.SIZE_POWER)
        if len(self._log.endings) == 1 or index in self._hits:
            return priority
        # Where several steps failed, a talkative one must not crowd out the others.
        return priority / (1 + (self._spent[self._step(index)] / self._share) ** 2)

    def _step(self, index: int) -> int:
        return bisect.bisect_left(self._log.endings, index)

    def _gain(self, index: int) -> float:
        """What the line would add to those already chosen."""
        sense, family = self._lines[index].sense, self._log.families[index]
        own, lent = self._own[index], self._lent.get(index, 0.0)
        kin, twins = self._quotes.shown_of_family[family], self._forms[self._log.forms[index]]
        if (gist := self._gist(index)) in self._said:
            return lent * Lent.REPEAT if len(gist) < 50 and twins < 3 else 0.0
        if index in self._hits:
            return own / (1 + Drag.ANSWER_KIN * kin)
        if index in self._needed:
            return max(own, lent)
        is_failure, is_common = sense.strength >= Strength.FAILING, self._log.family_sizes[family] > _COMMON
        explains = sense.role in (Role.DETAIL, Role.FRAME) and lent > Lent.EXPLAINS
        if is_common and twins >= (3 if is_failure else 1) * self._plenty and not explains:
            return 0.0
        words = self._words_of(index)
        news = min(1, Gain.NEW_WORDS * len(words - self._words) / max(1, len(words)))
        worded_alike = self._failures[sense.word] * is_failure
        if index in self._log.firsts and (
            news > Gain.HALF_NEW or worded_alike < 4 or self._log.family_sizes[family] < 3
        ):
            kin, twins, news = 0, 0, max(news, Gain.FIRST_IS_NEW)
        own_twin, lent_twin = (
            (Drag.OWN_COMMON_TWIN, Drag.LENT_COMMON_TWIN) if is_common else (Drag.OWN_TWIN, Drag.LENT_TWIN)
        )
        lent_kin = Drag.LENT_KIN_NEAR_END if index in self._rising and not is_common else Drag.LENT_KIN
        same_word = Drag.SAME_WORD * worded_alike
        own *= blend(Gain.OWN_IF_NOT_NEW, news) / (1 + Drag.OWN_KIN * kin + own_twin * twins) / (1 + same_word)
        lent *= blend(Gain.LENT_IF_NOT_NEW, news) / (1 + lent_kin * kin + same_word + lent_twin * twins)
        gain = max(own, lent) + Gain.LESSER_OF_TWO * min(own, lent)
        return gain / (1 + self._from_elsewhere * self._log.elsewhere[index])

    def _take(self, index: int, gain: float) -> None:
        if not self._quotes.add(index):
            return
        sense = self._lines[index].sense
        is_failure = sense.strength >= Strength.FAILING
        self._spent[self._step(index)] += len(self._quotes.texts[index])
        self._said.add(self._gist(index))
        self._words |= self._words_of(index)
        self._forms[self._log.forms[index]] += 1
        self._failures[sense.word] += is_failure
        self._from_elsewhere += self._log.elsewhere[index] and self._own[index] < Gain.MATTERS_ANYWAY
        if "…" in self._quotes.texts[index]:
            share = Gain.REST_OF_FAILURE if is_failure else Gain.REST_OF_LINE
            heapq.heappush(self._queue, (-self._priority(index, gain) * share, index, True))
        if sense.role is not Role.TITLE:
            self._lend(index, gain)

    def _lend(self, index: int, gain: float) -> None:
        sense, lent = self._lines[index].sense, self._lent.get(index, 0.0)
        own = min(gain, self._own[index]) * (1 if self._is_source(index) else Lent.FROM_PLAIN_LINE)
        worth = gain * Lent.FROM_ANSWER if index in self._hits else max(min(lent, gain * Lent.MOST_PASSED_ON), own)
        if index in self._rising:
            self._reach(index, -1, max(lent, min(worth, Worth.ENDING)), Lent.UP_FROM_END)
        if sense.strength >= Strength.FAILING and (heading := context.heading(self._log, index)) is not None:
            self._needed.add(heading)
            self._offer(heading, own * Lent.HEADING, index, Lent.UP)
        if sense.strength >= Strength.FAILING:
            self._explain(index, own)
        if worth > lent:
            self._origins[index] = index
        if index not in self._log.endings:
            self._reach(index, 1, worth, Lent.DOWN)
        self._reach(index, -1, worth, Lent.UP)

    def _explain(self, index: int, worth: float) -> None:
        """One failure told in full says more than ten that are only named, so the first get what explains them."""
        place = context.place(self._log, index)
        if place is not None:
            self._offer(place, worth * Lent.PLACE, index, Lent.DOWN)
        for at in context.quoted_source(self._log, index):
            self._needed.add(at)
            self._offer(at, worth * (Lent.SOURCE if index in self._log.firsts else Lent.LATER_SOURCE), index, Lent.DOWN)
        if index in self._log.firsts and (start := context.job_start(self._log, index)) is not None:
            self._needed.add(start)
            self._offer(start, worth * Lent.HEADING, index, Lent.UP)
        if index in self._log.causes:
            for at in context.last_actions(self._log, index):
                self._needed.add(at)
                self._offer(at, worth * Lent.LAST_ACTION, index, Lent.UP)
        found = [at for at in explanation(self._lines, index) if at not in self._needed]
        if found:
            step = self._step(index)
            share = Lent.EXPLANATION / (1 + Drag.EXPLAINED * self._explained[step])
            for at in found if place is None else [place, *found]:
                self._needed.add(at)
                self._offer(at, worth * share, index, Lent.DOWN)
            self._explained[step] += 1

    def _reach(self, shown: int, step: int, worth: float, usual: float) -> None:
        """Lend to the next line in one direction that would add something."""
        lines, origin = self._lines, self._origins.get(shown, shown)
        for index in range(shown + step, shown + step * _REACH, step):
            is_next = 0 <= index < len(lines) and lines[index].number - lines[shown].number == index - shown
            if not is_next or lines[max(index, index - step)].starts_step or worth < Worth.FLOOR / 3:
                return
            sense = lines[index].sense
            if not lines[index].is_said:
                worth *= Lent.OVER_BLANK
            elif index in self._quotes.chosen:
                worth *= usual * (usual == Lent.UP_FROM_END)
            else:
                self._offer(index, worth * context.share(self._log, origin, shown, index, usual), shown, usual)
                if sense.role is Role.LIBRARY:
                    worth *= Lent.OVER_LIBRARY
                elif sense.role in (Role.NOISE, Role.PASSED) or not self._gain(index):
                    worth *= Lent.OVER_NOISE
                else:
                    return

    def _offer(self, index: int, worth: float, shown: int, usual: float) -> None:
        if worth <= self._lent.get(index, 0.0):
            return
        self._lent[index] = worth
        self._origins[index] = self._origins.get(shown, shown)
        if usual == Lent.UP_FROM_END:
            self._rising.add(index)
        if shown in self._for_intent and self._log.worth[index] < Gain.MATTERS_ANYWAY:
            self._for_intent.add(index)
        self._push(index)

    def _gist(self, index: int) -> str:
        return clean.without_job(self._lines[index].text).strip()


def _with_answers(worth: list[float], hits: dict[int, Hit]) -> list[float]:
    """An answer outranks any failure, by more when few lines answer as well."""
    boost = 1 + Answer.BOOST / (1 + sum(hit.relevance > Answer.BEST for hit in hits.values()) / 30)
    worth = list(worth)
    for index, hit in hits.items():
        worth[index] = boost * hit.relevance**3 + worth[index] * (1 + hit.relevance) / 2
    return worth

"""Finding the lines that answer an intent, a block at a time."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable

from memex.digest import clean
from memex.digest.intent import Intent
from memex.digest.line_blocks import abridge, closed_blocks
from memex.digest.request import Request, joined
from memex.digest.scoring.weights import Answer
from memex.text.budget import fitting
from memex.text.lines import Block, decode

ANSWERS, OTHERS, NO_ANSWER = "For the intent:\n", "Also:\n", "Nothing matches the intent.\n"
_FEW, _PER_BLOCK, _KEPT = 8, 32, 300


class Matcher:
    def __init__(self, intent: Intent) -> None:
        self._patterns = intent.byte_patterns
        self.term_counts: Counter[str] = Counter()

    def best(self, lower: bytes) -> dict[int, float]:
        """The block's lines with the rarest terms, and among them those with the most, each with a priority."""
        patterns = self._patterns
        counts = {term: len(pattern.findall(lower)) for term, pattern in patterns.items()}
        self.term_counts.update(counts)
        terms = sorted(filter(counts.__getitem__, counts), key=self.term_counts.__getitem__)
        lines = lower.split(b"\n") if terms else []
        found: dict[int, float] = {}
        for lead in terms[:1] + [term for term in terms[1:] if counts[term] <= _FEW]:
            found_at = itertools.compress(range(len(lines)), map(patterns[lead].search, lines))
            holders = list(itertools.islice(found_at, _PER_BLOCK if len(terms) == 1 else None))
            for term in terms:
                if len(holders) > 1 and term != lead:
                    holders = [index for index in holders if patterns[term].search(lines[index])] or holders
            for index in holders[:_PER_BLOCK]:
                held = [term for term in terms if patterns[term].search(lines[index])]
                found[index] = len(held) + sum(2 / math.sqrt(self.term_counts[term]) for term in held)
        return found


def answering_lines(blocks: Iterable[Block], request: Request, room: int) -> str:
    """The lines that answer best, numbered and without context, under a heading."""
    intent = Intent(request.intent)
    matcher, total = Matcher(intent), 0
    best: list[tuple[float, int, bytes]] = []
    for block in closed_blocks(blocks, intent) if intent else ():
        lines, total = block.data.split(b"\n"), block.last
        found = matcher.best(block.data.lower()).items()
        best = sorted(best + [(-priority, block.first + at, abridge(lines[at], intent)) for at, priority in found])
        del best[_KEPT:]
    labelled = [(str(number), clean.drawings(decode(data))[-1]) for number, data in sorted(row[1:] for row in best)]
    return answers(labelled, intent, room, matcher.term_counts, total)


def answers(
    labelled: list[tuple[str, str]],
    intent: Intent,
    room: int,
    counts: Counter[str] | None = None,
    total: int = 0,
    following: int = 0,
) -> str:
    """Of texts with their labels, those that answer best, each with the `following` texts."""
    if not intent:
        return ""
    hits = intent.hits((text if label.isdigit() else f"{label} {text}" for label, text in labelled), counts, total)
    best = sorted(
        (index for index in hits if hits[index].relevance > Answer.QUOTED), key=lambda index: -hits[index].relevance
    )
    if not best:
        return "" if intent.asks_about_failure or intent.negated else NO_ANSWER
    width = max(100, min(1200, room // min(len(best) + 1, 8)))
    near = (at for index in best[:_KEPT] for at in range(index, min(index + following + 1, len(labelled))))
    shown = []
    for index in dict.fromkeys(near):
        label, text = labelled[index]
        focus = text.lower().find(hits[index].focus) if index in hits else 0
        shown += [f"{label}{': ' * bool(label)}{clean.shorten(text.rstrip(), width, focus)}"] if text.strip() else []
    kept = fitting(shown, room - len(ANSWERS) - 20)
    if not kept:
        return ""
    return ANSWERS + joined(kept) + ("(and more)\n" if len(kept) < len(shown) else "")

"""The digest of a log, and of any output that has no other shape."""

from collections.abc import Iterable

from memex.digest.intent import Intent
from memex.digest.intent_matches import ANSWERS, NO_ANSWER, OTHERS
from memex.digest.line_blocks import Numbered
from memex.digest.request import Body, Request
from memex.digest.scoring import sample as sampling
from memex.digest.scoring.choose import Chooser
from memex.digest.scoring.quoting import Quotes
from memex.digest.scoring.weights import Count, Strength
from memex.digest.scoring.worth import Weighed
from memex.text.budget import size
from memex.text.lines import Block


def condense(blocks: Iterable[Block], request: Request) -> Body:
    return ranked(sampling.sample(blocks, Intent(request.intent)), request, {})


def of_strays(strays: Iterable[Numbered], room: int, title: str = "") -> str:
    """The lines that another kind found no place for, ranked, under `title`."""
    text = condense((Block(number, row + b"\n") for number, row in strays), Request(room)).text
    return title + text if text else ""


def ranked(sample: sampling.Sample, request: Request, headings: dict[int, int]) -> Body:
    """`headings` gives, for some lines, the line that must be shown with them."""
    intent, lines = Intent(request.intent), sample.lines
    if not lines:
        return Body("", 0, 0)
    hits = intent.hits((line.stamp + line.text for line in lines), sample.term_counts, sample.total)
    hits = {index: hit for index, hit in hits.items() if lines[index].text.strip()}
    if intent.asks_about_failure and len(hits) > Count.FEW_ANSWERS:
        # "Why did the upload fail?" is not answered by every line about an upload.
        hits = {index: hit for index, hit in hits.items() if lines[index].sense.strength >= Strength.POSSIBLE}
    opening = ANSWERS if hits else NO_ANSWER if intent and not intent.asks_about_failure else ""
    room = request.room - size(opening) - (size(OTHERS) if hits else 0)
    log = Weighed(lines, request.exit_code, headings)
    quotes = Quotes(log, hits, room, sample.counts_are_exact)
    for_intent = Chooser(log, hits, quotes).choose()
    answers, others = quotes.parted(for_intent)
    if hits and not answers:
        opening = ""
    text = opening + answers + (OTHERS if answers and others else "") + others
    return Body(text, sample.total, len(quotes.texts))

"""The digest of a log, and of any output that has no other shape."""

from collections.abc import Iterable

from memex.digest import sieve
from memex.digest.choose import Chooser
from memex.digest.intent import Intent
from memex.digest.matches import ANSWERS, NO_ANSWER
from memex.digest.quoting import Quotes
from memex.digest.request import Body, Request
from memex.digest.weigh import weigh
from memex.text.budget import size
from memex.text.lines import Block

_OTHERS = "Also:\n"


def condense(blocks: Iterable[Block], request: Request) -> Body:
    intent = Intent(request.intent)
    sample = sieve.sample(blocks, intent)
    lines = sample.lines
    if not lines:
        return Body("", 0, 0)
    hits = intent.hits((line.stamp + line.text for line in lines), sample.term_counts, sample.total)
    hits = {index: hit for index, hit in hits.items() if lines[index].text.strip()}
    opening = ANSWERS if hits else NO_ANSWER if intent and not intent.asks_about_failure else ""
    room = request.room - size(opening) - (size(_OTHERS) if hits else 0)
    log = weigh(lines, request.exit_code)
    quotes = Quotes(log, hits, room, sample.counts_are_exact)
    for_intent = Chooser(log, hits, quotes).choose()
    answers = "".join(map(quotes.numbered, sorted(for_intent)))
    others = "".join(map(quotes.numbered, sorted(quotes.texts.keys() - for_intent)))
    if hits and not answers:
        opening = ""
    text = opening + answers + (_OTHERS if answers and others else "") + others
    return Body(text, sample.total, len(quotes.texts))

"""The digest of a log, and of any output that has no other shape."""

from collections.abc import Iterable

from memex.digest.intent import Intent
from memex.digest.matches import ANSWERS, NO_ANSWER, OTHERS
from memex.digest.request import Body, Request
from memex.digest.scoring import sample as sampling
from memex.digest.scoring.choose import Chooser
from memex.digest.scoring.failure_words import POSSIBLE
from memex.digest.scoring.quoting import Quotes
from memex.digest.scoring.weigh import weigh
from memex.text.budget import size
from memex.text.lines import Block

_FEW = 10
# An error word in a file of these kinds is not a failure, and the file is best read from its start.
_NOT_LOGS = (".md", ".rst", ".lock", ".yaml", ".yml", ".toml", ".xml", ".sql", ".py", ".js", ".ts", ".go", ".rs", ".c")


def condense(blocks: Iterable[Block], request: Request) -> Body:
    intent = Intent(request.intent)
    sample = sampling.sample(blocks, intent)
    lines = sample.lines
    if not lines:
        return Body("", 0, 0)
    hits = intent.hits((line.stamp + line.text for line in lines), sample.term_counts, sample.total)
    hits = {index: hit for index, hit in hits.items() if lines[index].text.strip()}
    if intent.asks_about_failure and len(hits) > _FEW:
        # "Why did the upload fail?" is not answered by every line about an upload.
        hits = {index: hit for index, hit in hits.items() if lines[index].sense.strength >= POSSIBLE}
    opening = ANSWERS if hits else NO_ANSWER if intent and not intent.asks_about_failure else ""
    room = request.room - size(opening) - (size(OTHERS) if hits else 0)
    log = weigh(lines, 0 if request.name.endswith(_NOT_LOGS) else request.exit_code)
    quotes = Quotes(log, hits, room, sample.counts_are_exact)
    for_intent = Chooser(log, hits, quotes).choose()
    answers = "".join(map(quotes.numbered, sorted(for_intent)))
    others = "".join(map(quotes.numbered, sorted(quotes.texts.keys() - for_intent)))
    if hits and not answers:
        opening = ""
    text = opening + answers + (OTHERS if answers and others else "") + others
    return Body(text, sample.total, len(quotes.texts))

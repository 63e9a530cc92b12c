"""Finding a user's earlier messages for a question, in a time that does not grow with their number."""

import math
import time
from collections.abc import Callable, Container
from dataclasses import dataclass
from datetime import date

from memex import config, index
from memex.conversation import ranking, rendering
from memex.conversation.message import USER, Stored
from memex.conversation.question import Question, understand
from memex.conversation.ranking import Match, Posting
from memex.conversation.timeline import Timeline
from memex.conversation.weights import WEIGHTS
from memex.index.finding import semantic
from memex.search.dates import Period
from memex.search.fts import any_of
from memex.search.matching import Matcher
from memex.search.scores import rarity
from memex.search.snippets import snippet
from memex.session import faults
from memex.text.budget import estimate_tokens

_POSTINGS = 1000
_CANDIDATES = 260
_SALIENT = 100
_BY_MEANING = 40
_SNIPPET_WORDS = 70
_SEARCHED_CHARACTERS = 200_000
_CERTAIN, _UNASKED = 3, 4
"""How many matches a question always gets, and the most that any other prompt gets."""


@dataclass(frozen=True)
class Found:
    question: Question
    postings: list[Posting]
    matches: list[Match]
    meanings: dict[int, float]

    def shown(self, message: Stored) -> str:
        """All of a short message, and of a long one the part that answers."""
        if estimate_tokens(message.text) <= ranking.LONGEST:
            return message.text
        matcher, weights = Matcher([p.term for p in self.postings]), [p.weight for p in self.postings]
        return snippet(message.text[:_SEARCHED_CHARACTERS], matcher, weights, _SNIPPET_WORDS)


def find(timeline: Timeline, prompt: str, session: str, *, before: Container[int] = (), meaning: bool = True) -> Found:
    """The messages that bear on `prompt`, apart from those that the model has `before` it."""
    question = understand(prompt, date.today())
    postings = _postings(timeline, question)
    meanings: dict[int, float] = {}
    # A model that cannot be loaded leaves the search by words.
    with faults.contained("recall by meaning"):
        meanings = _meanings(timeline, question) if meaning and question.terms else {}
    unseen = [posting._replace(ids=[id for id in posting.ids if id not in before]) for posting in postings]
    ids = ranking.candidates(unseen, _CANDIDATES) | set(meanings) | set(_of_the_period(timeline, question.period))
    if ids and question.is_lookup:
        salient = "SELECT id FROM messages WHERE user = ? ORDER BY salience DESC LIMIT ?"
        ids.update(id for (id,) in timeline.connection.execute(salient, (timeline.number, _SALIENT)))
    rows = [row for row in timeline.get(id for id in ids if id not in before) if row.text.strip()]
    return Found(question, postings, ranking.rank(question, postings, rows, meanings, session), meanings)


def as_block(found: Found, budget: int, is_hidden: Callable[[Stored], bool]) -> str:
    """What to show unasked in `budget` tokens."""
    block, said = rendering.Block(rendering.RECALL, rendering.RECALLED, budget), set()
    for match in _worth_showing(found):
        message = match.message
        if block.room < 8:
            break
        if message.text in said or message.quiet or min(message.tokens, ranking.LONGEST) > 2 * block.room:
            continue
        said.add(message.text)
        block.add(rendering.Line(message, found.shown(message)), unless=is_hidden)
    return block.render() if block.lines else ""


def _worth_showing(found: Found) -> list[Match]:
    matches = found.matches
    if not found.question.is_lookup:
        return [m for m in matches if m.is_exact or (m.terms >= 2 and m.coverage >= WEIGHTS.unasked)][:_UNASKED]
    if not (found.question.period or found.meanings or any(match.terms for match in matches)):
        return []
    if not _is_about_the_past(found):
        return [match for match in matches if match.terms or match.message.id in found.meanings][:_CERTAIN]
    # Only a few messages get a score for meaning, so it is left out of the best score that the others must come near.
    best = max((m.score - WEIGHTS.meaning * found.meanings.get(m.message.id, 0.0) for m in matches), default=0.0)
    rest = [match for match in matches[_CERTAIN:] if match.score > best - WEIGHTS.below_best]
    # After the best few, order by score for each token, so that more messages fit.
    rest.sort(key=lambda match: math.log(min(match.message.tokens, ranking.LONGEST)) - match.score)
    return [*matches[:_CERTAIN], *rest]


def _is_about_the_past(found: Found) -> bool:
    """False where the question shares only single words with earlier messages, as one on a new subject does."""
    question = found.question
    is_named = any(posting.ids and posting.term.text in question.names for posting in found.postings)
    is_covered = any(match.terms > 1 or match.coverage >= WEIGHTS.on_subject for match in found.matches)
    return bool(is_named or is_covered or question.period or question.role == USER)


def _postings(timeline: Timeline, question: Question) -> list[Posting]:
    newest = timeline.newest_id()

    def holding(expression: str) -> list[int]:
        found = "SELECT rowid FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?"
        return [id for (id,) in timeline.connection.execute(found, (expression, timeline.first, newest, _POSTINGS))]

    lists = {term: holding(term.expression) for term in question.terms}
    rare = [term.expression for term, ids in lists.items() if 0 < len(ids) < _POSTINGS]
    postings, total = [], newest - timeline.first
    for term, ids in lists.items():
        count: float = len(ids)
        if count == _POSTINGS:
            # Only the newest uses of a common term were read. Add the older ones that stand with another term.
            count *= total / (newest - ids[-1] + 1)
            if others := rare or [other.expression for other in lists if other != term]:
                ids = list({*ids, *holding(f"({term.expression}) AND {any_of(others)}")})
        postings.append(Posting(term, term.weight * rarity(count, total), sorted(ids)))
    return postings


def _of_the_period(timeline: Timeline, period: Period | None) -> list[int]:
    if not period:
        return []
    span = [time.mktime(day.timetuple()) for day in period.span(date.today())]
    found = "SELECT id FROM messages WHERE user = ? AND at BETWEEN ? AND ? ORDER BY +salience DESC LIMIT ?"
    return [id for (id,) in timeline.connection.execute(found, (timeline.number, *span, _SALIENT))]


def _meanings(timeline: Timeline, question: Question) -> dict[int, float]:
    settings = config.load(index.SearchSettings)
    if not settings.semantic:
        return {}
    index.embed(timeline.scope, settings.model, most=semantic.AT_SEARCH)
    hits = index.search(question.text.replace('"', " "), timeline.scope, _BY_MEANING, settings=settings)
    scores = {hit.document.ref: hit.score / (hits[0].score or 1.0) for hit in reversed(hits)}
    return {row.id: scores[row.ref] for row in timeline.with_refs(list(scores))}

"""Several commands, one reply."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memex import config
from memex.caller import Caller
from memex.digest.keeping import cap_for
from memex.errors import BadInput, MemexError, Refused
from memex.execute.request import Request
from memex.execute.run import Executed, Finished, budget_for, perform
from memex.execute.settings import RunSettings
from memex.housekeeping import expire_logs_if_due
from memex.text.budget import clip, size

_SMALLEST_SHARE = 160
"""A status, a line and a ref. A long batch passes a small budget rather than give less."""
_ANSWERS = "## Answers\n"


@dataclass(frozen=True)
class Batch:
    text: str
    runs: list[Executed]
    """One for each command that ran. A refused command has none."""
    commands: list[str]
    """The command of each run."""


def run_batch(caller: Caller, requests: Sequence[Request], queries: Sequence[str], cancel: threading.Event) -> Batch:
    most = config.load(RunSettings).batch
    if not 0 < len(requests) <= most:
        raise BadInput(f"A batch takes 1 to {most} commands ([run] batch), and this one has {len(requests)}.")
    budget = budget_for(caller, None)
    finished: dict[int, Finished] = {}
    parts: list[str] = []
    for number, request in enumerate(requests):
        if cancel.is_set():
            return Batch("[cancelled]\n", [], [])
        parts.append(f"## {clip(' '.join((request.source or request.text).split()), 60)}\n")
        try:
            finished[number] = perform(caller, request, cancel)
        except (BadInput, Refused) as error:
            parts[number] += f"[not run: {error}]\n"
    room = budget - sum(size(part) + 1 for part in parts)
    answers = _answers(caller, list(finished.values()), queries, room)
    replies = _digests(caller, finished, "\n".join(queries), room - size(answers))
    for number, reply in replies.items():
        parts[number] += reply.text.removesuffix("\n") + "\n"
    expire_logs_if_due(added=sum(run.size for run in finished.values()))
    commands = [run.request.text for run in finished.values()]
    return Batch("".join(parts) + answers, [replies[number] for number in finished], commands)


def _digests(caller: Caller, finished: Mapping[int, Finished], intent: str, room: int) -> dict[int, Executed]:
    replies: dict[int, Executed] = {}
    cap = cap_for(caller, None) - (budget_for(caller, None) - room)
    # Smallest first, so that what one leaves unused goes to the larger ones.
    for number in sorted(finished, key=lambda number: finished[number].size + size(finished[number].note)):
        share = max(_SMALLEST_SHARE, room // (len(finished) - len(replies)))
        most = max(0, cap // (len(finished) - len(replies)))
        replies[number] = finished[number].reply(caller, budget=share, cap=most, intent=intent)
        room -= min(share, replies[number].bytes_out)
        cap -= replies[number].bytes_out
    return replies


def _answers(caller: Caller, finished: Sequence[Finished], queries: Sequence[str], room: int) -> str:
    """Each query's best passage. With many commands, a digest's own share is too small to hold them all."""
    if not any(query.strip() for query in queries) or sum(run.size for run in finished) <= room:
        return ""
    cut = [run.log.run.ref for run in finished if run.log.run and run.size > room // (2 * len(finished))]
    budget = min(room // 2, room - _SMALLEST_SHARE * len(finished)) - size(_ANSWERS)
    if not cut or budget < 2 * _SMALLEST_SHARE:
        return ""
    from memex.lookup.search import search

    try:
        found = search(caller, queries, within=cut, limit=1, budget=budget)
    except MemexError:
        return ""  # the digests follow the queries too
    return _ANSWERS + found.text if found.hits else ""

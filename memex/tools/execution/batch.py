"""Several commands, one reply."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from memex import config
from memex.errors import BadInput, Refused
from memex.text.budget import clip, size
from memex.tools.caller import Caller
from memex.tools.execution.run import Executed, Finished, Request, budget_for, perform
from memex.tools.execution.settings import RunSettings
from memex.tools.retention import sweep_if_due

_SMALLEST_SHARE = 160
"""A status, a line and a ref. A long batch passes a small budget rather than give less."""


@dataclass(frozen=True)
class Batch:
    text: str
    runs: list[Executed]
    """One for each command that ran. A refused command has none."""


def run_batch(caller: Caller, requests: Sequence[Request], queries: Sequence[str], cancel: threading.Event) -> Batch:
    most = config.load(RunSettings).batch
    if not 0 < len(requests) <= most:
        raise BadInput(f"A batch takes 1 to {most} commands ([run] batch), and this one has {len(requests)}.")
    budget = budget_for(caller, None)
    results = [_attempt(caller, request, cancel) for request in requests if not cancel.is_set()]
    headings = [f"## {clip(' '.join((request.source or request.text).split()), 60)}\n" for request in requests]
    room = budget - sum(size(heading) + 1 for heading in headings)
    room -= sum(size(result) for result in results if isinstance(result, str))
    waiting = sorted((item for item in enumerate(results) if isinstance(item[1], Finished)), key=_need)
    replies: dict[int, Executed] = {}
    # Smallest first, so that what one leaves unused goes to the larger ones.
    for done, (number, finished) in enumerate(waiting):
        assert isinstance(finished, Finished)
        share = max(_SMALLEST_SHARE, room // (len(waiting) - done))
        replies[number] = finished.reply(caller, budget=share, intent="\n".join(queries))
        room -= replies[number].bytes_out
    sweep_if_due(added=sum(reply.bytes_in for reply in replies.values()))
    texts = [result if isinstance(result, str) else replies[number].text for number, result in enumerate(results)]
    parts = [heading + text.removesuffix("\n") + "\n" for heading, text in zip(headings, texts, strict=False)]
    return Batch("".join(parts), [replies[number] for number in sorted(replies)])


def _attempt(caller: Caller, request: Request, cancel: threading.Event) -> Finished | str:
    try:
        return perform(caller, request, cancel)
    except (BadInput, Refused) as error:
        return f"[not run: {error}]\n"


def _need(item: tuple[int, Finished | str]) -> int:
    return item[1].size + size(item[1].note) if isinstance(item[1], Finished) else 0

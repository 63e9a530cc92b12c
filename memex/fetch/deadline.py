"""One time limit for all the steps of a fetch."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from memex.errors import Refused

T = TypeVar("T")


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0.0)

    def passed(self, doing: str) -> Refused:
        return Refused(
            f"the time limit of {self.seconds:g} s passed while {doing}. Try again, or raise `timeout` under [fetch]."
        )


def within(seconds: float, work: Callable[[], T]) -> T:
    """The result of work that cannot be interrupted, or TimeoutError. Late work ends unseen, in the background."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)

"""One time limit for all the steps of a fetch."""

import time

from memex.errors import Refused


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

"""Which of a command's programs the agent will see the output of."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

from memex.routing.call import Call
from memex.routing.conditions import files
from memex.routing.rule import Rule
from memex.routing.rulebook import Rulebook
from memex.shell import Segment

_FOREVER = re.compile(r"\bwhile\s+(true\b|:|sleep\b|\[ 1 \])|\bfor\s*\(\(\s*;\s*;")


class Flow:
    def __init__(self, segments: Sequence[Segment], book: Rulebook) -> None:
        self._book = book
        self.calls = [book.call(segment) for segment in segments]

    def matches(self) -> list[tuple[Call, Rule]]:
        """Each call with its first rule, if its output reaches the agent unbounded."""
        whole = self._reaching(lambda reader: any(not rule.narrows for rule in self._book.matching("filter", reader)))
        narrowed = self._reaching(lambda reader: self._book.first("filter", reader) is not None)
        found = []
        for call in self.calls:
            rule = self._book.first("rule", call)
            if rule and call.segment in (whole if rule.listing else narrowed):
                found.append((call, rule))
        return found

    def views(self) -> list[Call]:
        """The calls that put source or a diff on the screen."""

        def prints(reader: Call) -> bool:
            return reader.program in ("head", "tail", "sed", "awk") or self._book.first("filter", reader) is not None

        shown = self._reaching(prints)
        return [call for call in self.calls if call.segment in shown and self._is_view(call)]

    def checks(self) -> list[Call]:
        """The calls that test, build or lint, wherever their output goes."""
        return [call for call in self.calls if (rule := self._book.first("rule", call)) and rule.checks]

    def may_print_much(self) -> bool:
        """Whether it holds a view or a likely flood, however that is bounded."""
        rules = (self._book.first("rule", call) for call in self.calls if call.segment.stdout in ("screen", "pipe"))
        return bool(self.views()) or any(rule and rule.verdict == "rewrite" for rule in rules)

    def never_ends(self, command: str) -> bool:
        """Whether it watches, follows or serves until something stops it."""
        if any("watch" in call.segment.wrapper_names or self._book.first("endless", call) for call in self.calls):
            return True
        looped = {call.program for call in self.calls if call.segment.repeated}
        return bool(looped) and not looped & {"break", "exit", "return"} and bool(_FOREVER.search(command))

    def _is_view(self, call: Call) -> bool:
        for rule in self._book.matching("view", call):
            if rule.check not in ("names-files", "names-only-files") or not all(map(self._book.is_bulk, files(call))):
                return True
        return False

    def _reaching(self, passes_on: Callable[[Call], bool]) -> set[Segment]:
        reaching: set[Segment] = set()
        relays: set[Segment] = set()
        called = {""}
        for call in reversed(list(takewhile(_leaves_the_screen_open, self.calls))):
            segment = call.segment
            if segment.function not in called:
                continue
            relayed = segment.stdout == "pipe" and not relays.isdisjoint(segment.readers)
            if segment.stdout == "screen" or relayed or (call.program == "tee" and "/dev/stderr" in call.operands):
                reaching.add(segment)
                called.add(segment.program)
                if segment.piped and passes_on(call):
                    relays.add(segment)
        return reaching


def _leaves_the_screen_open(call: Call) -> bool:
    """After `exec >log`, nothing more is shown."""
    return call.segment.argv != ("exec",) or call.segment.stdout == "screen"

"""What surrounds a digest's body: the exit status, what was left out, and how to read it."""

import signal
from typing import NamedTuple

from memex.digest.request import Body
from memex.text.budget import clip, human_size, plural, size

_LONGEST_COUNT = 10**10 - 1
_HOST_PREFIX = 16
"""A host may put "Exit code 1" before the digest."""


class Frame(NamedTuple):
    budget: int
    exit_code: int | None
    note: str
    ref: str | None
    shell: bool

    @property
    def status(self) -> str:
        """The first line, if there is anything to say. A long note gives way to the footer."""
        parts = [] if self.exit_code is None else [_exit_status(self.exit_code)]
        parts += [" ".join(self.note.split())] if self.note.strip() else []
        return f"[{clip('; '.join(parts), max(self.budget // 2, self.budget - 200) - 3)}]\n" if parts else ""

    def room(self, bytes_in: int) -> int:
        """Bytes left for the body, whatever its line counts turn out to be."""
        most = min(bytes_in + 1, _LONGEST_COUNT)
        spare = _HOST_PREFIX if self.budget > 1000 else 0
        return self.budget - spare - size(self.status) - size(self._footer(Body("", most, 0), bytes_in))

    def around(self, body: Body, bytes_in: int) -> str:
        footer = self._footer(body, bytes_in)
        room = self.budget - size(self.status) - size(footer)
        text = body.text if size(body.text) <= room else clip(body.text, room, "…\n")
        return clip(self.status + text + footer, self.budget)

    def _footer(self, body: Body, bytes_in: int) -> str:
        whole = f"{plural(body.lines, 'line')}, {human_size(bytes_in)}"
        if self.budget < 400:
            call = f"memex read {self.ref}" if self.shell else f"memex_read ref={self.ref}"
            return f"[cut from {human_size(bytes_in)}{f'; {call}' if self.ref else ''}]\n"
        if not body.lines:
            extent = f"{human_size(bytes_in)} left out"
        elif body.shown is None:
            extent = f"summary of {whole}"
        elif body.shown < body.lines:
            extent = f"{body.lines - body.shown:,} left out of {whole}"
        else:
            extent = f"shortened from {whole}"
        if not self.ref:
            return f"[{extent}]\n"
        if not body.lines:
            return f"[{extent}. Bytes: memex read {self.ref} --raw]\n"
        if self.shell:
            return f"[{extent}. More: memex read {self.ref} --lines A-B or --grep RE]\n"
        return f"[{extent}. More: memex_read ref={self.ref} lines=A-B or grep=RE; shell: memex read {self.ref}]\n"


def _exit_status(code: int) -> str:
    number = -code if code < 0 else code - 128
    named = number in signal.valid_signals() and number < 32
    return f"exit {code} ({signal.Signals(number).name})" if named else f"exit {code}"

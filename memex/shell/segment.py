"""One program that a command line runs, and where its output goes."""

from dataclasses import dataclass, field
from typing import Literal

Sink = Literal["screen", "pipe", "file", "capture"]
"""`screen` is what the agent is shown; `capture` is a substitution such as `$(…)`."""
Words = tuple[str, ...]


def program_name(word: str) -> str:
    return word.rpartition("/")[2]


@dataclass(frozen=True, eq=False)
class Segment:
    argv: Words
    """The program and its arguments, unquoted, with wrappers such as `sudo` taken off. Empty for `A=1`."""
    wrappers: tuple[Words, ...] = ()
    """The whole commands that run this one, outermost first: `sudo make`, `bash -c …`, `xargs …`."""
    assignments: Words = ()
    stdout: Sink = "screen"
    stderr: Sink = "screen"
    readers: tuple["Segment", ...] = field(default=(), repr=False)
    """The segments that read the pipe it writes to."""
    piped: bool = False
    """Its standard input is a pipe."""
    stdin: str | None = None
    """The text of its heredoc or here-string."""
    reads: Words = ()
    writes: Words = ()
    """The files that redirections open."""
    background: bool = False
    repeated: bool = False
    """It runs in a loop, or once for each input of `xargs` or `find -exec`."""
    conditional: bool = False
    """It is part of an `if` or a `case`."""
    function: str = ""
    """The function whose body it is in."""
    remote: bool = False
    """It runs on another machine or in a container."""
    expands: bool = False
    """A word holds a variable or a substitution, so `argv` is not yet what the program gets."""

    @property
    def program(self) -> str:
        return program_name(self.argv[0]) if self.argv else ""

    @property
    def args(self) -> Words:
        return self.argv[1:]

    @property
    def wrapper_names(self) -> Words:
        return tuple(program_name(wrapper[0]) for wrapper in self.wrappers)

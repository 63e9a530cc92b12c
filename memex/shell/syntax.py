"""The little syntax tree that both parsers produce."""

import re
from dataclasses import dataclass, field

MAX_DEPTH = 32
MAX_PARTS = 1_000
"""Of segments in a command, and of words or redirections in a segment."""


class Unreadable(Exception):
    """The parser cannot say what this command runs."""


@dataclass
class Redirect:
    descriptor: int | None
    operator: str
    target: str
    """A word as it was typed, or the body of a heredoc."""


@dataclass
class Command:
    """A simple command, or with `body` a group, loop, conditional or function."""

    words: list[str] = field(default_factory=list)
    """As they were typed, quotes included."""
    redirects: list[Redirect] = field(default_factory=list)
    substitutions: list["Script"] = field(default_factory=list)
    body: "Script | None" = None
    loop: bool = False
    branch: bool = False
    function: str = ""


Script = list[Command | str]
"""Commands in order, with the operators between them: `|`, `|&`, `&`, and `;` for all others."""

_PIECE = re.compile(
    r"""\\(?P<escaped>.)|\$'(?P<ansi>(?:[^'\\]|\\.)*+)'|'(?P<single>[^']*+)'|\$?"(?P<double>(?:[^"\\]|\\.)*+)\"""",
    re.DOTALL,
)
_ANSI = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U000([0-9a-fA-F]{5})|([0-7]{1,3})|(.))", re.DOTALL)
_CONTROLS = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))


def unquote(word: str) -> str:
    """`word` as the program gets it, except that variables and substitutions stay as typed."""
    return _PIECE.sub(_unquote_piece, word)


def unescape(text: str) -> str:
    """`text` as `$'…'` and `printf` read it."""
    return _ANSI.sub(_ansi_character, text)


def expands(word: str) -> bool:
    live = _PIECE.sub(lambda piece: re.sub(r"\\.", "", piece["double"] or ""), word)
    return bool(re.search(r"\$[\w{(@*?]|`|^[<>]\(", live))


def _unquote_piece(piece: re.Match[str]) -> str:
    if piece["escaped"] is not None:
        return piece["escaped"].strip("\n")
    if piece["ansi"] is not None:
        return unescape(piece["ansi"])
    if piece["double"] is not None:
        return re.sub(r'\\(?:([$`"\\])|\n)', r"\1", piece["double"])
    return piece["single"]


def _ansi_character(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2] or escape[3]:
        return chr(int(digits, 16))
    return chr(int(escape[4], 8)) if escape[4] else _CONTROLS.get(escape[5], escape[0])

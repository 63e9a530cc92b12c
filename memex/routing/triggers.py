"""Words without which a rule cannot match, so that a hook can pass most commands unparsed."""

import re
import string
from itertools import permutations

WORD = re.compile(r"[A-Za-z0-9_]+")
# Programs that agents run all day, mostly to no flood. A rule for one is triggered by its subcommand or option.
_EVERYDAY = {"git", "gh", "python", "py", "node", "docker", "compose", "uv", "pip", "ls", "php", "go"}
_USUAL_LS_OPTIONS = "1AFahlrt"


def whole_words(pattern: str) -> list[str]:
    """The words of a glob that no wildcard can lengthen."""
    return re.findall(r"(?<![\w*?])\w++(?![*?])", re.sub(r"\[[^\]]*\]", "?", pattern), re.ASCII)


def command_triggers(command: str) -> set[str]:
    """Empty if a rule's `command` has no word that must be typed."""
    program, *rest = command.split()
    if program == "ls" and rest and re.fullmatch(r"-\w", rest[0]):
        return _clusters(rest[0][1])
    words = whole_words(" ".join([program, *(word for word in rest if not re.fullmatch(r"-\w", word))]))
    if telling := [word for word in words if word not in _EVERYDAY]:
        return {telling[0]}
    return {word + version for word in words[:1] for version in ("", "2", "3")}


def _clusters(letter: str) -> set[str]:
    """`-R` as it is typed: alone, beside any one option, or among up to three of the usual ones."""
    companions = [
        *((other,) for other in string.ascii_letters),
        *(some for count in range(4) for some in permutations(_USUAL_LS_OPTIONS, count)),
    ]
    return {"".join((*some[:at], letter, *some[at:])) for some in companions for at in range(len(some) + 1)}

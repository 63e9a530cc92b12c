"""What a command line runs and which files it names, in every spelling that a rule might use."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from memex.shell import Segment, segments
from memex.shell.segment import Words, program_name
from memex.shell.syntax import unescape
from memex.shell.wrappers import SHELLS, skip_global_options

_READERS = re.compile(
    r"cat|tac|nl|head|tail|less|more|bat|sed|g?awk|[ef]?grep|rg|cut|sort|uniq|diff|jq|yq|xxd|od|hexdump|strings"
    r"|base64|source|\.|cp|mv"
)
_WRITERS = re.compile(r"tee|touch|truncate|rm|mv")
_LOOKS = re.compile(
    r"""(?: cat|tac|nl|head|tail|[ef]?grep|rg|cut|tr|wc|diff|cmp|jq|ls|tree|du|df|stat|file|echo|printf|seq|pwd|cd
        |which|date|env|sleep|exit|true|false|test|\[|basename|dirname|column
        |memex\ read|uniq(?!.*\ [^-])
        |(?:sed|sort|find|g?awk)(?!.*(?:\ -[a-zA-Z]*[io]\b|\ -i\.|--in-place|--output|-delete|-fprint|>))
        |git\ (?:status|log|diff|show|blame|grep|ls-files|rev-parse|shortlog)
    )?(?:\ .*)?""",
    re.VERBOSE | re.DOTALL,
)
_SUBCOMMANDS = ("git", "docker", "kubectl", "helm", "npm", "pnpm", "yarn", "terraform", "aws")
# How much of an unreadable command, from each word on, a rule is tried against.
_WINDOW = 24


def spellings(command: str) -> Iterator[str]:
    """Each thing that `command` may run, as text to match a rule against."""
    found = segments(command)
    for segment in found or ():
        # What runs inside a container or on another machine is not this host's to forbid.
        for argv in (*segment.wrappers, *([] if segment.remote else [segment.argv])):
            yield from _spellings(argv)
        if segment.assignments:
            yield " ".join((*segment.assignments, *segment.argv))
    if found is None or any(map(_runs_unseen_text, found)):
        yield from _guesses(command)


def named_files(command: str, cwd: Path) -> Iterator[tuple[Path, bool]]:
    """Each file that `command` plainly opens, and whether it writes to it."""
    for segment in segments(command) or ():
        if segment.remote:
            continue
        operands = [word for word in segment.args if not word.startswith("-")]
        if segment.program in ("cd", "pushd") and operands:
            cwd = _path(operands[0], cwd)
        if re.fullmatch(r"sed|g?awk|[ef]?grep|rg|jq|yq", segment.program) and "-f" not in segment.args:
            operands = operands[1:]
        edits = segment.program == "sed" and any(word.startswith(("-i", "--in-place")) for word in segment.args)
        written = operands if edits or _WRITERS.fullmatch(segment.program) else []
        read = operands if _READERS.fullmatch(segment.program) else []
        if segment.program == "cp":
            read, written = operands[:-1], operands[-1:]
        yield from ((_path(word, cwd), False) for word in (*segment.reads, *read))
        yield from ((_path(word, cwd), True) for word in (*segment.writes, *written) if word != "/dev/null")


def only_reads(command: str) -> bool:
    """Whether `command` plainly writes no file."""
    found = segments(command)
    return found is not None and all(
        set(segment.writes) <= {"/dev/null"} and _LOOKS.fullmatch(" ".join((segment.program, *segment.args)))
        for segment in found
    )


def _path(word: str, cwd: Path) -> Path:
    return cwd / os.path.expanduser(re.sub(r"^\$(HOME\b|\{HOME\})", "~", word.replace("\0", "")))


def _spellings(argv: Words) -> Iterator[str]:
    if not argv:
        return
    program, args = program_name(argv[0]), argv[1:]
    yield " ".join(argv)
    yield " ".join((program, *args))
    if program in _SUBCOMMANDS:
        yield " ".join((program, *skip_global_options(args)))


def _runs_unseen_text(segment: Segment) -> bool:
    """As `echo … | sh`, `$tool -rf x` and `alias` do: what runs is elsewhere in the command's text."""
    if segment.program in (*SHELLS, "source", "."):
        return segment.piped or any(word.startswith("<(") for word in (*segment.args, *segment.reads))
    return segment.program == "alias" or bool(segment.argv and re.search(r"[$`]|\{.*,", segment.program))


def _guesses(command: str) -> Iterator[str]:
    """With no parse to go by, any word may be where a command starts."""
    joined = re.sub(r"\\+\n", "", command)
    for reading in dict.fromkeys((command, joined, unescape(command), unescape(re.sub(r"\\+", r"\\", joined)))):
        for piece in dict.fromkeys(re.split(r"[;&|()`\n]", re.sub(r"""\$?['"]|\\""", "", reading))):
            words = tuple(re.findall(r"[^\s{},<>]+", piece))
            for at, word in enumerate(words):
                rest = words[at + 1 : at + _WINDOW]
                yield from _spellings((word, *rest))
                if "=" in word:
                    yield from _spellings((word.partition("=")[2], *rest))

"""From a command line to its segments."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile

from memex.shell import with_bashlex, with_tree_sitter
from memex.shell.segment import Segment, Sink, Words
from memex.shell.syntax import MAX_DEPTH, MAX_PARTS, Command, Redirect, Script, Unreadable, expands, unquote
from memex.shell.wrappers import ASSIGNMENT, Inner, inner_commands, side_commands

MAX_LENGTH = 200_000
_WORD = r"""(?:[^\s|&;()<>\\'"`$#]|'[^']*+'|"[^"\\$`]*+")++"""
_ONE_PROGRAM = re.compile(rf"[ \t]*+(?:{_WORD}[ \t]*+)++")
_KEYWORD = re.compile(r"\s*(?:[!{}]|\[\[|if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function)(?!\S)")
_DESCRIPTORS = {"/dev/stdout": "1", "/dev/fd/1": "1", "/dev/stderr": "2", "/dev/fd/2": "2"}


def segments(command: str) -> list[Segment] | None:
    """Every program that `command` runs, in order, or None if it cannot be read with certainty."""
    found = _segments(command) if len(command) <= MAX_LENGTH else None
    return None if found is None else list(found)


@lru_cache(maxsize=16)
def _segments(command: str) -> tuple[Segment, ...] | None:
    try:
        return tuple(_script(_parse(command), Segment(()), 0))
    except Unreadable:
        return None


def _parse(text: str) -> Script:
    # One program with literal words needs no grammar, which saves a hook the import of one.
    if _ONE_PROGRAM.fullmatch(text) and not _KEYWORD.match(text):
        return [Command(re.findall(_WORD, text))]
    try:
        return with_bashlex.parse(text)
    except Unreadable:
        return with_tree_sitter.parse(text)


def _script(script: Script, around: Segment, depth: int) -> list[Segment]:
    """`around` holds what the segments inherit. The walk is backwards, so that a pipe's readers exist first."""
    if depth > MAX_DEPTH:
        raise Unreadable
    stages: list[list[Segment]] = []
    background, count = False, 0
    for at in reversed(range(len(script))):
        item = script[at]
        if isinstance(item, str):
            background = item == "&" or (background and item != ";")
            continue
        place = replace(around, background=around.background or background)
        if at > 1 and script[at - 1] in ("|", "|&"):
            place = replace(place, piped=True, stdin=_heredoc_of_cat(script[at - 2]))
        if stages and script[at + 1] in ("|", "|&"):
            readers = tuple(segment for segment in stages[-1] if segment.piped)
            stderr = "pipe" if script[at + 1] == "|&" else place.stderr
            place = replace(place, stdout="pipe", stderr=stderr, readers=readers)
        stages.append(_command(item, place, depth))
        if (count := count + len(stages[-1])) > MAX_PARTS:
            raise Unreadable
    return [segment for stage in reversed(stages) for segment in stage]


def _heredoc_of_cat(item: Command | str) -> str | None:
    if isinstance(item, Command) and item.words == ["cat"] and len(item.redirects) == 1:
        return _redirected(Segment(()), item.redirects[0]).stdin
    return None


def _command(command: Command, around: Segment, depth: int) -> list[Segment]:
    if len(command.words) + len(command.redirects) + len(command.substitutions) > MAX_PARTS:
        raise Unreadable
    captured = replace(around, stdout="capture", readers=(), piped=False)
    found = [segment for script in command.substitutions for segment in _script(script, captured, depth + 1)]
    for redirect in command.redirects:
        around = _redirected(around, redirect)
    if command.body is not None:
        inside = replace(
            around,
            repeated=around.repeated or command.loop,
            conditional=around.conditional or command.branch,
            function=command.function or around.function,
        )
        return found + _script(command.body, inside, depth + 1)
    around = replace(around, expands=around.expands or any(map(expands, command.words)))
    return found + _program(tuple(map(unquote, command.words)), around, depth)


def _program(words: Words, around: Segment, depth: int) -> list[Segment]:
    if depth > MAX_DEPTH:
        raise Unreadable
    assignments = tuple(takewhile(ASSIGNMENT.match, words))
    argv = words[len(assignments) :]
    segment = replace(around, argv=argv, assignments=around.assignments + assignments)
    if not argv:
        return [segment]
    if _KEYWORD.fullmatch(argv[0]):
        raise Unreadable  # a compound command taken for a simple one, as after `time`
    inner = inner_commands(argv, segment.stdin)
    runs = [found for each in inner or side_commands(argv) for found in _inner(each, segment, depth + 1)]
    return runs if inner and any(found.argv for found in runs) else [segment, *runs]


def _inner(inner: Inner, wrapper: Segment, depth: int) -> list[Segment]:
    around = replace(
        wrapper,
        wrappers=(*wrapper.wrappers, wrapper.argv),
        stdin=None if inner.script == wrapper.stdin else wrapper.stdin,
        remote=wrapper.remote or inner.remote,
        repeated=wrapper.repeated or inner.repeats,
    )
    if inner.script is None:
        return _program(inner.argv, around, depth)
    return _script(_parse(inner.script), around, depth)


def _redirected(segment: Segment, redirect: Redirect) -> Segment:
    operator = redirect.operator
    if operator.startswith("<") and redirect.descriptor:
        return replace(segment, reads=(*segment.reads, unquote(redirect.target))) if operator == "<" else segment
    if operator in ("<<", "<<-"):
        return replace(segment, stdin=redirect.target, piped=False)
    target = unquote(redirect.target)
    if operator == "<<<":
        return replace(segment, stdin=target, piped=False)
    if operator.startswith("<"):
        return replace(segment, reads=(*segment.reads, target), piped=False) if operator != "<&" else segment
    copies = operator.startswith(">&") and (target.isdecimal() or target in ("", "-"))
    source = target if copies else _DESCRIPTORS.get(target)
    sink: Sink = segment.stdout if source == "1" else segment.stderr if source == "2" else "file"
    both = operator.startswith("&") or (operator == ">&" and not copies and redirect.descriptor is None)
    return replace(
        segment,
        stdout=sink if redirect.descriptor in (None, 1) else segment.stdout,
        stderr=sink if both or redirect.descriptor == 2 else segment.stderr,
        writes=(*segment.writes, target) if source is None else segment.writes,
    )

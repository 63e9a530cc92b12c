"""What hooks ask about a command besides its verdict."""

from contextlib import suppress
from pathlib import Path

from memex.routing.flow import Flow
from memex.routing.rulebook import load_rulebook
from memex.shell import segments

_RAW = "MEMEX_RAW=1"
_DATA = (".json", ".xml")
_MINIFIABLE = (*_DATA, ".js", ".mjs", ".cjs", ".css", ".svg")
_LARGEST_WRITTEN = 50_000
_MINIFIED_LINE = 1_000


def trigger_words() -> frozenset[str]:
    """A command passes if none of these is among its words, a word being a run of `[A-Za-z0-9_]`."""
    return load_rulebook().trigger_words


def trigger_programs(*, with_views: bool = False) -> dict[str, set[str]]:
    """For each trigger word, the words of which one must stand beside it: `build` counts only with `cargo` or such."""
    book = load_rulebook()
    viewers = {command.split()[0] for rule in book.tables["view"] for command in rule.commands} if with_views else ()
    return book.triggers | {program: {program} for program in viewers}


def is_raw(command: str) -> bool:
    """Whether the agent asked, with `MEMEX_RAW=1`, that this command and its output be left alone."""
    if "MEMEX_RAW=" not in command:
        return False
    found = segments(command)
    if found is None:
        return _RAW in command
    return any(_RAW in (each.args if each.program == "export" else each.assignments) for each in found)


def wants_exact_text(command: str) -> bool:
    """Whether the output holds source or a diff that the agent asked to see."""
    return _flow(command).shows_exact_text()


def never_ends(command: str) -> bool:
    """Whether it watches, follows or serves until something stops it."""
    flow = _flow(command)
    timed = {"timeout", "gtimeout"}
    untimed = any(timed.isdisjoint(call.segment.wrapper_names) for call, _ in flow.endless())
    return untimed or flow.repeats_for_ever(command)


def is_bulk_file(path: Path | str) -> bool:
    """Whether it is a log, data, lock or minified file, which nobody edits by its exact text."""
    return load_rulebook().is_bulk(str(path)) or _is_generated(Path(path))


def _is_generated(file: Path) -> bool:
    """For kinds of file that people write too: then they are seldom this large, and never have such lines."""
    with suppress(OSError, ValueError):
        if file.suffix in _DATA and file.name != "pom.xml" and file.stat().st_size > _LARGEST_WRITTEN:
            return True
        if file.suffix in _MINIFIABLE and file.is_file():
            with file.open("rb") as opened:
                start = opened.read(_LARGEST_WRITTEN)
            return len(start) > _MINIFIED_LINE * (start.count(b"\n") + start.count(b"\r") + 1)
    return False


def _flow(command: str) -> Flow:
    return Flow(segments(command) or [], load_rulebook())

"""What a command is run for, as far as that decides how its output may be shortened."""

import os
import re
from dataclasses import dataclass

from memex.routing.conditions import files, for_each_file
from memex.routing.output_flow import Flow
from memex.routing.rewrite import with_prelude
from memex.routing.rulebook import load_rulebook
from memex.shell import segments

_RAW = "MEMEX_RAW=1"
_PRINTERS = ("cat", "head", "tail", "nl", "sed")
_SEARCH = re.compile(r"[efzg]?grep|rg|ag|ack|ugrep")


@dataclass(frozen=True)
class Purpose:
    exact: bool = False
    """It shows source or a diff."""
    prints_files: bool = False
    """It prints files that another program names, which may be source."""
    files: tuple[str, ...] = ()
    """The files whose text it shows, as they were named."""
    check: str = ""
    """The tests, builds or linters that it runs and where, without what is done with their output."""
    searches: bool = False
    """Some of its lines were picked by a pattern, so each is an answer."""
    filtered: bool = False
    """A pipe may have dropped part of what was printed."""
    own: bool = False
    """It shows a reply of memex's own."""


def purpose_of(command: str) -> Purpose:
    parts = segments(command)
    if parts is None:
        # It might show source.
        return Purpose(exact=True)
    flow = Flow(parts, load_rulebook())
    views, checks = flow.views(), flow.checks()
    folder, shown, checked = "", [], []
    for call in flow.calls:
        if call.program == "cd" and call.operands:
            folder = os.path.join(folder, call.operands[0])
        elif call in checks:
            checked.append(" ".join((folder, *call.segment.assignments, *call.segment.argv)).strip())
        elif call in views and call.program != "git" and "diff" not in (call.program, *call.operands):
            shown += [os.path.normpath(os.path.join(folder, name)) for name in files(call)]
    return Purpose(
        exact=bool(views),
        prints_files=any(call.program in _PRINTERS and for_each_file(call) for call in flow.calls),
        files=tuple(shown),
        check="; ".join(checked),
        searches=any(_SEARCH.fullmatch(call.program) or call.operands[:1] == ("grep",) for call in flow.calls),
        filtered=any(call.segment.piped and call.program not in ("cat", "tee") for call in flow.calls),
        own=any(call.program == "memex" for call in views),
    )


def capture_of(command: str, program: str, threshold: int, reader: str) -> str | None:
    """The rewrite that lets memex shorten any sizeable output of `command`, on a host with `plain_lists`."""
    parts = segments(command)
    if not parts or any(part.background for part in parts):
        return None
    flow = Flow(parts, load_rulebook())
    if not flow.may_print_much() or flow.never_ends(command):
        return None
    return with_prelude(command, parts, program, threshold, reader)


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
    return bool(Flow(segments(command) or [], load_rulebook()).views())

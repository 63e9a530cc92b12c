"""A patch, as every file that it changes and then the first changes in each."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from memex.digest import clean
from memex.digest.intent_matches import answering_lines
from memex.digest.kinds import log
from memex.digest.kinds.file_names import every_name, some_names
from memex.digest.line_blocks import Numbered, numbered, plain_blocks
from memex.digest.request import WHOLE, Body, Request
from memex.digest.thresholds import Look
from memex.text.budget import plural, size
from memex.text.lines import Block, Output, decode

_HEADER = re.compile(rb'diff (?:--git "?(?:\w/)?(.*?)"? "?(?:\w/)?\1"?$|--git .* "?b/(.*?)"?$|--cc (.*)|.* (\S+)$)')
_HUNK = re.compile(rb"@@+ -\d\S* (?:-\S+ )*\+\d\S* @@")
_PLAIN_HUNK = re.compile(rb"\d+(?:,\d+)?[acd]\d+(?:,\d+)?\r?$|\*{15}\r?$")
"""Without `-u`, and with `-c`."""
_PART_OF_PATCH = (b" ", b"@@", b"\\", b"index ", b"new ", b"deleted ", b"old ", b"similarity ", b"rename ", b"copy ")
_MOST_STRAYS, _KEPT_CHANGES, _QUOTED_FILES = 300, 300, 200


@dataclass
class _File:
    path: str
    added: int = 0
    removed: int = 0
    changes: list[Numbered] = field(default_factory=list)
    is_new_side: bool = False
    """`diff -c` marks a changed line with `!` on both sides."""

    def note(self, number: int, row: bytes, is_quoted: bool) -> None:
        self.added += row.startswith((b"+", b">")) or (row.startswith(b"!") and self.is_new_side)
        self.removed += row.startswith((b"-", b"<")) or (row.startswith(b"!") and not self.is_new_side)
        if is_quoted and len(self.changes) < _KEPT_CHANGES and row[1:].strip():
            self.changes.append((number, row[:1000]))


def opens_like_patch(head: list[str]) -> bool:
    hunks = [at for at, row in enumerate(head) if _HUNK.match(row.encode()) or _PLAIN_HUNK.match(row.encode())]
    is_one_commit = bool(head) and head[0].startswith(("commit ", "From "))
    if any(row.startswith(("diff --git ", "diff --cc ")) for row in (head if is_one_commit else head[:1])):
        return True
    others = sum(not row.startswith((*" +-<>@!*\\", "diff ", "index ")) for row in head if row) - len(hunks)
    return bool(hunks) and hunks[0] < 40 and len(head) - others > Look.PATCH * len(head)


def condense(output: Output, request: Request) -> Body | None:
    if request.fits_cap:
        return WHOLE
    blocks = list(plain_blocks(output, request.intent))
    files, strays = _read(blocks)
    if not files or len(strays) > _MOST_STRAYS:
        return None
    text = log.of_strays(strays, request.room // 3)
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    text += f"Patch of {plural(len(files), 'file')}, +{added:,} -{removed:,}\n"
    answers = answering_lines(blocks, request, request.room // 3)
    room = request.room - size(text + answers)
    names = "".join(f"{file.path} +{file.added} -{file.removed}\n" for file in files)
    if size(names) > room:
        counts = {file.path: file.added + file.removed for file in files}
        names = every_name(counts, room, True) or some_names(counts, room, True, True)
    return Body(answers + text + names + _first_changes(files, room - size(names)), blocks[-1].last)


def _read(blocks: Iterable[Block]) -> tuple[list[_File], list[Numbered]]:
    """The files, and the lines that are no part of the patch."""
    files: list[_File] = []
    strays: list[Numbered] = []
    in_hunk = is_plain = False
    for (number, row), (_, below) in itertools.pairwise(itertools.chain(numbered(blocks), [(0, b"")])):
        if row.startswith(b"diff ") and (header := _HEADER.match(row[:1000].rstrip())):
            files.append(_File(decode(next(filter(None, header.groups()), b""))))
            in_hunk = False
        elif (
            row.startswith((b"--- ", b"*** "))
            and below.startswith(b"+++ " if row[0] == ord("-") else b"--- ")
            and not row.endswith(b"****")
        ):
            files += [_File(decode(below[4:].partition(b"\t")[0]))] if in_hunk or not files else []
            in_hunk = False
        elif row.startswith(b"@@") or _PLAIN_HUNK.match(row):
            files = files or [_File("the file")]
            in_hunk, is_plain = True, not row.startswith(b"@@")
        elif files and row.startswith((b"+", b"-", b"<", b">", b"!", b"*")):
            if is_plain and row.startswith((b"---", b"***")):
                files[-1].is_new_side = row.startswith(b"-")
            elif in_hunk:
                files[-1].note(number, row, is_quoted=len(files) <= _QUOTED_FILES)
        elif row.strip() and not (files and row.startswith(_PART_OF_PATCH)) and len(strays) <= _MOST_STRAYS:
            strays.append((number, row))
    return files, strays


def _first_changes(files: list[_File], room: int) -> str:
    """The same number of changed lines from each file. If even three do not fit, only the first files."""
    text = ""
    for depth in range(3, _KEPT_CHANGES + 1, 3):
        deeper = ""
        for file in (file for file in files if file.changes):
            rows = (f"{at}: {clean.shorten(decode(row).rstrip(), 160)}\n" for at, row in file.changes[:depth])
            part = f"In {file.path}:\n{''.join(rows)}"
            if size(deeper + part) > room:
                return text or deeper
            deeper += part
        text = deeper
    return text

"""The ways in which searches and listings name files, each brought to one path on a line."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memex.digest import commands
from memex.digest.line_blocks import plain_blocks
from memex.digest.request import Request
from memex.digest.thresholds import Look
from memex.text.lines import Block, Output
from memex_rules.output import Part

_SEARCHER = re.compile(r"(?:^|[\s|;&(/])(?:[ef]?grep|rg|ag|ack)\s")
_LISTER = re.compile(r"(?:^|[\s|;&(/])(?:find|fd|ls|ls-files|locate|[ef]?grep|rg)\s")
_MATCH = re.compile(rb"^(?=[^\s:]*[/.]|[\w-]+:\S|[^:\n]{1,200}\.\w+:\S)(?!\S*grep: )([^:\n]{1,400}):", re.MULTILINE)
_NUMBERED_MATCH = re.compile(rb"^([^:\n]{1,400}):\d+:", re.MULTILINE)
_MATCH_AMONG_CONTEXT = re.compile(rb"^(?![^:\n]*\.\w+-\d+-)([^:\n]{1,400}):\d+:", re.MULTILINE)
_PATH = re.compile(rb"^(?=[^\s/]*+(?:/|\r?$))(?![^\n]*: )([^\r\n]{1,1000}+)\r?$", re.MULTILINE)
_UNNUMBERED_MATCH = re.compile(rb"^(?=[^\s:]{1,400}:)((?:[^\s:]*/)?[\w.]+|[^\s:]*\.\w+):", re.MULTILINE)
_UNNUMBERED_CONTEXT = re.compile(rb"\S{1,400}-")
_CONTEXT = re.compile(rb"--\r?$|(?!\d{4}-\d\d-\d\d[ T])[^:\s]{1,400}?-\d+-")
_FILE_NAME = re.compile(r"(?:[^\s:\"'\[{<(]+/[^:\"=]*|[^\s:\"'\[{<(]*\.[A-Za-z]\w{0,9})")
_BARE_PATH = re.compile(r"[^\s:\"'\[{<]*/[^\s:]*(?: [^\s:]+){0,3}")
_DIAGNOSTIC = re.compile(
    rb"[^:]+:(?:\d+:\d+: \S|\d+:? [A-Za-z\['`]|(?:\d+:)? \[?(?:(?i:(?:fatal )?error|warning|note)\b|[A-Z]+\d{3}))"
)
_PACKAGE = re.compile(rb"[^:]*/[^:./]+:(?:[a-z][\w:-]*:)?(?: |$)")
"""A monorepo runner starts each line with a package and its task, which look like a file and a match."""
_COUNT = re.compile(rb"^([^:\n]{1,400}):(\d{1,9})\r?$", re.MULTILINE)
_ENTRY = re.compile(rb"^([^\t\n]{1,1000})\t", re.MULTILINE)
_UNDER_HEADING = re.compile(rb"\d+([:-])")
_LABELLED = re.compile(rb"(?:  Line |L)(\d+)([:-]) ?")
_LABEL = re.compile(rb"File: (.+)|(\S.*):")
_JSON_MATCH = re.compile(
    rb'\{"type":"match","data":\{"path":\{"text":"(.*?)"\},"lines":\{"\w+":"(.*?)(?:\\n)?"\},"line_number":(\w+)'
)
_LONG_ENTRY = re.compile(
    rb"[ \d]*([-dlcbps][-rwxsStT]{9}\S? .{10,90}? (?:\d\d:\d\d(?::[\d.]+ [-+]\d{4})?|(?<=\d  )\d{4})) (.+?)( -> .*)?$"
)
_SIZED = re.compile(rb" *(\d+(?:[.,]\d)?[KMGT]?)[\t ]([\w.@~-]*/[^\t:]*)$")
_LS = re.compile(r"(?:cd [^|;&]+&& )?ls(?: [^|;&]*)?")
_TOTAL = re.compile(rb"total [\d.,]+\w?$")

_Rewrite = Callable[[bytes, bytes], tuple[bytes, bytes]]
"""From the heading in force and a line, to the heading for the next line and this one with its whole path."""


class Format(NamedTuple):
    pattern: re.Pattern[bytes]
    """Picks out a line's path, and its count if it has one."""
    is_search: bool = True
    rewrite: _Rewrite | None = None
    context: re.Pattern[bytes] = _CONTEXT
    """Of the other lines, those that a search prints around its matches."""

    def plain(self, output: Output, intent: str) -> Iterator[Block]:
        """The output as the pattern expects it, with the same line numbers."""
        heading = b""
        for first, data in plain_blocks(output, intent):
            if self.rewrite:
                rows = data[:-1].split(b"\n")
                for index, row in enumerate(rows):
                    heading, rows[index] = self.rewrite(heading, row.rstrip(b"\r"))
                data = b"\n".join(rows) + b"\n"
            yield Block(first, data)


def format_of(head: list[str], request: Request) -> Format | None:
    """How the output names files, if that is what it does."""
    rows = [row[:500] for row in head if row and row != "--"]
    is_lister = _LISTER.search(request.command) is not None
    if not rows or (not is_lister and (request.exit_code or commands.runs(request.command, Part.WORK))):
        return None
    if rows[0].startswith('{"type":"begin","data":{"path"'):
        return Format(_NUMBERED_MATCH, rewrite=_from_json)
    if rows[0].startswith("Found ") and _share(_LABELLED, rows) > Look.MATCHES_UNDER_LABELS:
        return Format(_MATCH_AMONG_CONTEXT, rewrite=_from_labels)
    if _share(_LONG_ENTRY, rows) > Look.LONG_LISTING:
        return Format(_ENTRY, False, _from_long_listing)
    if _share(_SIZED, rows) > Look.SIZES:
        return Format(_ENTRY, False, _from_sizes)
    if _LS.fullmatch(request.command) or _lists_folders(head):
        return Format(_ENTRY, False, _from_listing)
    if _FILE_NAME.fullmatch(rows[0]) and _share(_UNDER_HEADING, rows) >= Look.MATCHES_UNDER_HEADINGS:
        return Format(_MATCH_AMONG_CONTEXT, rewrite=_from_heading)
    paths = sum(len(row) < 400 and _BARE_PATH.fullmatch(row) is not None for row in rows)
    if paths > max(3, Look.PATHS * len(rows)):
        is_prose = sum(" " in row for row in rows) > len(rows) / 2 and not request.command
        return None if is_prose else Format(_PATH, False)
    if "--" in head and _has_unnumbered_context(rows):
        return Format(_UNNUMBERED_MATCH, context=_UNNUMBERED_CONTEXT)
    pattern = _match_pattern(rows, "--" in head, _SEARCHER.search(request.command) is not None)
    return Format(pattern) if pattern else None


def _share(pattern: re.Pattern[bytes], rows: list[str]) -> float:
    return sum(pattern.match(row.encode()) is not None for row in rows) / len(rows)


def _match_pattern(rows: list[str], has_context: bool, searched: bool) -> re.Pattern[bytes] | None:
    rows = [row for row in rows if not (has_context and _CONTEXT.match(row.encode()))]
    matches = [row for row in rows if ":" in row and _FILE_NAME.fullmatch(row.partition(":")[0])]
    if len(matches) <= (Look.MATCHES_OF_A_SEARCHER if searched else Look.MATCHES) * len(rows):
        return None
    is_address = matches[0].partition(":")[2].startswith((":", "//"))
    if not searched and (is_address or max(_share(_DIAGNOSTIC, matches), _share(_PACKAGE, matches)) > Look.DIAGNOSTICS):
        return None
    if all(_COUNT.fullmatch(row.encode()) for row in matches):
        return _COUNT
    if all(row.split(":", 2)[1].isdigit() for row in matches):
        return _MATCH_AMONG_CONTEXT if has_context else _NUMBERED_MATCH
    return _MATCH


def _has_unnumbered_context(rows: list[str]) -> bool:
    """Without `-n`, a match is `path:text` and a line around it is `path-text`."""
    paths = {found[1].decode() for row in rows if (found := _UNNUMBERED_MATCH.match(row.encode()))}
    starts = tuple(path + mark for path in paths for mark in ":-")
    is_numbered = _share(_CONTEXT, rows) > Look.NUMBERED_CONTEXT
    return not is_numbered and sum(row.startswith(starts) for row in rows) > Look.UNNUMBERED_CONTEXT * len(rows)


def _lists_folders(head: list[str]) -> bool:
    headings = [row for before, row in itertools.pairwise(head) if row and not before]
    are_folders = all(row.endswith(":") and _BARE_PATH.fullmatch(row[:-1][:400]) for row in headings)
    return head[0] == ".:" or (len(headings) > 1 and are_folders)


def _from_listing(folder: bytes, row: bytes) -> tuple[bytes, bytes]:
    """`ls` and `ls -R`."""
    if not row or b": " in row or row.count(b" ") > 6:
        return folder, row
    return (row[:-1].rstrip(b"/") + b"/", b"") if row.endswith(b":") else (folder, folder + row + b"\t")


def _from_long_listing(folder: bytes, row: bytes) -> tuple[bytes, bytes]:
    """`ls -l` and `find -ls`. What they say of a file follows a tab."""
    if entry := _LONG_ENTRY.match(row):
        about, name, target = entry.groups(b"")
        slash = b"/" * (about.startswith(b"d") and not name.endswith(b"/"))
        return folder, b"" if name in (b".", b"..") else b"%s%s%s\t%s%s" % (folder, name, slash, about, target)
    if row.endswith(b":"):
        return _from_listing(folder, row)
    return folder, b"" if _TOTAL.match(row) else row.replace(b"\t", b" ")


def _from_sizes(_: bytes, row: bytes) -> tuple[bytes, bytes]:
    """`du` and `wc -l`."""
    return b"", b"%s\t%s" % (found[2], found[1]) if (found := _SIZED.match(row)) else row.replace(b"\t", b" ")


def _from_heading(path: bytes, row: bytes) -> tuple[bytes, bytes]:
    """`rg --heading`, `git grep --heading` and `ack`."""
    if path and (numbered := _UNDER_HEADING.match(row)):
        return path, path + numbered[1] + row
    if row == b"--":
        return path, row
    is_heading = b": " not in row and not (path and b" " in row)
    return (row, b"") if is_heading else (path, row)


def _from_labels(path: bytes, row: bytes) -> tuple[bytes, bytes]:
    """An agent's own search tool: `File: a.py` and `L7: text`, or `a.py:` and `Line 7: text`."""
    if path and (found := _LABELLED.match(row)):
        return path, found[2].join([path, found[1], row[found.end() :]])
    if not row.startswith(b"Found ") and (label := _LABEL.fullmatch(row)):
        return label[1] or label[2], b""
    return path, b"" if row == b"---" else row


def _from_json(_: bytes, row: bytes) -> tuple[bytes, bytes]:
    """`rg --json`."""
    if found := _JSON_MATCH.match(row):
        return b"", b"%s:%s:%s" % (found[1], found[3].replace(b"null", b"0"), found[2])
    return b"", b"" if row.startswith(b"{") else row

"""Output that names files: the matches of a search, or a list of paths."""

import bisect
import itertools
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from memex.digest import clean, log
from memex.digest.abridge import closed_blocks
from memex.digest.intent import Intent
from memex.digest.matches import answering_lines
from memex.digest.request import Body, Request, fitting
from memex.text import lines as text_lines
from memex.text.budget import plural, size
from memex.text.lines import Block, decode

_SEARCHER = re.compile(r"(?:^|[\s|;&(/])(?:[ef]?grep|rg|ag|ack)\s")
_LISTER = re.compile(r"(?:^|[\s|;&(/])(?:find|fd|ls-files|locate|[ef]?grep|rg)\s")
_MATCH = re.compile(rb"^(?=[^\s:]*[/.]|[\w-]+:\S|[^:\n]{1,200}\.\w+:\S)(?!\S*grep: )([^:\n]{1,400}):", re.MULTILINE)
_NUMBERED_MATCH = re.compile(rb"^([^:\n]{1,400}):\d+:", re.MULTILINE)
_MATCH_AMONG_CONTEXT = re.compile(rb"^(?![^:\n]*\.\w+-\d+-)([^:\n]{1,400}):\d+:", re.MULTILINE)
_PATH = re.compile(rb"^(?=[^\s/]*+(?:/|\r?$))(?![^\n]*: )([^\r\n]{1,1000}+)\r?$", re.MULTILINE)
_CONTEXT = re.compile(rb"--\r?$|(?!\d{4}-\d\d-\d\d[ T])[^:\s]{1,400}?-\d+-")
_FILE_NAME = re.compile(r"(?:[^\s:\"'\[{<(]+/[^:\"=]*|[^\s:\"'\[{<(]*\.[A-Za-z]\w{0,9})")
_BARE_PATH = re.compile(r"[^\s:\"'\[{<]*/[^\s:]*(?: [^\s:]+){0,3}")
_DIAGNOSTIC = re.compile(r"[^:]+:(?:\d+:\d+: \S|(?:\d+:)? \[?(?:(?i:(?:fatal )?error|warning|note)\b|[A-Z]+\d{3}))")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[mK]")
_MOST_PATH_BYTES = 10_000_000
_MOST_FILES, _MOST_STRAYS, _MOST_QUOTED = 100_000, 500, 200


def pattern_for(head: list[str], request: Request) -> re.Pattern[bytes] | None:
    """What picks the path out of each line, if the output names files."""
    rows = [row[:500] for row in head if row and row != "--"]
    searched = _SEARCHER.search(request.command) is not None
    if not rows or (request.exit_code and not _LISTER.search(request.command)):
        return None
    paths = sum(len(row) < 400 and _BARE_PATH.fullmatch(row) is not None for row in rows)
    if paths > max(3, 0.85 * len(rows)):
        return None if sum(" " in row for row in rows) > len(rows) / 2 and not request.command else _PATH
    has_context = "--" in head
    rows = [row for row in rows if not (has_context and _CONTEXT.match(row.encode()))]
    matches = [row for row in rows if ":" in row and _FILE_NAME.fullmatch(row.partition(":")[0])]
    if len(matches) <= (0.6 if searched else 0.9) * len(rows):
        return None
    if not searched and any(row.partition(":")[2].startswith((":", "//")) for row in matches[:1]):
        return None
    if not searched and sum(_DIAGNOSTIC.match(row) is not None for row in matches) > 0.5 * len(matches):
        return None
    if all(row.split(":", 2)[1].isdigit() for row in matches):
        return _MATCH_AMONG_CONTEXT if has_context else _NUMBERED_MATCH
    return _MATCH


class _Tally:
    def __init__(self, pattern: re.Pattern[bytes]) -> None:
        self._pattern = pattern
        self.counts: Counter[bytes] = Counter()
        self.found = self.lines = self._path_bytes = 0
        self.is_complete = True
        self.quotes: list[tuple[int, int, bytes]] = []
        """Each with its rank within its file, and its line number."""
        self.strays: list[Block] = []

    def add(self, block: Block) -> None:
        data = _COLOUR.sub(b"", block.data) if b"\x1b" in block.data else block.data
        paths = self._pattern.findall(data)
        unmatched = data.count(b"\n") - len(paths)
        self.found, self.lines = self.found + len(paths), block.last
        if len(self.counts) < _MOST_QUOTED and self.lines < 50_000:
            self._quote(block.first, data)
        if len(self.counts) < _MOST_FILES and self._path_bytes < _MOST_PATH_BYTES:
            self._path_bytes += sum(map(len, set(itertools.filterfalse(self.counts.__contains__, paths))))
            self.counts.update(paths)
        else:
            self.is_complete = False
        for number, row in enumerate(data.split(b"\n") if unmatched else (), block.first):
            if row.strip() and not self._pattern.match(row) and not _CONTEXT.match(row):
                self.strays.append(Block(number, row + b"\n"))

    def _quote(self, first: int, data: bytes) -> None:
        ranks = self.counts.copy()
        for number, row in enumerate(data.split(b"\n"), first):
            if found := self._pattern.match(row):
                if ranks[found[1]] < 3:
                    self.quotes.append((ranks[found[1]], number, row[:1000]))
                ranks[found[1]] += 1


def condense(output: text_lines.Output, pattern: re.Pattern[bytes], request: Request) -> Body | None:
    tally, intent = _Tally(pattern), Intent(request.intent)
    for block in closed_blocks(text_lines.blocks(output), intent):
        tally.add(block)
        if len(tally.strays) > min(_MOST_STRAYS, tally.found):
            return None
    counts = {decode(path): count for path, count in tally.counts.items()}
    is_search = pattern is not _PATH
    if is_search:
        files = ("" if tally.is_complete else "over ") + plural(len(counts), "file")
        text = f"{plural(tally.found, 'match', 'matches')} in {files}\n"
    else:
        kinds = Counter(posixpath.splitext(path)[1] for path in counts)
        common = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common(6) if 0 < len(kind) < 12)
        text = f"{plural(tally.found, 'path')}{f' ({common})' if common and tally.is_complete else ''}\n"
    strays = log.condense(tally.strays, Request(request.room // 3)).text
    room = request.room - size(text) - size(strays)
    names = _every_name(counts, room, is_search) if tally.is_complete else None
    answers = answering_lines(text_lines.blocks(output), intent, room - size(names) if names else room // 3)
    names = names or _some_names(counts, room - size(answers), is_search, tally.is_complete)
    text += names + answers if is_search else answers + names
    if is_search:
        quotes = (f"{number}: {clean.shorten(clean.tidy(decode(row)), 160)}" for _, number, row in sorted(tally.quotes))
        kept = fitting((quote for quote in quotes if quote not in answers), request.room - size(text + strays) - 15)
        text += "Some matches:\n" + "".join(sorted(kept, key=lambda row: int(row.partition(":")[0]))) if kept else ""
    return Body(text + strays, tally.lines)


def _every_name(counts: Mapping[str, int], room: int, with_counts: bool) -> str | None:
    """All the paths in the plainest form that fits: whole, by folder, or by folder without counts."""
    if len(counts) > room // 2:
        return None
    whole = (f"{path} ({count})" if with_counts else path for path, count in counts.items())
    for rows in (whole, _by_folder(counts, with_counts), _by_folder(counts, False)):
        if size(text := "".join(f"{row}\n" for row in rows)) <= room:
            return text
    return None


def _by_folder(counts: Mapping[str, int], with_counts: bool) -> Iterator[str]:
    folders = defaultdict(list)
    for path, count in counts.items():
        folder, slash, name = path.rpartition("/")
        name = f'"{name}"' if " " in name else name
        folders[folder + slash or "./"].append(f"{name}({count})" if with_counts and count > 1 else name)
    return (f"{folder}: {' '.join(names)}" for folder, names in folders.items())


def _some_names(counts: Mapping[str, int], room: int, is_search: bool, is_complete: bool) -> str:
    """How the paths spread over folders, and as many of their names as still fit."""
    noun = "file" if is_search else "path"
    warning = "The list is cut: {:,} of {}{} named. Read the rest before relying on it.\n"
    room -= len(warning) + 30
    spread = "".join(fitting(_spread(counts, noun, room * (1 if is_search else 2) // 4), room // 2))
    room -= size(spread)
    # Shallow paths say most about a tree, and busy files most about a search.
    order = sorted(counts, key=(lambda path: -counts[path]) if is_search else (lambda path: path.count("/")))

    def names(count: int) -> str:
        return "".join(f"{row}\n" for row in _by_folder({path: counts[path] for path in order[:count]}, is_search))

    named = bisect.bisect(range(1, min(len(order), room // 2) + 1), room, key=lambda count: size(names(count)))
    return warning.format(named, "" if is_complete else "the first ", plural(len(counts), noun)) + spread + names(named)


def _spread(counts: Mapping[str, int], noun: str, room: int) -> list[str]:
    """Counts by folder, as deep as `room` allows."""
    folders = Counter(path.rpartition("/")[0] or "." for path in counts)
    rows: list[str] = []
    for depth in range(1, 20):
        tops: Counter[str] = Counter()
        for folder, count in folders.items():
            tops["/".join(itertools.islice(folder.split("/"), depth))] += count
        deeper = [f"{top}/ {plural(count, noun)}" for top, count in tops.most_common(room // 8 + 1)]
        is_too_long = sum(size(row) + 1 for row in deeper) > room
        if is_too_long and len(rows) > 2:
            break
        rows = [row[:-1] for row in fitting(deeper, room)]
        if is_too_long or len(tops) == len(folders):
            break
    return rows

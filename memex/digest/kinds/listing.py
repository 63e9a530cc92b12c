"""Output that names files: the matches of a search, or a list of paths."""

import heapq
import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from memex.code.languages import language_of
from memex.code.model import Definition, enclosing
from memex.code.outline import definitions
from memex.digest import clean
from memex.digest.intent_matches import answering_lines
from memex.digest.kinds import log
from memex.digest.kinds.file_names import every_name, some_names
from memex.digest.kinds.listing_formats import Format
from memex.digest.kinds.record_fields import Profile, Row
from memex.digest.line_blocks import Numbered
from memex.digest.request import WHOLE, Body, Request, joined, titled
from memex.errors import Refused
from memex.text.budget import fitting, plural, size
from memex.text.encoding import read_text
from memex.text.lines import Block, Output, decode

_MOST_PATH_BYTES = 10_000_000
_MOST_FILES, _MOST_STRAYS, _MOST_QUOTED, _QUOTED_LINES = 100_000, 500, 200, 50_000
_AROUND, _LARGEST = 12, 30
_PARSED_FILES, _PARSED_BYTES, _PARSE_SECONDS = 40, 500_000, 0.5
_NUMBERED = re.compile(r"([^:]+):(\d+):(?:\d+:)?(.*)")
_DETAILS = re.compile(r"(?:(?P<mode>\S+) +\d+ (?P<owner>\S+) +\S+ +)?(?P<size>\d+(?:[.,]\d)?)(?P<unit>[KMGT]?)(?: |$)")


class _Tally:
    def __init__(self, form: Format) -> None:
        self._pattern, self._context = form.pattern, form.context
        self.counts: Counter[bytes] = Counter()
        self.found = self.lines = self._path_bytes = 0
        self.is_complete = True
        self.quotes: list[tuple[int, int, bytes]] = []
        """Each with its rank within its file, and its line number."""
        self.strays: list[Numbered] = []
        self.context: dict[int, bytes] = {}
        """By line number, the lines that a search prints around its matches."""
        self.entries = Profile()
        """What a long listing says of each file."""
        self.largest: list[Row] = []
        """Where it gives a size and no more, as `du` does."""

    def add(self, block: Block) -> None:
        data = block.data
        found = self._pattern.findall(data)
        paths, unmatched = Counter(found), data.count(b"\n") - len(found)
        self.lines = block.last
        if self._pattern.groups == 2:  # as `grep -c` prints
            paths = Counter({path: int(count) for path, count in found if int(count)})
        elif len(self.counts) < _MOST_QUOTED and block.first < _QUOTED_LINES:
            self._quote(block.first, data)
        self.found += paths.total()
        if len(self.counts) < _MOST_FILES and self._path_bytes < _MOST_PATH_BYTES:
            self._path_bytes += sum(map(len, itertools.filterfalse(self.counts.__contains__, paths)))
            self.counts.update(paths)
        else:
            self.is_complete = False
        for number, row in enumerate(data.split(b"\n") if unmatched else (), block.first):
            if not row.strip() or self._pattern.match(row):
                continue
            if not self._context.match(row):
                self.strays.append((number, row))
            elif number < _QUOTED_LINES and row.strip() != b"--":
                self.context[number] = row[:400]
        if b"\t" in data and block.first < _QUOTED_LINES:
            entries = list(_entries(block))
            self.entries.add([row for row in entries if row.fields["mode"]])
            sized = self.largest + [row for row in entries if not row.fields["mode"]]
            self.largest = heapq.nlargest(_LARGEST, sized, key=lambda row: row.fields["size"])

    def _quote(self, first: int, data: bytes) -> None:
        ranks = self.counts.copy()
        for number, row in enumerate(data.split(b"\n"), first):
            if found := self._pattern.match(row):
                if ranks[found[1]] < 3 or len(self.quotes) < _MOST_QUOTED:
                    self.quotes.append((ranks[found[1]], number, row[:1000]))
                ranks[found[1]] += 1


def condense(output: Output, form: Format, request: Request) -> Body | None:
    tally = _Tally(form)
    for block in form.plain(output, request.intent):
        tally.add(block)
        if len(tally.strays) > min(_MOST_STRAYS, tally.lines // 2):
            return None
    counts = {decode(path): count for path, count in tally.counts.items()}
    if tally.context and request.fits_cap:
        return WHOLE
    if is_search := form.is_search:
        files = ("" if tally.is_complete else "over ") + plural(len(counts), "file")
        text = f"{plural(tally.found, 'match', 'matches')} in {files}\n"
    else:
        kinds = Counter(posixpath.splitext(path)[1] for path in counts)
        common = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common(6) if 0 < len(kind) < 12)
        text = f"{plural(tally.found, 'path')}{f' ({common})' if common and tally.is_complete else ''}\n"
    strays = log.of_strays(tally.strays, request.room // 3)
    # A long listing is often sorted by size or time, and then its first entries are the answer.
    entries = [_quoted(number, row) for _, number, row in tally.quotes[:5] if not is_search and b"\t" in row.strip()]
    first = joined(fitting(entries, request.room // 5))
    first += titled("Unusual entries:", tally.entries.unusual().values(), request.room // 4)
    first += titled("Largest:", (f"{row.label}: {row.text}" for row in tally.largest), request.room // 3)
    room = request.room - size(text + first + strays)
    # Lines around the matches were asked for, so they get room even if some files then go unnamed.
    names = every_name(counts, room * 7 // 8 if tally.context else room, is_search) if tally.is_complete else None
    answers = answering_lines(form.plain(output, request.intent), request, room - size(names) if names else room // 3)
    for_names = (room - size(answers)) * (5 if is_search and tally.quotes else 6) // 6
    names = names or some_names(counts, for_names, is_search, tally.is_complete)
    text += names + answers if is_search else answers + first + names
    if is_search:
        kept = fitting(_matches(tally, answers, request), request.room - size(text + strays) - 15)
        text += "Some matches:\n" + joined(sorted(kept, key=lambda row: int(row.partition(":")[0]))) if kept else ""
    return Body(text + strays, tally.lines)


def _matches(tally: _Tally, shown: str, request: Request) -> Iterator[str]:
    """A match of each file in turn, with the definition that it stands in and the lines around it."""
    sources: dict[str, tuple[list[str], list[Definition]]] = {}
    for _, number, row in sorted(tally.quotes):
        if (quote := _quoted(number, row)) in shown:
            continue
        if (found := _NUMBERED.match(match := decode(row))) and (found[1] in sources or len(sources) < _PARSED_FILES):
            path, line, words = found[1], int(found[2][:9]), found[3].strip()
            rows, known = sources[path] = sources.get(path) or _source(path, request)
            # The search may have run in another folder, so the file must have this very line there.
            if words and words in "".join(rows[line - 1 : line]) and (within := enclosing(known, line)):
                quote += f"  [in {within.name}]"
        sides = range(number - 1, number - _AROUND, -1), range(number + 1, number + _AROUND)
        near = sorted(at for side in sides for at in itertools.takewhile(tally.context.__contains__, side))
        yield "\n".join([quote, *(_beside(match, at, decode(tally.context.pop(at))) for at in near)])


def _beside(match: str, number: int, row: str) -> str:
    """A line of context without its path. It is numbered as its match is: in the file, or else in the output."""
    text = row.removeprefix(match.partition(":")[0] + "-").rstrip()
    return clean.shorten(f"  {text}" if _NUMBERED.match(match) else f"  {number}-{text}", 160)


def _source(path: str, request: Request) -> tuple[list[str], list[Definition]]:
    """A file's lines and definitions, or none if it cannot be read or parsed."""
    with suppress(OSError, ValueError, Refused):
        file = request.locate(path) if request.locate and language_of(path) else None
        if file and file.is_file() and file.stat().st_size <= _PARSED_BYTES:
            text = read_text(file)
            return text.split("\n"), definitions(path, text, seconds=_PARSE_SECONDS)
    return [], []


def _entries(block: Block) -> Iterator[Row]:
    for number, row in enumerate(decode(block.data).split("\n"), block.first):
        if about := _DETAILS.match(row.partition("\t")[2]):
            length = float(about["size"].replace(",", ".")) * 1024 ** " KMGT".index(about["unit"] or " ")
            yield Row(str(number), row, {"mode": about["mode"], "owner": about["owner"], "size": length})


def _quoted(number: int, row: bytes) -> str:
    return f"{number}: {clean.shorten(clean.tidy(decode(row)), 160)}"

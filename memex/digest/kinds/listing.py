"""Output that names files: the matches of a search, or a list of paths."""

import itertools
import posixpath
import re
from collections import Counter

from memex.digest import clean
from memex.digest.abridge import closed_blocks
from memex.digest.intent import Intent
from memex.digest.kinds import log
from memex.digest.kinds.listing_formats import CONTEXT, Format
from memex.digest.kinds.names import every_name, some_names
from memex.digest.matches import answering_lines
from memex.digest.request import Body, Request, fitting
from memex.text import lines as text_lines
from memex.text.budget import plural, size
from memex.text.lines import Block, decode

_MOST_PATH_BYTES = 10_000_000
_MOST_FILES, _MOST_STRAYS, _MOST_QUOTED = 100_000, 500, 200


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
        data = block.data
        found = self._pattern.findall(data)
        paths, unmatched = Counter(found), data.count(b"\n") - len(found)
        self.lines = block.last
        if self._pattern.groups == 2:  # as `grep -c` prints
            paths = Counter({path: int(count) for path, count in found if int(count)})
        elif len(self.counts) < _MOST_QUOTED and self.lines < 50_000:
            self._quote(block.first, data)
        self.found += paths.total()
        if len(self.counts) < _MOST_FILES and self._path_bytes < _MOST_PATH_BYTES:
            self._path_bytes += sum(map(len, itertools.filterfalse(self.counts.__contains__, paths)))
            self.counts.update(paths)
        else:
            self.is_complete = False
        for number, row in enumerate(data.split(b"\n") if unmatched else (), block.first):
            if row.strip() and not self._pattern.match(row) and not CONTEXT.match(row):
                self.strays.append(Block(number, row + b"\n"))

    def _quote(self, first: int, data: bytes) -> None:
        ranks = self.counts.copy()
        for number, row in enumerate(data.split(b"\n"), first):
            if found := self._pattern.match(row):
                if ranks[found[1]] < 3:
                    self.quotes.append((ranks[found[1]], number, row[:1000]))
                ranks[found[1]] += 1


def condense(output: text_lines.Output, form: Format, request: Request) -> Body | None:
    tally, intent = _Tally(form.pattern), Intent(request.intent)
    for block in form.plain(closed_blocks(text_lines.blocks(output), intent)):
        tally.add(block)
        if len(tally.strays) > min(_MOST_STRAYS, tally.lines // 2):
            return None
    counts = {decode(path): count for path, count in tally.counts.items()}
    is_search = form.is_search
    if is_search:
        files = ("" if tally.is_complete else "over ") + plural(len(counts), "file")
        text = f"{plural(tally.found, 'match', 'matches')} in {files}\n"
    else:
        kinds = Counter(posixpath.splitext(path)[1] for path in counts)
        common = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common(6) if 0 < len(kind) < 12)
        text = f"{plural(tally.found, 'path')}{f' ({common})' if common and tally.is_complete else ''}\n"
    strays = log.condense(tally.strays, Request(request.room // 3)).text
    # A long listing is often sorted by size or time, and then its first entries are the answer.
    entries = [_quoted(number, row) for _, number, row in tally.quotes[:5] if not is_search and b"\t" in row.strip()]
    first = "".join(fitting(entries, request.room // 5))
    room = request.room - size(text + first + strays)
    names = every_name(counts, room, is_search) if tally.is_complete else None
    again = form.plain(closed_blocks(text_lines.blocks(output), intent))
    answers = answering_lines(again, intent, room - size(names) if names else room // 3)
    names = names or some_names(counts, room - size(answers), is_search, tally.is_complete)
    text += names + answers if is_search else answers + first + names
    if is_search:
        quotes = (_quoted(number, row) for _, number, row in sorted(tally.quotes))
        kept = fitting((quote for quote in quotes if quote not in answers), request.room - size(text + strays) - 15)
        text += "Some matches:\n" + "".join(sorted(kept, key=lambda row: int(row.partition(":")[0]))) if kept else ""
    return Body(text + strays, tally.lines)


def _quoted(number: int, row: bytes) -> str:
    return f"{number}: {clean.shorten(clean.tidy(decode(row)), 160)}"

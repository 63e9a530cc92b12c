"""`git log`, as one line for each commit."""

import itertools
import re
from collections import deque
from collections.abc import Iterator

from memex.digest import clean
from memex.digest.intent import Intent
from memex.digest.intent_matches import answering_lines, answers
from memex.digest.kinds import log
from memex.digest.line_blocks import Numbered, numbered, plain_blocks
from memex.digest.request import WHOLE, Body, Request, joined
from memex.text.budget import fitting, plural, size
from memex.text.lines import Block, Output, decode

_COMMIT = re.compile(
    r"^commit (?P<hash>[0-9a-f]{7,10})[0-9a-f]*(?P<refs> \(.*\))?\r?\n(?:Merge: .*\n)?Author: +(?P<author>[^<\n]*+).*\n"
    r"(?:Author)?Date: +(?P<date>.*)\n(?:\w.*\n)*+\r?\n(?P<message>(?:    .*\n|\r?\n)*+)",
    re.MULTILINE,
)
_CLOCK = re.compile(r"^\w{3} (?=\w{3} )| \d\d:\d\d:\d\d| [-+]\d{4}")
_OF_A_COMMIT = re.compile(rb"[ +@\\-]|(?:Author|Commit|Date|Merge)\w*:|diff |index |\w+ file mode|\r?$")
_FILE = re.compile(
    r"^(?: (\S.*?) +\| +(?:\d+|Bin)\b.*|(?:[ACDMRT]\d*|[\d-]+\t[\d-]+)\t(.+)"
    r"|diff --git .* b/(.+)|([\w.-]+(?:[/.][\w.@-]+)+))$",
    re.M,
)
"""A changed file, as `--stat`, `--name-status`, `--numstat`, `-p` and `--name-only` give it."""
_MOST_FILES = 12
_LATER_LINES = 5000


def condense(output: Output, request: Request) -> Body | None:
    blocks = list(plain_blocks(output))
    text = decode(b"".join(block.data for block in blocks))
    if request.fits_cap and _FILE.search(text):
        return WHOLE
    commits = list(_commits(text))
    if len(commits) < 2:
        return None
    intent = Intent(request.intent)
    whole = [(number, f"{title} {body}".rstrip()) for number, title, body, _ in commits if intent]
    if any(intent.found_in(text) for _, text in whole):
        found = answers(whole, intent, request.room // 2)
    else:
        found = answering_lines(blocks, request, request.room // 2)
    rows = (f"{number}: {clean.shorten(title, 160)}{files}" for number, title, _, files in commits)
    later = log.of_strays(_after_the_last(blocks), request.room // 2)
    kept = fitting(rows, request.room - size(found + later) - 40)
    extent = f", the first {len(kept)}" if 0 < len(kept) < len(commits) else ""
    return Body(f"{found}{plural(len(commits), 'commit')}{extent}\n{joined(kept)}{later}", blocks[-1].last)


def _after_the_last(blocks: list[Block]) -> list[Numbered]:
    """What git or a later command printed after the commits."""
    ending = reversed(deque(numbered(blocks), maxlen=_LATER_LINES))
    last = itertools.takewhile(lambda line: not line[1].startswith(b"commit "), ending)
    return sorted((at, row) for at, row in last if not _OF_A_COMMIT.match(row) and not _FILE.match(decode(row)))


def _commits(text: str) -> Iterator[tuple[str, str, str, str]]:
    """Each commit's line number, its hash, date, author and subject, the rest of its message, and its files."""
    number, counted = 1, 0
    commits, later = itertools.tee(_COMMIT.finditer(text))
    for found, following in itertools.zip_longest(commits, itertools.islice(later, 1, None)):
        number, counted = number + text.count("\n", counted, found.start()), found.start()
        subject, _, body = found["message"].strip().partition("\n")
        date, author = _CLOCK.sub("", found["date"].strip()), clean.shorten(found["author"].strip(), 30)
        title = f"{found['hash']}{found['refs'] or ''} {date}, {author}: {subject.strip()}"
        named = _FILE.findall(text, found.end(), following.start() if following else len(text))
        files = list(dict.fromkeys("".join(groups) for groups in named))
        more = f" and {len(files) - _MOST_FILES} more" if len(files) > _MOST_FILES else ""
        yield str(number), title, " ".join(body.split()), f"\n  {' '.join(files[:_MOST_FILES])}{more}" if files else ""

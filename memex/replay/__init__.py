"""Recorded conversations, played through the hooks' decision. No command is run, and nothing is stored or sent."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from memex.errors import BadInput
from memex.hosts import jsonl, transcripts
from memex.replay import claude_code, codex
from memex.replay.player import Player
from memex.replay.report import Report
from memex.shaping.decision import Settings

_FORMATS = {"claude-code": claude_code, "codex": codex}
_OPENING_RECORDS = 50


def replay(given: Sequence[Path], *, days: int | None, standing: int) -> Report:
    """Play the transcripts in `given`, or else the user's own. Each conversation pays `standing` bytes up front."""
    report, settings = Report(), Settings.of(None)
    oldest = time.time() - days * 86_400 if days else 0
    for file in _files(given):
        if file.stat().st_mtime < oldest:
            continue
        records = jsonl.records(file)
        opening = list(islice(records, _OPENING_RECORDS))
        platform = next((name for name, form in _FORMATS.items() if any(map(form.is_record, opening))), None)
        if platform:
            _FORMATS[platform].play(chain(opening, records), player := Player(platform, settings, report))
            player.ended(standing)
        elif file in given:
            report.skipped.append(file)
    if report.skipped and not report.hosts:
        raise BadInput(
            f"{report.skipped[0]} is not a transcript of Claude Code or Codex. Give one of their .jsonl files."
        )
    return report


def _files(given: Sequence[Path]) -> Iterator[Path]:
    if not given:
        yield from (file for platform, file in transcripts.every() if platform in _FORMATS and file.is_file())
    found = (sorted(path.rglob("*.jsonl")) if path.is_dir() else [path] for path in given)
    yield from {file.resolve(): file for file in chain.from_iterable(found) if file.is_file()}.values()

"""All that the dashboard shows, as JSON, with every secret masked."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from memex import __version__, config
from memex.dashboard.settings import DashboardSettings
from memex.dream import answers, triage
from memex.errors import MemexError
from memex.install import jobs
from memex.memory import dream_runs
from memex.memory.navigation import audit
from memex.memory.storage import banks, notes, pages, repair, tree
from memex.memory.storage.bank_folder import USER, Bank
from memex.memory.storage.notes import Note
from memex.project import known_projects
from memex.search import dates
from memex.stats import report
from memex.store import runs
from memex.text import encoding, lines
from memex.text.budget import clip
from memex.text.secrets import mask

Json = dict[str, Any]
VERSION = 1
_DREAMS_SHOWN, _REPORTS_SHOWN = 30, 4
_NOTES_SHOWN, _QUESTIONS_SHOWN, _NOTE_BYTES = 500, 50, 2000


def gather() -> Json:
    settings, problems = config.load(DashboardSettings), []
    try:
        savings = report.stats(days=settings.days)
    except (MemexError, OSError) as error:
        savings = report.Stats(settings.days)
        problems.append(str(error))
    days = [str(date.today() - timedelta(ago)) for ago in reversed(range(settings.days))]
    scheduler = None
    with suppress(MemexError):
        scheduler = jobs.installed("dream")
    gathered = {
        "version": VERSION,
        "memex": __version__,
        "generated": time.time(),
        "problems": problems,
        "days": days,
        "savings": savings.as_json(),
        "runs": [_run(run, settings.log_bytes) for run in runs.latest_digested(settings.runs)],
        "banks": [_bank(bank) for bank in banks.every()],
        "dream_scheduler": scheduler,
    }
    masked: Json = _masked(gathered)
    return masked


def masked_log(run: runs.Run) -> Iterator[str]:
    """A run's log in large pieces, none of which ends inside a private key."""
    return (mask(lines.decode(block.data)) for block in lines.with_whole_keys(lines.blocks(run.streams)))


def _run(run: runs.Run, log_bytes: int) -> Json:
    size, log, digest = 0, "", ""
    with suppress(OSError):
        size, digest = lines.size_of(run.streams), encoding.read_text(run.digest)
        for piece in masked_log(run):
            if len(log := log + piece) > log_bytes:
                break
    shown = clip(log, log_bytes, "")
    return {
        "ref": run.ref,
        "at": run.started,
        "project": known_projects().get(run.project, ""),
        "command": run.command or run.source or "memex digest",
        "exit_code": run.exit_code,
        "bytes_in": size,
        "bytes_out": len(digest.encode()),
        "digest": digest,
        "log": shown,
        "log_is_cut": shown != log,
    }


def _bank(bank: Bank) -> Json:
    described: Json = {"name": bank.name, "kind": bank.kind}
    if bank.kind == USER:
        return described | {"private": True}
    try:
        bank.check_version()
        repair.drop_forgotten(files := tree.load(bank.path))
    except (MemexError, OSError) as error:
        return described | {"problem": str(error)}
    found = audit.inspect(files)
    asked = answers.open_in(bank, files)
    return described | {
        **_memory(files),
        "question_count": len(asked),
        "questions": [
            {"id": each.id, "kind": each.kind, "asks": each.asks, "notes": list(map(_note, each.notes))}
            for each in asked[:_QUESTIONS_SHOWN]
        ],
        "l0_tokens": found.l0_tokens,
        "l0_budget": found.l0_budget,
        "notes": sum(node.kind not in ("page", "hub") for node in found.nodes),
        "inbox": found.inbox,
        **{name: [each._asdict() for each in getattr(found, name)] for name in ("nodes", "edges", "faults")},
        "dreams": [run._asdict() for run in dream_runs.runs(bank)[:_DREAMS_SHOWN]],
        "reports": [
            {"name": file.name, "in_bank": file.is_relative_to(bank.path)}
            for file in dream_runs.reports(bank)[:_REPORTS_SHOWN]
        ],
    }


def _memory(files: tree.Tree) -> Json:
    """The current handoffs and the notes in force, newest first, each with the notes that it replaced."""
    replaced: dict[str, list[Note]] = defaultdict(list)
    for note in files.notes():
        for heir in notes.heirs(note):
            replaced[heir].append(note)

    def with_replaced(note: Note) -> Json:
        line = [note]
        for each in line:
            line += [earlier for earlier in replaced[each.id] if earlier not in line]
        return _note(note) | {"replaced": [_note(earlier) for earlier in line[1:]]}

    current = sorted([*files.read(pages.NOW), *triage.standing(files)], key=pages.stated_rank, reverse=True)
    return {"memory": [with_replaced(note) for note in current[:_NOTES_SHOWN]], "memory_count": len(current)}


def _note(note: Note) -> Json:
    about = {"id": note.id, "kind": note.kind, "at": note.said, "age": dates.age(time.time() - note.said)}
    return about | {"text": clip(mask(note.text), _NOTE_BYTES), "doubt": notes.doubt(note), "pinned": note.pinned}


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_masked(each) for each in value]
    return mask(value) if isinstance(value, str) else value

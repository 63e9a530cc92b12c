"""How this machine's dreams of a bank have gone, and their reports."""

import shutil
from pathlib import Path
from typing import NamedTuple

from memex import files
from memex.memory.open_questions import QUESTIONS
from memex.memory.storage import local_state
from memex.memory.storage.bank_folder import DAMAGED, REPORTS, Bank

LANDED, UNCHANGED, ROLLED_BACK, FAILED, UNDONE = "landed", "unchanged", "rolled-back", "failed", "undone"
COPIES = "copies"
_FILE = "dreams.json"
_KEPT_RUNS = 60
_KEPT_REPORTS = 20


class Run(NamedTuple):
    at: float
    outcome: str
    summary: str
    agent: str = "none"
    """What became of the judgement steps: `none`, `used`, `failed` or `rejected`."""
    report: str = ""
    """A file name, for `report_file`."""
    commit: str = ""
    triage: int = 0
    """How many questions wait for judgement."""

    @property
    def succeeded(self) -> bool:
        return self.outcome in (LANDED, UNCHANGED)


def runs(bank: Bank) -> list[Run]:
    """Newest first."""
    stored = local_state.read(bank.local(_FILE)).get("runs", [])
    return [run for fields in stored if (run := local_state.record(Run, fields))]


def record(bank: Bank, run: Run) -> None:
    _save(bank, [run, *runs(bank)][:_KEPT_RUNS])


def reports(bank: Bank) -> list[Path]:
    """Newest first: those in the bank, from any machine, and those of dreams that were rolled back here."""
    return [file for file in _files(bank) if not file.match(QUESTIONS)]


def report_file(bank: Bank, name: str) -> Path | None:
    """The report called `name`. It is looked up in a listing, so any name is safe to ask for."""
    return next((file for file in _files(bank) if file.name == name), None)


def keep_report(bank: Bank, name: str, text: bytes) -> None:
    """Keep the report of a dream that did not land, outside the bank."""
    (folder := bank.local(REPORTS)).mkdir(mode=0o700, exist_ok=True)
    files.write_atomic(folder / name, text)
    for old in sorted(folder.glob("*.md"))[:-_KEPT_REPORTS]:
        old.unlink()


def wipe(bank: Bank) -> None:
    """Remove what could name an erased note."""
    for folder in (REPORTS, COPIES, DAMAGED):
        shutil.rmtree(bank.local(folder), ignore_errors=True)
    _save(bank, [run if run.succeeded else run._replace(summary="", report="") for run in runs(bank)])


def _save(bank: Bank, kept: list[Run]) -> None:
    local_state.write(bank.local(_FILE), {"runs": [run._asdict() for run in kept]})


def _files(bank: Bank) -> list[Path]:
    folders = [folder for folder in (bank.path / REPORTS, bank.local(REPORTS)) if not folder.is_symlink()]
    found = (file for folder in folders for file in folder.glob("*.md") if file.is_file() and not file.is_symlink())
    return sorted(found, key=lambda file: file.name, reverse=True)

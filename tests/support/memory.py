"""Using memory as an agent's sessions do, in this process."""

from pathlib import Path

from memex import gates
from memex.caller import Caller
from memex.memory import finding, remembering, session_hooks
from memex.memory.storage import banks, note_cache
from tests.support.programs import git


def at(folder, session=""):
    return Caller(Path(folder), "claude-code", session=session)


def remember(folder, text, session="", **options):
    return remembering.remember(at(folder, session), text, **options).note


def start(folder, session="s1", reason="startup"):
    gates.begin(caller := at(folder, session), reason)
    return session_hooks.start(caller, reason)


def end(folder, session="s1"):
    session_hooks.end(at(folder, session))


def bank_of(folder):
    return banks.of_project(at(folder).project)


def kept(folder, kind=None):
    """The texts in the project's bank, oldest first."""
    if not bank_of(folder).exists:
        return []
    with note_cache.opened(bank_of(folder)) as known:
        return [note.text for note in known.every() if kind in (None, note.kind)]


def found(folder, query, **options):
    return [hit.text.strip() for hit in finding.search(at(folder), query, **options)]


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    return folder


def commit(folder, subject, **files):
    """Commit `files`, whose names gain `.txt`, and return the short hash."""
    for name, text in files.items():
        (folder / f"{name}.txt").write_text(text)
        git(folder, "add", f"{name}.txt")
    git(folder, "commit", "--allow-empty", "-m", subject)
    return git(folder, "rev-parse", "HEAD")[:7]


def tree(folder):
    """Every file under `folder`, with its bytes."""
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}

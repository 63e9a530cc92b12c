"""Finding banks in the data folder. A bank says in `bank.yaml` whose it is, so it can be renamed or cloned."""

import os
import re
from pathlib import Path

from memex import paths
from memex.errors import BadInput, NotFound, StorageError
from memex.memory.storage import local_state, notes
from memex.memory.storage.bank_folder import GENERAL, MANIFEST, PROJECT, USER, Bank, load
from memex.memory.storage.pages import CORE
from memex.project import Project


def folder() -> Path:
    return paths.data_dir() / "banks"


def dashboard_file() -> Path:
    return folder() / "dashboard.html"


def every() -> list[Bank]:
    top = folder()
    try:
        names = sorted(name for name in os.listdir(top) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise StorageError(f"The banks in {top} cannot be read: {error.strerror}. Check the folder.") from None
    return [load(top / name) for name in names if any((top / name / file).exists() for file in (MANIFEST, CORE))]


def visible(project: Project) -> list[Bank]:
    """The banks that exist and that `project` may see: its own, then the general ones."""
    known = every()
    own = [bank for bank in known if (bank.kind, bank.owner) == (PROJECT, project.id)]
    return own + [bank for bank in known if bank.kind == GENERAL]


def of_project(project: Project) -> Bank:
    return _owned(PROJECT, project.id, f"{notes.slug(project.name) or PROJECT}-{project.id}")


def general() -> Bank:
    return _owned(GENERAL, "", GENERAL)


def of_user(user: str) -> Bank:
    """The bank of one of several people who talk to the same agent. No project sees it."""
    return _owned(USER, user, f"user-{notes.slug(user, 24)}-{local_state.name_for(user, 8)}")


def named(name: str) -> Bank:
    for bank in every():
        if bank.name == name:
            return bank
    raise NotFound(f"There is no bank named {name!r}. `memex bank list` shows them all.")


def path_for(name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,59}", name) or name == dashboard_file().name:
        raise BadInput(f"{name[:80]!r} cannot name a bank. Use up to 60 letters, digits, dots and dashes.")
    return folder() / name


def _owned(kind: str, owner: str, usual_name: str) -> Bank:
    wanted = Bank(folder() / usual_name, kind, owner)
    if wanted.exists and load(wanted.path) == wanted:
        return wanted
    for bank in every():
        if (bank.kind, bank.owner) == (kind, owner):
            return bank
    while (wanted.path / MANIFEST).exists() and load(wanted.path) != wanted:
        wanted = wanted._replace(path=wanted.path.with_name(f"{wanted.name}-2"))
    return wanted

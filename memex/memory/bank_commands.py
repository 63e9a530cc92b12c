"""Looking after banks: making, linking, describing, flushing and indexing them."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memex import index, project
from memex.caller import Caller
from memex.errors import BadInput, StorageError
from memex.memory import checkouts, corpora, indexing, session_hooks
from memex.memory.navigation import audit as audits
from memex.memory.storage import banks, history, note_cache, pages, usage
from memex.memory.storage import tree as trees
from memex.memory.storage.bank_folder import GENERAL, INBOX, MANIFEST, PROJECT, Bank
from memex.memory.storage.git import GitError
from memex.memory.worklog.sessions import Sessions
from memex.text.budget import estimate_tokens

_LONGEST_GIT_SECONDS = 10


class Audited(NamedTuple):
    bank: Bank
    audit: audits.Audit
    remarks: list[str]
    """About its corpora. They fail nothing."""


def init(caller: Caller, name: str, kind: str = PROJECT) -> Bank:
    """Make a bank. A project bank is this project's, unless that has one: then it waits for `link`."""
    path = banks.path_for(name)
    if (path / MANIFEST).exists():
        raise BadInput(f"There is a bank named {name} already. Choose another name, or run `memex bank link {name}`.")
    is_taken = banks.of_project(caller.project).exists
    bank = Bank(path, kind, "" if kind == GENERAL else os.urandom(6).hex() if is_taken else caller.project.id)
    with bank.locked():
        bank.try_commit("Start the bank")
    return bank


def link(caller: Caller, name: str | None) -> Bank:
    """Make this folder's project the one that has the bank `name` or, without a name, a new one."""
    owner = os.urandom(6).hex()
    if name is not None:
        bank = banks.named(name)
        if bank.kind != PROJECT or not bank.owner:
            raise BadInput(f"{name} is no project's bank. Name one of kind project from `memex bank list`.")
        owner = bank.owner
    return banks.of_project(project.link(caller.cwd, owner))


def status(caller: Caller) -> dict[str, Any]:
    described = [_describe(bank) for bank in banks.visible(caller.project)]
    return {
        "project": {"id": caller.project.id, "name": caller.project.name, "root": str(caller.project.root)},
        "notes": sum(bank.get("notes", 0) for bank in described),
        "banks": described,
        "start_tokens": estimate_tokens(session_hooks.briefing(caller)),
        "budget": session_hooks.settings(caller).budget,
    }


def problems() -> list[tuple[str, str]]:
    """For `memex doctor`: each bank that cannot be read or committed to, with what to do about it."""
    found = []
    for bank in banks.every():
        try:
            bank.check_version()
            if (bank.path / ".git").exists():
                bank.git.run_on_files("status", "--porcelain")
                bank.git.run("rev-list", "--max-count=1", "--all")
            if any(abs(time.time() - lock.stat().st_mtime) > _LONGEST_GIT_SECONDS for lock in history.locks(bank.git)):
                raise GitError("a git that was killed left its lock.")
        except GitError as error:
            reason = error.said.partition("\n")[0] or str(error)
            found.append((f"The bank {bank.name} cannot keep its history: {reason}", "`memex memory flush` mends it."))
        except (StorageError, OSError) as error:
            found.append((f"The bank {bank.name} cannot be read: {error}", "Put that right; no note was changed."))
    return found


def flush(caller: Caller) -> list[str]:
    """Write out missed work logs and recorded uses, and commit. Returns the names of the banks that changed."""
    Sessions(caller.project).complete_missed()
    changed = []
    for bank in banks.every():
        with bank.locked():
            usage.write_out(bank)
            if bank.commit_pending():
                changed.append(bank.name)
    return changed


def reindex() -> tuple[Sequence[Bank], int]:
    """Read every bank afresh into the index. Returns the banks, and how many notes they have."""
    known = banks.every()
    for bank in known:
        with note_cache.opened(bank) as listed:
            listed.reread()
    audiences = {indexing.audience(bank) for bank in known}
    orphans = {document.project for document in index.documents(index.Scope(kinds=(index.NOTE,)))}
    for audience in audiences | orphans:
        indexing.catch_up(audience, known, rebuild=True)
    for bank in known:
        corpora.reindex(bank)
    return known, sum(sum(index.sources(indexing.scope([audience])).values()) for audience in audiences)


def _describe(bank: Bank) -> dict[str, Any]:
    described: dict[str, Any] = {"name": bank.name, "kind": bank.kind, "path": str(bank.path)}
    try:
        with note_cache.opened(bank) as known:
            kinds = known.counts()
    except StorageError as error:
        return described | {"problem": str(error)}
    uncommitted = None
    with suppress(GitError):
        uncommitted = len(bank.git.run_on_files("status", "--porcelain", "--untracked-files=all").splitlines())
    return described | {
        "notes": sum(kinds.values()),
        "kinds": kinds,
        "inbox": sum(1 for _ in (bank.path / INBOX).rglob("*.md")),
        "l0_tokens": sum(estimate_tokens(bank.text(page)) for page in pages.KINDS),
        "uncommitted": uncommitted,
    }


def audit(caller: Caller, name: str | None = None, *, every: bool = False) -> list[Audited]:
    if (own := banks.of_project(caller.project)).exists:
        checkouts.remember(own, caller.project.root)
    chosen = [banks.named(name)] if name else banks.every() if every else banks.visible(caller.project)
    for bank in chosen:
        bank.wait_for_landing()
    return [Audited(bank, audits.inspect(trees.load(bank.path)), corpora.remarks(bank)) for bank in chosen]

"""`memex bank sync`: tying a bank to a remote, and exchanging notes with it."""

import re
from typing import NamedTuple

from memex import config, files, project
from memex.caller import Caller
from memex.errors import BadInput, MemexError, NotFound, Refused
from memex.memory import indexing, open_questions
from memex.memory.storage import banks, front_matter, history, usage
from memex.memory.storage.bank_folder import GENERAL, MANIFEST, PROJECT, Bank
from memex.memory.storage.git import Git, GitError
from memex.memory.sync import identity, incoming, remote
from memex.memory.sync.remote import Remote, RemoteError
from memex.memory.sync.settings import SyncSettings

_TRIES = 5


class Synced(NamedTuple):
    bank: str
    remote: str
    received: int = 0
    sent: int = 0
    """Files that were added, changed or removed."""
    pull_only: bool = False
    left_out: tuple[str, ...] = ()
    problem: str = ""


def sync(name: str | None = None, *, pull_only: bool = False) -> list[Synced]:
    """Sync the bank `name`, or each that has a remote. One that fails does not stop the others."""
    chosen = [banks.named(name)] if name else banks.every()
    results = []
    for bank in chosen:
        try:
            if found := _remote_of(bank):
                results.append(_exchange(bank, found._replace(pull_only=pull_only or found.pull_only)))
        except (MemexError, OSError) as error:
            results.append(Synced(bank.name, "", problem=str(error)))
    if not results:
        subject = f"The bank {name} has no" if name else "No bank has a"
        raise NotFound(f"{subject} remote. Give it one: `memex bank sync {name or '[NAME]'} --remote URL`.")
    return results


def join(
    caller: Caller, address: str, name: str | None = None, *, pull_only: bool = False, same_project: bool = False
) -> Synced:
    """Tie the bank `name`, or this project's, to a remote. It is made if this machine does not have it."""
    wanted = remote.at(address, caller.cwd, pull_only=pull_only)
    found = identity.ask(wanted, config.load(SyncSettings))
    bank = _bank_for(caller, name, found)
    if same_project and found and found[0] == PROJECT and found != (bank.kind, bank.owner):
        bank = _adopt(caller, bank, found[1])
    identity.check(bank, found, wanted)
    if not found and not bank.exists and pull_only:
        raise NotFound(f"{wanted} holds no bank yet. Sync from a machine that has the notes first.")
    with bank.locked():
        bank.commit_pending()
        remote.save(bank.git, wanted)
    return _exchange(bank, wanted)


def _exchange(bank: Bank, other: Remote) -> Synced:
    settings = config.load(SyncSettings)
    git, received, tries = Git(bank.path, own=True, timeout=settings.timeout), 0, 0
    with files.locked(bank.local("sync.lock"), timeout=settings.timeout):
        with bank.locked():
            if not other.pull_only:
                usage.write_out(bank)
            bank.commit_pending()
        tip = other.tip(git)
        while True:
            if tip.commit:
                _use_format(bank, history.format_of(tip.commit))
                other.fetch(git, tip)
            with bank.locked():
                taken = incoming.take(bank, other, settings, has_incoming=bool(tip.commit))
            received += taken.received
            if taken.has_erased:
                indexing.after_erasure(bank)
            try:
                if not other.pull_only and taken.head != tip.commit:
                    other.push(git, taken.head, tip)
                break
            except RemoteError as error:
                if (tries := tries + 1) == _TRIES:
                    raise
                if not tip.commit and re.search(r"hash algorithm|unexpected capabilities", str(error)):
                    # An empty remote shows its format only by refusing the other.
                    _use_format(bank, ({history.SHA1, history.SHA256} - {history.format_of(taken.head)}).pop())
                elif tip == (tip := other.tip(git)):
                    raise  # only another machine's push is a reason to try again
    open_questions.drop_forgotten(bank)
    sent = 0 if other.pull_only else taken.to_send
    return Synced(bank.name, str(other), received, sent, other.pull_only, taken.left_out)


def _remote_of(bank: Bank) -> Remote | None:
    try:
        return remote.of(bank.git)
    except GitError:
        with bank.locked():
            bank.commit_pending()  # a commit mends the repository
        return remote.of(bank.git)


def _use_format(bank: Bank, hash_format: str) -> None:
    """git cannot exchange commits between SHA-1 and SHA-256, so the bank takes its remote's format."""
    with bank.locked():
        if history.format_of(bank.git.text("rev-parse", "HEAD")) != hash_format:
            history.convert(bank.git, hash_format)


def _bank_for(caller: Caller, name: str | None, found: identity.Identity | None) -> Bank:
    if name is None:
        return banks.of_project(caller.project)
    if any(bank.name == name for bank in banks.every()):
        return banks.named(name)
    if name == GENERAL:
        return banks.general()
    if found is None:
        raise NotFound(f"There is no bank named {name!r}, here or on that remote. `memex bank list` shows them all.")
    if found[0] == GENERAL:
        raise Refused(f"That remote holds a general bank, which every project sees. To take it, name it {GENERAL}.")
    _check_is_new(found)
    return Bank(banks.path_for(name), *found)


def _adopt(caller: Caller, bank: Bank, owner: str) -> Bank:
    """Give this project the id that it has on the other machines."""
    if bank != banks.of_project(caller.project):
        raise BadInput(f"{bank.name} is not this project's bank. Use --same-project in the folder of its project.")
    _check_is_new((PROJECT, owner))
    if not bank.exists:
        return banks.of_project(project.link(caller.cwd, owner))
    with bank.locked():
        rest = re.sub(rf"(?m)^(?:kind|{PROJECT})[ \t]*:.*\n?", "", bank.text(MANIFEST)).rstrip()
        bank.write(MANIFEST, f"{rest}\nkind: {PROJECT}\n{PROJECT}: {front_matter.quote(owner)}\n")
        project.link(caller.cwd, owner)
    return bank._replace(owner=owner)


def _check_is_new(found: identity.Identity) -> None:
    for bank in banks.every():
        if (bank.kind, bank.owner) == found:
            raise Refused(f"That remote holds the bank that is called {bank.name} here. Give that NAME to sync it.")

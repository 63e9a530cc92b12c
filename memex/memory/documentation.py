"""Registering documentation with a bank, and auditing a bank."""

import os
from pathlib import Path
from typing import NamedTuple

from memex import index, paths
from memex.access import Hidden
from memex.caller import Caller
from memex.errors import BadInput, NotFound, Refused
from memex.memory import checkouts, corpora
from memex.memory.corpora import Corpus
from memex.memory.navigation import audit as audits
from memex.memory.navigation import routes
from memex.memory.storage import banks, landing, notes
from memex.memory.storage import tree as trees
from memex.memory.storage.bank import PROJECT, Bank
from memex.memory.storage.tree import Tree
from memex.text.budget import clip


class Registered(NamedTuple):
    bank: Bank
    corpus: Corpus
    synced: index.Synced


class Audited(NamedTuple):
    bank: Bank
    audit: audits.Audit
    remarks: list[str]
    """About its corpora. They fail nothing."""


def add(caller: Caller, target: str, *, name: str | None = None, bank: str | None = None) -> Registered:
    chosen, path = _bank(caller, bank), _locate(caller, target)
    is_own = (chosen.kind, chosen.owner) == (PROJECT, caller.project.id)
    place = corpora.place_of(path, caller.project.root if is_own else None)
    if not (hashes := corpora.scan(path)):
        raise BadInput(f"{path} has no file to index. Give a folder of documentation.")
    with chosen.locked():
        before = trees.load(chosen.path)
        places = {corpus.name: corpus.place for corpus in corpora.every(before)}
        earlier = next((known for known in places if places[known] == place), "")
        label = notes.slug(name or earlier or path.stem) or "corpus"
        if places.get(label, place) != place:
            raise BadInput(f"{chosen.name} has another corpus named {label}, at {places[label]}. Give --name.")
        after = before.copy()
        after.files.pop(corpora.manifest(earlier), None)
        corpora.save(after, corpus := Corpus(label, place, hashes))
        _land(chosen, before, after, f"Add the corpus {label}")
    corpora.allow(chosen, path)
    if is_own:
        checkouts.remember(chosen, caller.project.root)
    return Registered(chosen, corpus, _sync(caller, chosen, corpus, path))


def remove(caller: Caller, name: str, *, bank: str | None = None) -> Bank:
    chosen = _bank(caller, bank)
    if corpora.manifest(name) not in trees.load(chosen.path).files:
        raise NotFound(f"{chosen.name} has no corpus named {name[:60]!r}. `memex bank audit --json` lists them.")
    with chosen.locked():
        before = trees.load(chosen.path)
        after = before.copy()
        after.files.pop(corpora.manifest(name), None)
        _land(chosen, before, after, f"Remove the corpus {name}")
    corpora.unindex(chosen, name)
    return chosen


def reindex(bank: Bank) -> None:
    if not (registered := corpora.of(bank)):
        return
    roots = checkouts.of(bank)
    for corpus in registered:
        if path := corpus.locate(bank, roots):
            _sync(Caller(roots[0] if roots else bank.path), bank, corpus, path)


def audit(caller: Caller, name: str | None = None, *, every: bool = False) -> list[Audited]:
    if (own := banks.of_project(caller.project)).exists:
        checkouts.remember(own, caller.project.root)
    chosen = [banks.named(name)] if name else banks.every() if every else banks.visible(caller.project)
    for bank in chosen:
        bank.wait_for_landing()
    return [Audited(bank, audits.inspect(trees.load(bank.path)), _remarks(bank)) for bank in chosen]


def _remarks(bank: Bank) -> list[str]:
    remarks = []
    for corpus in corpora.of(bank):
        if not (path := corpus.locate(bank, checkouts.of(bank))):
            remarks.append(
                f"The corpus {corpus.name} is not on this machine, or `memex bank add-corpus {corpus.place}` is due."
            )
        elif changes := corpora.drift(corpus, corpora.scan(path)):
            remarks.append(f"{corpora.describe(corpus.name, changes)} The next dream takes that in.")
        else:
            remarks.append(f"The corpus {corpus.name}, at {corpus.place}, is as its manifest says.")
    return remarks


def _sync(caller: Caller, bank: Bank, corpus: Corpus, path: Path) -> index.Synced:
    hidden = Hidden(caller)
    return corpora.sync(bank, corpus, [file for file in corpora.files_of(path) if not hidden.why(file)])


def _land(bank: Bank, before: Tree, after: Tree, message: str) -> None:
    routes.rebuild(after)
    landing.write(bank, after.changes_from(before))
    bank.try_commit(message)


def _bank(caller: Caller, name: str | None) -> Bank:
    return banks.named(name) if name else banks.of_project(caller.project)


def _locate(caller: Caller, target: str) -> Path:
    given = caller.cwd / os.path.expanduser(target)
    if not target.strip() or not target.isprintable() or not os.path.exists(given):
        raise NotFound(f"There is no file or folder {clip(target, 200)!r}. Check the path.")
    if (path := given.resolve()).is_relative_to(os.path.realpath(paths.data_dir())):
        raise Refused(f"{path} is memex's own data. Give a folder of documentation.")
    Hidden(caller).check(given)
    return path

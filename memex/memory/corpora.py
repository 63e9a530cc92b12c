"""Documentation that a bank points to. It is indexed where it lies, and a manifest of hashes spots its changes."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memex import config, index, paths
from memex.access import Hidden
from memex.caller import Caller
from memex.errors import BadInput, NotFound, Refused
from memex.memory import checkouts, indexing
from memex.memory.navigation import hubs
from memex.memory.storage import banks, landing, notes
from memex.memory.storage import tree as trees
from memex.memory.storage.bank_folder import CORPORA, PROJECT, Bank
from memex.memory.storage.tree import Tree
from memex.text.budget import clip, utf8

VERSION = 1


class Corpus(NamedTuple):
    name: str
    place: str
    """From the project's root or from `~` where it can be, so that it holds on another machine."""
    hashes: Mapping[str, str]

    def locate(self, bank: Bank, roots: Sequence[Path]) -> Path | None:
        """A manifest can come from a remote, so a place outside the project counts only if it was added here."""
        place = Path(os.path.expanduser(self.place))
        tried = [place] if place.is_absolute() else [root / place for root in roots]
        for path in (Path(os.path.realpath(each)) for each in tried if os.path.exists(each)):
            is_inside = any(path.is_relative_to(root) for root in roots) and ".git" not in path.parts
            if is_inside or _consent(bank, path).exists():
                return path
        return None


def allow(bank: Bank, path: Path) -> None:
    _consent(bank, path).touch(mode=0o600)


def _consent(bank: Bank, path: Path) -> Path:
    return bank.local(f"corpus-{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}")


def every(tree: Tree) -> list[Corpus]:
    found = []
    for path in tree.under(CORPORA):
        rows = [line.split("\t", 1) for line in tree.text(path).split("\n") if "\t" in line]
        hashes = {name: digest for digest, name in rows if digest not in ("version", "place")}
        if place := next((value for key, value in rows if key == "place"), ""):
            found.append(Corpus(Path(path).stem, place, hashes))
    return found


def of(bank: Bank) -> list[Corpus]:
    listed = (manifest(file.stem) for file in (bank.path / CORPORA).glob("*.tsv"))
    return every(Tree({path: utf8(bank.text(path)) for path in listed}))


def save(tree: Tree, corpus: Corpus) -> None:
    rows = [("version", str(VERSION)), ("place", corpus.place), *((corpus.hashes[n], n) for n in sorted(corpus.hashes))]
    tree.write(manifest(corpus.name), "".join(f"{key}\t{value}\n" for key, value in rows))


def manifest(name: str) -> str:
    return f"{CORPORA}/{name}.tsv"


def place_of(path: Path, root: Path | None) -> str:
    if root and path.is_relative_to(root):
        return f"./{path.relative_to(root)}".removesuffix("/.")
    home = Path.home().resolve()
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)


def scan(path: Path) -> dict[str, str]:
    hashes, largest = {}, config.load(index.SearchSettings).max_file_bytes
    for file in files_of(path):
        with suppress(OSError):
            if file.stat().st_size <= largest:
                name = file.name if file == path else file.relative_to(path).as_posix()
                hashes[name] = hashlib.sha256(file.read_bytes()).hexdigest()[:32]
    return hashes


def files_of(path: Path) -> Iterator[Path]:
    """A link inside a corpus is not followed: it could lead anywhere."""
    found = map(Path, index.walk(path)) if path.is_dir() else [path]
    return (file for file in found if file.is_file() and not file.is_symlink() and str(file).isprintable())


def drift(corpus: Corpus, hashes: Mapping[str, str]) -> dict[str, list[str]]:
    changes = {
        "changed": [name for name in hashes if corpus.hashes.get(name, hashes[name]) != hashes[name]],
        "added": [name for name in hashes if name not in corpus.hashes],
        "removed": [name for name in corpus.hashes if name not in hashes],
    }
    return {how: sorted(names) for how, names in changes.items() if names}


def describe(name: str, changes: Mapping[str, Sequence[str]]) -> str:
    listed = [
        f"{how} {', '.join(names[:5])}{f' and {len(names) - 5:,} more' if names[5:] else ''}"
        for how, names in changes.items()
    ]
    return f"The corpus {name} has changed: {'; '.join(listed)}."


def refresh(bank: Bank, tree: Tree, roots: Sequence[Path]) -> list[str]:
    """Bring the manifests up to date, and say what had changed. A corpus that is not on this machine is left."""
    remarks = []
    for corpus in every(tree):
        if (path := corpus.locate(bank, roots)) and (changes := drift(corpus, hashes := scan(path))):
            save(tree, corpus._replace(hashes=hashes))
            remarks.append(describe(corpus.name, changes))
    return remarks


def sync(bank: Bank, corpus: Corpus, allowed: Sequence[Path]) -> index.Synced:
    """Make the index hold just these files of the corpus."""
    audience, origins = indexing.audience(bank), set(map(str, allowed))
    if left := [each.ref for each in index.documents(_scope(bank, corpus.name)) if each.origin not in origins]:
        index.remove(index.Scope(refs=left))
    return index.sync_files(allowed, project=audience, source=corpus.name, kind=index.CORPUS)


def unindex(bank: Bank, name: str) -> None:
    index.remove(_scope(bank, name))


def _scope(bank: Bank, name: str) -> index.Scope:
    return index.Scope(projects=(indexing.audience(bank),), kinds=(index.CORPUS,), source=name)


class Registered(NamedTuple):
    bank: Bank
    corpus: Corpus
    synced: index.Synced


def add(caller: Caller, target: str, *, name: str | None = None, bank: str | None = None) -> Registered:
    chosen, path = _bank(caller, bank), _locate(caller, target)
    is_own = (chosen.kind, chosen.owner) == (PROJECT, caller.project.id)
    place = place_of(path, caller.project.root if is_own else None)
    if not (hashes := scan(path)):
        raise BadInput(f"{path} has no file to index. Give a folder of documentation.")
    with chosen.locked():
        before = trees.load(chosen.path)
        places = {corpus.name: corpus.place for corpus in every(before)}
        earlier = next((known for known in places if places[known] == place), "")
        label = notes.slug(name or earlier or path.stem) or "corpus"
        if places.get(label, place) != place:
            raise BadInput(f"{chosen.name} has another corpus named {label}, at {places[label]}. Give --name.")
        after = before.copy()
        after.files.pop(manifest(earlier), None)
        save(after, corpus := Corpus(label, place, hashes))
        _land(chosen, before, after, f"Add the corpus {label}")
    allow(chosen, path)
    if is_own:
        checkouts.remember(chosen, caller.project.root)
    return Registered(chosen, corpus, _sync(caller, chosen, corpus, path))


def remove(caller: Caller, name: str, *, bank: str | None = None) -> Bank:
    chosen = _bank(caller, bank)
    if manifest(name) not in trees.load(chosen.path).files:
        raise NotFound(f"{chosen.name} has no corpus named {name[:60]!r}. `memex bank audit --json` lists them.")
    with chosen.locked():
        before = trees.load(chosen.path)
        after = before.copy()
        after.files.pop(manifest(name), None)
        _land(chosen, before, after, f"Remove the corpus {name}")
    unindex(chosen, name)
    return chosen


def reindex(bank: Bank) -> None:
    if not (registered := of(bank)):
        return
    roots = checkouts.of(bank)
    for corpus in registered:
        if path := corpus.locate(bank, roots):
            _sync(Caller(roots[0] if roots else bank.path), bank, corpus, path)


def remarks(bank: Bank) -> list[str]:
    found = []
    for corpus in of(bank):
        if not (path := corpus.locate(bank, checkouts.of(bank))):
            found.append(
                f"The corpus {corpus.name} is not on this machine, or `memex bank add-corpus {corpus.place}` is due."
            )
        elif changes := drift(corpus, scan(path)):
            found.append(f"{describe(corpus.name, changes)} The next dream takes that in.")
        else:
            found.append(f"The corpus {corpus.name}, at {corpus.place}, is as its manifest says.")
    return found


def _sync(caller: Caller, bank: Bank, corpus: Corpus, path: Path) -> index.Synced:
    hidden = Hidden(caller)
    return sync(bank, corpus, [file for file in files_of(path) if not hidden.why(file)])


def _land(bank: Bank, before: Tree, after: Tree, message: str) -> None:
    hubs.rebuild(after)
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

"""Documentation that a bank points to. It is indexed where it lies, and a manifest of hashes spots its changes."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memex import config, index, paths
from memex.access import Hidden
from memex.caller import Caller
from memex.errors import BadInput, NotFound, Refused
from memex.memory import checkouts, indexing
from memex.memory.navigation import hubs
from memex.memory.storage import banks, notes
from memex.memory.storage.bank_folder import CORPORA, PROJECT, Bank
from memex.memory.storage.tree import Tree, editing
from memex.text.budget import clip

VERSION = 1


class Corpus(NamedTuple):
    name: str
    place: str
    """From the project's root or from `~` where it can be, so that it holds on another machine."""
    hashes: Mapping[str, str]


def add(
    caller: Caller, target: str, *, name: str | None = None, bank: str | None = None
) -> tuple[Bank, Corpus, index.Synced]:
    chosen = banks.named(bank) if bank else banks.of_project(caller.project)
    path, is_own = _checked(caller, target), (chosen.kind, chosen.owner) == (PROJECT, caller.project.id)
    place = _place_of(path, caller.project.root if is_own else None)
    if not (hashes := _scan(path)):
        raise BadInput(f"{path} has no file to index. Give a folder of documentation.")
    with chosen.locked():
        places = {corpus.name: corpus.place for corpus in _every(chosen)}
        earlier = next((known for known in places if places[known] == place), "")
        label = notes.slug(name or earlier or path.stem) or "corpus"
        if places.get(label, place) != place:
            raise BadInput(f"{chosen.name} has another corpus named {label}, at {places[label]}. Give --name.")
        with editing(chosen) as tree:
            tree.files.pop(_manifest(earlier), None)
            _save(tree, corpus := Corpus(label, place, hashes))
            hubs.rebuild(tree)
        chosen.try_commit(f"Add the corpus {label}")
    _consent(chosen, path).touch(mode=0o600)
    if is_own:
        checkouts.remember(chosen, caller.project.root)
    return chosen, corpus, _index(caller, chosen, corpus, path)


def remove(caller: Caller, name: str, *, bank: str | None = None) -> Bank:
    chosen = banks.named(bank) if bank else banks.of_project(caller.project)
    if name not in (file.stem for file in (chosen.path / CORPORA).glob("*.tsv")):
        raise NotFound(f"{chosen.name} has no corpus named {name[:60]!r}. `memex bank audit --json` lists them.")
    with chosen.locked():
        with editing(chosen) as tree:
            tree.files.pop(_manifest(name), None)
            hubs.rebuild(tree)
        chosen.try_commit(f"Remove the corpus {name}")
    index.remove(_scope(chosen, name))
    return chosen


def reindex(bank: Bank) -> None:
    for corpus in _every(bank):
        if path := _locate(bank, corpus):
            _index(Caller([*checkouts.of(bank), bank.path][0]), bank, corpus, path)


def remarks(bank: Bank) -> list[str]:
    """For the audit: how each corpus stands."""
    found = []
    for corpus in _every(bank):
        if not (path := _locate(bank, corpus)):
            step = f"`memex bank add-corpus {corpus.place}` is due"
            found.append(f"The corpus {corpus.name} is not on this machine, or {step}.")
        elif changes := _changes(corpus, _scan(path)):
            found.append(f"{changes} The next dream takes that in.")
        else:
            found.append(f"The corpus {corpus.name}, at {corpus.place}, is as its manifest says.")
    return found


def refresh(bank: Bank, tree: Tree) -> list[str]:
    """Bring the manifests in `tree` up to date, and say what had changed."""
    found = []
    for corpus in _every(bank):
        if (path := _locate(bank, corpus)) and (changes := _changes(corpus, hashes := _scan(path))):
            _save(tree, corpus._replace(hashes=hashes))
            found.append(changes)
    return found


def _every(bank: Bank) -> list[Corpus]:
    found = []
    for file in sorted((bank.path / CORPORA).glob("*.tsv")):
        rows = [line.split("\t", 1) for line in bank.text(_manifest(file.stem)).split("\n") if "\t" in line]
        hashes = {name: digest for digest, name in rows if digest not in ("version", "place")}
        if place := next((value for key, value in rows if key == "place"), ""):
            found.append(Corpus(file.stem, place, hashes))
    return found


def _locate(bank: Bank, corpus: Corpus) -> Path | None:
    """A manifest can come from a remote, so a place outside the project counts only if it was added here."""
    place, roots = Path(os.path.expanduser(corpus.place)), checkouts.of(bank)
    tried = [place] if place.is_absolute() else [root / place for root in roots]
    for path in (Path(os.path.realpath(each)) for each in tried if os.path.exists(each)):
        is_inside = any(path.is_relative_to(root) for root in roots) and ".git" not in path.parts
        if is_inside or _consent(bank, path).exists():
            return path
    return None


def _changes(corpus: Corpus, now: Mapping[str, str]) -> str:
    """How the files differ from the manifest, as a sentence; or nothing."""
    then = corpus.hashes
    changes = {
        "changed": sorted(name for name in now.keys() & then.keys() if now[name] != then[name]),
        "added": sorted(now.keys() - then.keys()),
        "removed": sorted(then.keys() - now.keys()),
    }
    listed = "; ".join(
        f"{how} {', '.join(names[:5])}{f' and {len(names) - 5:,} more' if names[5:] else ''}"
        for how, names in changes.items()
        if names
    )
    return listed and f"The corpus {corpus.name} has changed: {listed}."


def _index(caller: Caller, bank: Bank, corpus: Corpus, path: Path) -> index.Synced:
    """Make the index hold just those files of the corpus that the host's rules let be read."""
    hidden = Hidden(caller)
    allowed = {str(file): file for file in _files_of(path) if not hidden.why(file)}
    if left := [each.ref for each in index.documents(_scope(bank, corpus.name)) if each.origin not in allowed]:
        index.remove(index.Scope(refs=left))
    audience = indexing.audience(bank)
    return index.sync_files(list(allowed.values()), project=audience, source=corpus.name, kind=index.CORPUS)


def _save(tree: Tree, corpus: Corpus) -> None:
    rows = [("version", str(VERSION)), ("place", corpus.place), *((corpus.hashes[n], n) for n in sorted(corpus.hashes))]
    tree.write(_manifest(corpus.name), "".join(f"{key}\t{value}\n" for key, value in rows))


def _manifest(name: str) -> str:
    return f"{CORPORA}/{name}.tsv"


def _place_of(path: Path, root: Path | None) -> str:
    if root and path.is_relative_to(root):
        return f"./{path.relative_to(root)}".removesuffix("/.")
    home = paths.home().resolve()
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)


def _scan(path: Path) -> dict[str, str]:
    hashes, largest = {}, config.load(index.SearchSettings).max_file_bytes
    for file in _files_of(path):
        with suppress(OSError):
            if file.stat().st_size <= largest:
                name = file.name if file == path else file.relative_to(path).as_posix()
                hashes[name] = hashlib.sha256(file.read_bytes()).hexdigest()[:32]
    return hashes


def _files_of(path: Path) -> Iterator[Path]:
    """A link inside a corpus is not followed: it could lead anywhere."""
    found = map(Path, index.walk(path)) if path.is_dir() else [path]
    return (file for file in found if file.is_file() and not file.is_symlink() and str(file).isprintable())


def _consent(bank: Bank, path: Path) -> Path:
    return bank.local(f"corpus-{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}")


def _scope(bank: Bank, name: str) -> index.Scope:
    return index.Scope(projects=(indexing.audience(bank),), kinds=(index.CORPUS,), source=name)


def _checked(caller: Caller, target: str) -> Path:
    given = caller.cwd / os.path.expanduser(target)
    if not target.strip() or not target.isprintable() or not os.path.exists(given):
        raise NotFound(f"There is no file or folder {clip(target, 200)!r}. Check the path.")
    if (path := given.resolve()).is_relative_to(os.path.realpath(paths.data_dir())):
        raise Refused(f"{path} is memex's own data. Give a folder of documentation.")
    Hidden(caller).check(given)
    return path

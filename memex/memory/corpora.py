"""Documentation that a bank points to. It is indexed where it lies, and a manifest of hashes spots its changes."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memex import config, index
from memex.memory import indexing
from memex.memory.storage.bank import CORPORA, Bank
from memex.memory.storage.tree import Tree
from memex.text.budget import utf8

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

"""Whose bank a remote holds. It may not change that: a project's notes would reach every other project."""

import re
import tempfile
from pathlib import Path

from memex import paths
from memex.errors import Refused
from memex.memory.storage import front_matter, history
from memex.memory.storage.bank_folder import GENERAL, MANIFEST, PROJECT, USER, VERSION, Bank, as_text
from memex.memory.storage.git import Git
from memex.memory.sync import listing
from memex.memory.sync.listing import Listing
from memex.memory.sync.remote import INCOMING, Remote
from memex.memory.sync.settings import SyncSettings

Identity = tuple[str, str]
"""A bank's kind and owner."""

_FROM_A_FORGE = re.compile(r"(?i)(readme|licen[cs]e)(\.\w+)?|\.git(ignore|attributes)")


def ask(remote: Remote, settings: SyncSettings) -> Identity | None:
    """Look at a remote before any bank is made for it or tied to it."""
    with tempfile.TemporaryDirectory(dir=paths.private_dir("memory")) as folder:
        git = Git(Path(folder), own=True, timeout=settings.timeout)
        if not (tip := remote.tip(git)).commit:
            return None
        history.init(git, history.format_of(tip.commit))
        remote.fetch(git, tip)
        return of(git, listing.of(git, git.text("rev-parse", INCOMING), settings), remote)


def of(git: Git, theirs: Listing, remote: Remote) -> Identity | None:
    """None for a repository that is as good as empty."""
    if all(map(_FROM_A_FORGE.fullmatch, [*theirs.shared, *theirs.other])):
        return None
    blob = theirs.shared.get(MANIFEST)
    fields = front_matter.scalars(as_text(git.objects([blob])[blob])) if blob else {}
    if (version := fields.get("version", "")).isdecimal() and (len(version) > 9 or int(version) > VERSION):
        raise Refused(f"{remote} holds a bank of a newer format than this memex knows. Run `memex upgrade`.")
    kind = fields.get("kind", "").lower()
    owner = fields.get(kind, "")
    is_owned = bool(re.fullmatch(r"[0-9a-f]{12}", owner)) if kind == PROJECT else kind == USER and bool(owner)
    if not is_owned and (kind, owner) != (GENERAL, ""):
        raise Refused(f"{remote} holds files, and no valid {MANIFEST}. Give the bank an empty repository of its own.")
    return kind, owner


def check(bank: Bank, found: Identity | None, remote: Remote) -> None:
    if found is None or found == (bank.kind, bank.owner):
        return
    if found[0] == bank.kind == PROJECT:
        raise Refused(
            f"{remote} holds the bank of a project with another id than that of {bank.name}. If they are one "
            f"project, run `memex bank sync --remote {remote} --same-project` in its folder. "
            "Otherwise give a new NAME, and it becomes a bank of its own."
        )
    name = GENERAL if found[0] == GENERAL else "NAME"
    raise Refused(
        f"{remote} holds a {found[0]} bank, which cannot be merged with the {bank.kind} bank {bank.name}. "
        f"If that is the bank you want, run `memex bank sync {name} --remote {remote}`."
    )

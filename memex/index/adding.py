"""Putting files, folders, given text and run logs into the index."""

import hashlib
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from memex import config, index, project
from memex.access import Hidden
from memex.caller import Caller
from memex.errors import BadInput, NotFound, Refused
from memex.extract import local_files
from memex.index.source import listing, opening, roles
from memex.index.source.roles import Role
from memex.index.source.tree import Tree
from memex.paths import data_dir
from memex.text.budget import clip, human_size, plural, size, utf8
from memex.text.encoding import decode
from memex.text.secrets import is_secret_file


@dataclass(frozen=True)
class Indexed:
    text: str
    documents: int
    """Those that were indexed now: a file that has not changed counts as skipped."""
    sections: int
    skipped: int


def index_paths(
    caller: Caller, paths: Sequence[Path | str], *, source: str | None = None, progress: index.Progress | None = None
) -> Indexed:
    """Index files and folders. Without `source`, a new file's source is the path as it was given."""
    if not paths:
        raise BadInput("There is nothing to index. Give a file or a folder.")
    hidden = Hidden(caller)
    located = {_locate(caller, target, hidden): str(target) for target in paths}
    total, in_tree = index.Synced(), list[str]()
    for path, given in located.items():
        is_folder = path.is_dir()
        found = list(index.walk(path)) if is_folder else [str(path)]
        own = _projects_own(caller, found) if path == caller.project.root and not source else set()
        in_tree += own
        found = [file for file in found if file not in own]
        barred = {file: reason for file in found if is_folder and (reason := _barred(caller, file, path, hidden))}
        synced = index.sync_files(
            [file for file in found if file not in barred],
            project=caller.project.id,
            source=source or _default_source(caller, path),
            worktree=_worktree(caller, path),
            under=path if is_folder else None,
            relabel=bool(source),
            progress=progress,
        )
        if synced.skipped and not is_folder and len(located) == 1:
            raise BadInput(f"{given} was not indexed: {synced.skipped[str(path)]}. Give a file with text, or a folder.")
        total.indexed += synced.indexed
        total.unchanged += synced.unchanged
        total.removed += synced.removed
        total.skipped |= synced.skipped | barred
    _embed(caller, progress)
    sizes = [document.sections for document in total.indexed]
    sizes += _count(in_tree, total, opening.index_all(caller, progress)) if in_tree else []
    return Indexed(_summary(caller, total, sizes), len(sizes), sum(sizes), total.unchanged + len(total.skipped))


def index_content(caller: Caller, content: str, *, source: str | None = None) -> Indexed:
    """Index Markdown or plain text. The same text under the same source is the same document."""
    if not content.strip():
        raise BadInput("There is nothing to index: the content is empty. Give some text, or a path.")
    _check_size(size(content), _settings(caller).max_file_bytes)
    source = (source or "").strip() or "content"
    origin = "content:" + hashlib.sha256(utf8(f"{source}\0{content}")).hexdigest()[:12]
    document = index.put(index.Draft(caller.project.id, origin, source, index.CONTENT, "", content))
    _embed(caller, None)
    done = f"Indexed {plural(document.sections, 'section')} as ref {document.ref}, source {document.source}."
    return Indexed(f"{done}\n{_next(caller)}", 1, document.sections, 0)


def index_stream(caller: Caller, stream: BinaryIO, *, source: str | None = None) -> Indexed:
    """As `index_content`, reading no more of `stream` than the limit allows."""
    most = _settings(caller).max_file_bytes
    _check_size(len(data := stream.read(most + 1)), most)
    return index_content(caller, decode(data), source=source)


def index_pending_runs(caller: Caller) -> None:
    """Make the project's finished runs searchable. Search does this too, for those that are still missing."""
    most = _settings(caller).max_run_bytes
    # In steps, so that a search never waits for a whole backlog.
    while index.index_runs(caller.project.id, most, effort=most // 2):
        pass


def _check_size(length: int, most: int) -> None:
    if length > most:
        raise Refused(f"The content is larger than {human_size(most)} (max_file_bytes in [search]). Index it in parts.")


def _settings(caller: Caller) -> index.SearchSettings:
    return config.load(index.SearchSettings, caller.project.root)


def _embed(caller: Caller, progress: index.Progress | None) -> None:
    if (settings := _settings(caller)).semantic:
        index.embed(index.Scope((caller.project.id,)), settings.model, progress=progress)


def _locate(caller: Caller, target: Path | str, hidden: Hidden) -> Path:
    if not str(target).strip() or "\0" in str(target):
        raise BadInput("That is not a path. Give a file or a folder.")
    if str(target).startswith(("http://", "https://")):
        fetch = "`memex fetch`" if caller.shell else "memex_fetch_and_index"
        raise BadInput(f"That is a URL, not a path. Use {fetch}.")
    given = caller.cwd / os.path.expanduser(target)
    hidden.check(given)
    if not os.path.exists(given):
        raise NotFound(f"There is no file or folder {clip(str(given), 300)}. Check the path.")
    path = given.resolve()
    if is_secret_file(path) and not path.is_dir():
        raise Refused(f"{path} is a kind of file that holds secrets, so it is not indexed.")
    if _is_memex_data(str(path)):
        raise Refused(f"{path} is memex's own data, which holds other projects' too. Use search to look into it.")
    return path


def _projects_own(caller: Caller, found: Sequence[str]) -> set[str]:
    """Of a whole project's files, those that every search follows by itself, and that need no copy.

    Search by meaning needs the copies. So does a project that is mostly prose, to be ranked as a manual is.
    """
    if _settings(caller).semantic:
        return set()
    root = os.path.join(caller.project.root, "")
    inside = {file.removeprefix(root) for file in found if file.startswith(root)}
    code = sum(map(roles.is_code, inside))
    if not code or code * 2 < sum(
        local_files.is_converted(path) or roles.role_of(path) is Role.DOCS for path in inside
    ):
        return set()
    own = inside.intersection(listing.project_files(caller.project))
    return {root + path for path in own if not local_files.is_converted(path) and _is_small(root, path)}


def _is_small(root: str, path: str) -> bool:
    with suppress(OSError):
        return not roles.is_readable_text(path) or os.lstat(root + path).st_size <= roles.largest_indexed(path)
    return False


def _count(paths: Sequence[str], total: index.Synced, tree: Tree) -> list[int]:
    """The number of passages in each of `paths` that was indexed now. The others are added to `total`."""
    # A search may have indexed them already, but the first `memex index` is what gives them their source.
    new, sizes = set(tree.indexed if tree.store.named.exists() else tree.files), []
    tree.store.named.touch()
    for path in paths:
        if not ((file := tree.files.get(path.removeprefix(tree.root))) and file.passages):
            total.skipped[path] = _barred(tree.caller, path, Path(tree.root), tree.hidden) or "it is no source or prose"
        elif file.path in new:
            sizes.append(file.passages)
        else:
            total.unchanged += 1
    return sizes


def _barred(caller: Caller, file: str, folder: Path, hidden: Hidden) -> str:
    """Why a file that was found in `folder` may not be indexed."""
    if is_secret_file(file) or (os.path.islink(file) and is_secret_file(os.path.realpath(file))):
        return "it is a kind of file that holds secrets"
    if why := hidden.why(file):
        return why.replace(file, "it").rstrip(".")
    if os.path.islink(file):
        # A cloned repository could otherwise link to anything that the user can read.
        target = Path(os.path.realpath(file))
        if not (target.is_relative_to(folder) or target.is_relative_to(caller.project.root)) or _is_memex_data(
            str(target)
        ):
            return "it links to outside the folder"
    return ""


def _is_memex_data(path: str) -> bool:
    return Path(path).is_relative_to(os.path.realpath(data_dir()))


def _worktree(caller: Caller, path: Path) -> str:
    """Files in a checkout belong to it. Those from elsewhere, such as a manual, serve the whole project."""
    root, git_dir = project.locate(path if path.is_dir() else path.parent)
    if git_dir and git_dir == caller.project.git_dir:
        return str(root)
    return str(caller.project.root) if path.is_relative_to(caller.project.root) else ""


def _default_source(caller: Caller, path: Path) -> str:
    root = caller.project.root
    return str(path.relative_to(root)) if root in path.parents else path.name or str(path)


def _summary(caller: Caller, synced: index.Synced, sizes: Sequence[int]) -> str:
    done = f"Indexed {plural(len(sizes), 'file')} ({plural(sum(sizes), 'section')})"
    if len(sizes) == len(synced.indexed) == 1:
        done += f" as ref {synced.indexed[0].ref}"
    if names := list(dict.fromkeys(document.source for document in synced.indexed)):
        done += f", source {clip(', '.join(names), 200)}"
    counts = [
        f"{count:,} {what}" for count, what in ((synced.unchanged, "unchanged"), (synced.removed, "dropped")) if count
    ]
    lines = ["; ".join([done, *counts]) + ".", *_skipped(synced.skipped)]
    return "\n".join([*lines, _next(caller)] if sizes or synced.unchanged else lines)


def _skipped(skipped: Mapping[str, str]) -> list[str]:
    example = {reason: os.path.basename(path) for path, reason in reversed(list(skipped.items()))}
    return [
        f"Skipped {clip(example[reason], 80)}{f' and {count - 1:,} more' if count > 1 else ''}: {clip(reason, 200)}."
        for reason, count in Counter(skipped.values()).most_common(6)
    ]


def _next(caller: Caller) -> str:
    return f"Ask with {'`memex search QUERY`' if caller.shell else 'memex_search'}."

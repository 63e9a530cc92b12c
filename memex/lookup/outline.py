"""What a file defines, and a map of a folder with its most used definitions first."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memex.caller import Caller
from memex.code.languages import language_of
from memex.code.model import RESTATING, VALUES, Definition
from memex.code.outline import definitions, outline_text
from memex.errors import BadInput, Refused
from memex.extract import local_files
from memex.index.source import opening, path_filter
from memex.index.source.roles import Role
from memex.index.source.tree import Tree
from memex.lookup import project_files
from memex.text.budget import clip, plural, size
from memex.text.secrets import mask

BUDGET = 8192
SMALLEST_BUDGET = 300
_IDENTIFIER = re.compile(rb"[A-Za-z_]\w{2,}")
_CLOSING = 200
_PLAIN_WORD = 0.15
"""What a mention counts when the name is a plain word, which comments and other names share."""
_MEMBER = 0.3


class Outline(NamedTuple):
    text: str
    definitions: list[tuple[str, Definition]]
    """Each with its path. All of a file's, and those of a folder that the text shows."""


def outline(caller: Caller, path: str, *, budget: int | None = None) -> Outline:
    """In a shell, whose commands the host approves one by one, `path` may also be a file outside the project."""
    budget = BUDGET if budget is None else budget
    if budget < SMALLEST_BUDGET:
        raise BadInput(f"A budget of {budget} bytes leaves no room for an outline. Give at least {SMALLEST_BUDGET}.")
    if not (place := project_files.locate(caller, path)).is_dir():
        file = project_files.open_file(caller, path, anywhere=caller.shell)
        return of_text(file.path, file.text, budget)
    project_files.require_project(caller)
    if not place.is_relative_to(caller.project.root):
        raise Refused(f"{place} is outside the project, so it has no map. Run `memex outline .` in that folder.")
    return opening.using(caller, lambda tree: _of_folder(tree, str(place), budget))


def of_text(name: str, text: str, budget: int) -> Outline:
    found = [one._replace(signature=mask(one.signature, is_source=True)) for one in definitions(parsed_as(name), text)]
    lines = plural(text.count("\n") + (not text.endswith("\n") and bool(text)), "line")
    if not found:
        why = "It has no definitions" if language_of(name, text) else "It has no outline, as its language is not parsed"
        return Outline(f"{clip(name, 120)}: {lines}. {why}. Read it by lines, or with grep.\n", [])
    title = f"{clip(name, 120)}: {lines}\n"
    return Outline(title + outline_text(found, budget - size(title)), [(name, one) for one in found])


def parsed_as(name: str) -> str:
    """A PDF or an office file is read as Markdown."""
    return f"{name}.md" if local_files.is_slow(name) else name


def _of_folder(tree: Tree, folder: str, budget: int) -> Outline:
    inside = list(filter(path_filter.keeping(tree.caller, folder), tree.files))
    parsed = [path for path in inside if language_of(path) and tree.files[path].passages]
    # Tests and examples are mapped only where the folder has nothing else.
    role = min((tree.role(path) for path in parsed), default=Role.SOURCE)
    chosen = sorted((path for path in parsed if tree.role(path) == role), key=lambda path: (path.count("/"), path))
    deadline = time.monotonic() + opening.SECONDS
    outlines = {path: tree.outline(path) for path in chosen if time.monotonic() < deadline}
    found = [
        (path, one)
        for path, some in outlines.items()
        for one in some
        if one.kind not in (*VALUES, *RESTATING) and one.depth <= 2
    ]
    shown = _within(_most_used_first(tree, found, role), budget - _CLOSING - sum(map(size, tree.notes)))
    rows = [
        row
        for path, some in shown.items()
        for row in (path, *(_row(one) for one in sorted(some, key=lambda one: one.line)))
    ]
    listed = [(path, one) for path, some in shown.items() for one in some]
    closing = f"{len(listed):,} of {plural(len(found), 'definition')}, the most used first"
    closing += f", in {len(shown):,} of {plural(len(inside), 'file')}. Outline a file or a smaller folder for more."
    if unparsed := len(chosen) - len(outlines):
        closing += f" Not parsed yet: {plural(unparsed, 'file')}; ask again."
    return Outline("\n".join([*rows, f"[{closing}]", *tree.notes, ""]), listed)


def _most_used_first(tree: Tree, found: Sequence[tuple[str, Definition]], role: Role) -> list[tuple[str, Definition]]:
    """A name's use is the number of other files that mention it, shared among the definitions that have it."""
    sharing = Counter(one.own_name for _, one in found)
    names = {name.encode() for name in sharing}
    mentions: Counter[bytes] = Counter()
    deadline = time.monotonic() + opening.SECONDS / 2
    for path, file in tree.files.items():
        if file.role in (Role.SOURCE, role) and file.passages and time.monotonic() < deadline:
            mentions.update(names.intersection(_IDENTIFIER.findall(tree.data(path))))

    def use(item: tuple[str, Definition]) -> tuple[float, int]:
        one = item[1]
        others = max(0, mentions[one.own_name.encode()] - sharing[one.own_name]) / sharing[one.own_name]
        is_plain = one.own_name.isalpha() and one.own_name.islower()
        return others * (_PLAIN_WORD if is_plain else 1.0) * (_MEMBER if "." in one.name else 1.0), one.last - one.first

    return sorted(found, key=use, reverse=True)


def _within(ordered: Sequence[tuple[str, Definition]], room: int) -> dict[str, list[Definition]]:
    shown: dict[str, list[Definition]] = {}
    for path, one in ordered:
        if (room := room - size(_row(one)) - 1 - (0 if path in shown else size(path) + 1)) < 0:
            break
        shown.setdefault(path, []).append(one)
    return shown


def _row(one: Definition) -> str:
    owner = one.name.rpartition(".")[0]
    prefix = f"{owner}: " if owner and owner not in one.signature else ""
    return f"  {one.first}-{one.last} {prefix}{clip(one.signature, 110)}"

"""Carrying changes over to a bank that was written to meanwhile. What was written meanwhile always stays."""

from memex.memory.storage import pages
from memex.memory.storage.tree import Tree


def onto(fresh: Tree, base: Tree, changed: Tree) -> Tree:
    """`fresh`, with what `changed` made of `base`."""
    result = fresh.copy()
    for path, data in changed.changes_from(base).items():
        if fresh.files.get(path) != base.files.get(path):
            if path in pages.KINDS or path.endswith(".tsv"):
                result.write(path, _merged(base.text(path), changed.text(path), fresh.text(path)))
        elif data is None:
            del result.files[path]
        else:
            result.files[path] = data
            result.modified[path] = changed.modified.get(path, 0)
    return result


def _merged(base: str, ours: str, theirs: str) -> str:
    old, mine, new = (text.splitlines() for text in (base, ours, theirs))
    kept = [line for line in new if line in mine or line not in old]
    return "".join(f"{line}\n" for line in [*kept, *(line for line in mine if line not in old and line not in new)])

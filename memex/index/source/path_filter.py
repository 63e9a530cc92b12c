"""The `path` that narrows a search: a file, a folder or a glob."""

import os
import re
from collections.abc import Callable

from memex.caller import Caller
from memex.errors import BadInput
from memex.text.budget import clip

Keep = Callable[[str], bool]
"""Asked about a path from the project's root."""

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_FORMS = 64


def keeping(caller: Caller, glob: str | None) -> Keep:
    """Globs are written as in `.gitignore`, with `{a,b}` for either. A leading `!` keeps all other files."""
    if not (glob := (glob or "").strip()):
        return lambda _: True
    if glob.startswith("!"):
        dropped = keeping(caller, glob.lstrip("!"))
        return lambda path: not dropped(path)
    root = str(caller.project.root)
    given = os.path.expanduser(glob.replace("\0", ""))
    for start in (caller.cwd, root):
        if os.path.exists(whole := os.path.realpath(os.path.join(start, given))):
            place = os.path.relpath(whole, root)
            return lambda path: place in (".", path) or path.startswith(f"{place}/")
    from pathspec import GitIgnoreSpec

    here = os.path.relpath(os.path.realpath(caller.cwd), root)
    forms = _expanded(given.removeprefix(root).removeprefix("./"))
    try:
        return GitIgnoreSpec.from_lines([*forms, *(f"{here}/{form}" for form in forms if here != ".")]).match_file
    except (ValueError, re.error):
        raise BadInput(f"{clip(glob, 80)!r} is not a glob. Write it as src/**/*.py.") from None


def _expanded(glob: str) -> list[str]:
    forms = [glob]
    while len(forms) < _MOST_FORMS and (found := _BRACES.search(forms[0])):
        forms = forms[1:] + [forms[0].replace(found[0], choice, 1) for choice in found[1].split(",")]
    return forms

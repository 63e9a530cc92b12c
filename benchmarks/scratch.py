"""A benchmark never sees the real home, its agents or its memex data."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

MEMEX = str(Path(sys.executable).parent / "memex")


@contextmanager
def scratch(*, keep: tuple[str, ...] = ()) -> Iterator[Path]:
    """Work in an empty project folder, with a scratch HOME and MEMEX_HOME.

    The environment is emptied apart from PATH and the variables that start with one of `keep`.
    """
    outer = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="mx") as name:
        top = Path(name).resolve()
        (top / "home").mkdir()
        (top / "project").mkdir()
        os.environ.clear()
        os.environ.update({key: value for key, value in outer.items() if key == "PATH" or key.startswith(keep)})
        os.environ.update(HOME=str(top / "home"), MEMEX_HOME=str(top / "data"), LANG="C.UTF-8")
        try:
            with chdir(top / "project"):
                yield top / "project"
        finally:
            os.environ.clear()
            os.environ.update(outer)

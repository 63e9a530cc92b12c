"""Paths that the program must not leave behind. Linux can guard only a path that exists, so these are undone."""

import os
import stat

PAUSE = 0.02
"""Seconds between looks."""
ASIDE = ".set-aside"
_LARGEST = 65536


class Sweeper:
    """Removes files on sight."""

    def __init__(self, paths: list[str]) -> None:
        self.removed: set[str] = set()
        # Opened before the program starts, since it could put a link to another folder in the place of one.
        self.folders = {path: os.open(os.path.dirname(path), os.O_RDONLY | os.O_DIRECTORY) for path in paths}

    def sweep(self) -> None:
        for path, folder in self.folders.items():
            try:
                os.unlink(os.path.basename(path), dir_fd=folder)
            except OSError:
                continue
            self.removed.add(path)


class Reserved:
    """Renames paths, and deletes nothing: Linux does not tell whether the program made a file, or someone else."""

    def __init__(self, paths: list[str], urgent: list[str], harmless: bytes) -> None:
        self.renamed: list[str] = []
        self.urgent = urgent
        self._paths, self._harmless = paths, harmless

    def sweep(self) -> None:
        self._set_aside(self.urgent)

    def finish(self) -> None:
        self._set_aside(self._paths)

    def _set_aside(self, paths: list[str]) -> None:
        for path in filter(os.path.lexists, paths):
            try:
                name = _first_link(path)
                if self._is_harmless(name):
                    continue
                aside = name + ASIDE
                while os.path.lexists(aside):
                    aside += "_"
                os.rename(name, aside)
            except OSError:
                continue
            self.renamed.append(aside)

    def _is_harmless(self, path: str) -> bool:
        import re

        try:
            with open(path, "rb", opener=lambda *_: os.open(path, os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
                status = os.fstat(file.fileno())
                # A file with a second name could be changed through that one.
                if not stat.S_ISREG(status.st_mode) or status.st_nlink > 1 or status.st_size > _LARGEST:
                    return False
                return bool(re.fullmatch(self._harmless, file.read(_LARGEST)))
        except OSError:
            return False


def _first_link(path: str) -> str:
    """`path`, or the first link on the way to it: what a link leads to may be another project's."""
    reached = ""
    for name in path.split("/")[1:]:
        reached += f"/{name}"
        if os.path.islink(reached):
            break
    return reached

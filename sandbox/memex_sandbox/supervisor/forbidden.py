"""Paths that the program must not leave behind. Linux can guard only a path that exists, so these are undone."""

import os
import stat

PAUSE = 0.02
"""Seconds between looks."""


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


def set_aside(path: str) -> str | None:
    """Rename what is at `path`, or the first link on the way to it, and give the new path. Nothing is deleted."""
    reached = ""
    try:
        for name in path.split("/")[1:]:
            reached += f"/{name}"
            if stat.S_ISLNK(os.lstat(reached).st_mode):
                os.stat(path)
                break
        aside = f"{reached}.set-aside"
        while os.path.lexists(aside):
            aside += "_"
        os.rename(reached, aside)
    except OSError:
        return None
    return aside

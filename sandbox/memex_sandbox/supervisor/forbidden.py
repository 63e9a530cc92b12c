"""Files that must not exist, where not even a placeholder can hold the name: they are removed on sight."""

import os

PAUSE = 0.02
"""Seconds between looks."""


class Sweeper:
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

"""Several machines in one process: each has a data folder of its own, and a clone of one project."""

import os
from contextlib import contextmanager

from memex.memory import remembering
from memex.memory.storage import banks, note_cache
from memex.memory.sync import exchange
from tests.support.memory import at, repository
from tests.support.programs import git


class Machine:
    def __init__(self, top, origin="https://example.com/team/app.git"):
        self.data, self.project = top / "data", repository(top / "app")
        if origin:
            git(self.project, "remote", "add", "origin", origin)

    @contextmanager
    def on(self):
        before, os.environ["MEMEX_HOME"] = os.environ["MEMEX_HOME"], str(self.data)
        try:
            yield at(self.project)
        finally:
            os.environ["MEMEX_HOME"] = before

    @property
    def bank(self):
        with self.on() as caller:
            return banks.of_project(caller.project)

    def remember(self, text, **options):
        with self.on() as caller:
            return remembering.remember(caller, text, **options).note

    def forget(self, note, **options):
        with self.on() as caller:
            remembering.forget(caller, note.id, **options)

    def join(self, remote, name=None, **options):
        with self.on() as caller:
            return exchange.join(caller, str(remote), name, **options)

    def try_sync(self, **options):
        with self.on():
            return exchange.sync(**options)[0]

    def sync(self, **options):
        result = self.try_sync(**options)
        assert not result.problem
        return result

    def notes(self):
        with self.on(), note_cache.opened(self.bank) as known:
            return [note for note in known.every() if note.kind not in ("hub", "route")]

    def texts(self):
        return {note.text for note in self.notes()}

    def files(self):
        top = self.bank.path
        found = (file for file in top.rglob("*") if file.is_file() and ".git" not in file.relative_to(top).parts)
        return {file.relative_to(top).as_posix(): file.read_bytes() for file in found}


def bare(folder):
    folder.mkdir()
    git(folder, "init", "--bare", "-b", "main")
    return folder


def history(folder):
    """All that the commits of a repository hold."""
    return git(folder, "log", "--all", "--patch", "--text", "-m")

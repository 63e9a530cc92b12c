"""What is hidden from a caller now. Code may not read it, so no tool may index, search or show it."""

import os
from pathlib import Path

from memex import config
from memex.access import guards
from memex.access.settings import SandboxSettings
from memex.caller import Caller
from memex.errors import Refused
from memex.permissions import path_pattern
from memex.text.globs import Glob, Names, ignores_case


class Hidden:
    """Make one for each call and ask it about any number of paths. A relative path starts from the caller's folder."""

    def __init__(self, caller: Caller) -> None:
        settings = config.load(SandboxSettings, caller.project.root)
        self._caller = caller
        self._credentials = guards.credentials(caller, settings)
        self._listed = [Glob(path_pattern(glob, caller.project.root)) for glob in settings.hidden]

    def why(self, path: Path | str) -> str:
        """A sentence that says what hides `path`, or nothing if it may be read. The file need not exist."""
        names = Names(os.path.join(self._caller.cwd, os.path.expanduser(path)))
        if ruling := self._caller.permissions.read(names):
            return ruling.message
        if any(glob.covers(names) for glob in self._listed):
            return f"The sandbox hides {names.path}: {guards.LISTED}."
        why = self._credentials.why_hidden(names.real, in_any_case=True)
        if why and not ignores_case(names.real):
            why = self._credentials.why_hidden(names.real)
        return why and f"The sandbox hides {names.path}: {why}."

    def check(self, path: Path | str) -> None:
        """Raise Refused for a hidden path."""
        if why := self.why(path):
            raise Refused(why)

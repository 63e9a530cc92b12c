"""Running git so that a repository's settings cannot make it run anything else."""

import io
import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from memex.errors import StorageError

_INERT = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "",
    "log.showSignature": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_OWN = {
    "user.name": "memex",
    "user.email": "memex@localhost",
    "core.autocrlf": "false",
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
}
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    # A partial clone fetches what it lacks, through whatever program its settings name.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "LC_ALL": "C",
}


class GitError(StorageError):
    """git is missing, failed, or took too long."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said


class GitTimeout(GitError):
    """Asking again later may work."""


class Git:
    """git in the worktree at `root`, never in one around it. `own` is for a bank, where memex commits."""

    def __init__(self, root: Path, *, own: bool = False, timeout: float = 120.0) -> None:
        self.root = root
        self.timeout = timeout
        self._settings = _INERT | _OWN if own else _INERT

    def run(self, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] = {}) -> bytes:
        """The output of a command. One that reads or writes the worktree's files goes through `run_on_files`."""
        return self._spawn(arguments, self._settings, stdin, environment)

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).strip()

    def records(self, *arguments: str, environment: Mapping[str, str] = {}) -> list[str]:
        """The output of a command that was given -z."""
        return os.fsdecode(self.run(*arguments, environment=environment)).split("\0")[:-1]

    def run_on_files(self, *arguments: str) -> bytes:
        return self._spawn(arguments, self._settings | self._no_filters, b"", {})

    @cached_property
    def _no_filters(self) -> dict[str, str]:
        """No option turns filters off, so each one that is configured is set to nothing."""
        return {
            name: "" for name in self.records("config", "--list", "--name-only", "-z") if name.startswith("filter.")
        }

    def objects(self, names: Iterable[str]) -> dict[str, bytes]:
        """The contents of these objects, in one call. One that is missing is left out."""
        asked = "".join(f"{name}\n" for name in set(names)).encode()
        reader, found = io.BytesIO(self.run("cat-file", "--batch", stdin=asked) if asked else b""), {}
        for header in reader:
            name, *_, size = header.decode().split()
            if size.isdecimal():
                found[name] = reader.read(int(size) + 1)[:-1]
        return found

    def _spawn(
        self, arguments: Sequence[str], settings: Mapping[str, str], stdin: bytes, extra: Mapping[str, str]
    ) -> bytes:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= _ENVIRONMENT | {"GIT_CEILING_DIRECTORIES": str(self.root.parent)} | dict(extra)
        options = ["--no-pager", "--literal-pathspecs"]
        for number, (name, value) in enumerate(settings.items()):
            # Older gits ignore these variables, and -c cannot carry a name with "=" in it.
            environment |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
            options += [] if "=" in name else ["-c", f"{name}={value}"]
        environment["GIT_CONFIG_COUNT"] = str(len(settings))
        # A relative entry would find a program called git inside the repository.
        environment["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        try:
            done = subprocess.run(
                ["git", *options, *arguments],
                cwd=self.root,
                env=environment,
                input=stdin,
                capture_output=True,
                timeout=self.timeout,
                umask=0o077,
            )
        except OSError as error:
            raise GitError(f"git could not be run in {self.root}: {error.strerror}. Install git.") from None
        except subprocess.TimeoutExpired:
            raise GitTimeout(f"git {arguments[0]} took over {self.timeout:g} s in {self.root}. Try again.") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            reason = said.partition("\n")[0]
            raise GitError(f"git {arguments[0]} failed in {self.root}: {reason} Run `git status` there.", said)
        return done.stdout

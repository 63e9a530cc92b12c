"""Talking to a remote. Nothing here needs the bank's lock, so a slow network holds up no hook."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from memex.errors import BadInput, StorageError
from memex.memory.storage.git import Git, GitError, GitTimeout
from memex.text.budget import clip
from memex.text.secrets import mask

ORIGIN = "origin"
INCOMING = "refs/memex/incoming"
_PULL_ONLY = "memex.pullonly"
_SIGN_IN = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_", "GIT_CONFIG_GLOBAL")


class RemoteError(StorageError):
    """The remote could not be reached, or refused."""


class Tip(NamedTuple):
    branch: str
    commit: str = ""
    """Nothing, if the remote is empty."""


class Remote(NamedTuple):
    url: str
    pull_only: bool = False

    def __str__(self) -> str:
        return mask(re.sub(r"(?<=://)[^/]*@", "", self.url))

    def tip(self, git: Git) -> Tip:
        """The remote's default branch; failing that `main`, or any."""
        listed = os.fsdecode(self._run(git, "ls-remote", "--symref", "--", self.url, "HEAD", "refs/heads/*"))
        branches = {ref: commit for commit, ref in re.findall(r"(?m)^([0-9a-f]+)\t(refs/heads/\S+)$", listed)}
        for ref in (*re.findall(r"(?m)^ref: (\S+)\tHEAD$", listed), "refs/heads/main", *branches):
            if ref in branches and not re.search(r"[:*]", ref):
                return Tip(ref, branches[ref])
        return Tip("refs/heads/main")

    def fetch(self, git: Git, tip: Tip) -> None:
        """Bring the branch to INCOMING."""
        options = ("--quiet", "--no-tags", "--no-recurse-submodules")
        self._run(git, "-c", "fetch.fsckObjects=true", "fetch", *options, "--", self.url, f"+{tip.branch}:{INCOMING}")

    def push(self, git: Git, commit: str, tip: Tip) -> None:
        """Put `commit` in the place of `tip`, and of nothing newer. After an erasure it does not descend from it."""
        options = ("--quiet", "--no-follow-tags", "--no-signed", f"--force-with-lease={tip.branch}:{tip.commit}")
        self._run(git, "push", *options, "--", self.url, f"{commit}:{tip.branch}")

    def _run(self, git: Git, *arguments: str) -> bytes:
        environment = {name: value for name, value in os.environ.items() if name.startswith(_SIGN_IN)}
        try:
            return git.run(*arguments, environment=environment | {"GIT_ALLOW_PROTOCOL": "file:ssh:https:http:git"})
        except GitTimeout:
            raise RemoteError(f"{self} took over {git.timeout:g} s. Try again, or raise [sync] timeout.") from None
        except GitError as error:
            if not error.said:
                raise
            step = "Check the address and your access, then sync again"
            if re.search("fast-forward|force", error.said):
                step = "An erased note is still in its history: allow a forced push there, then sync again"
            raise RemoteError(f"{self}: {self._reason(error.said)}. No note was lost. {step}.") from None

    def _reason(self, said: str) -> str:
        lines = [line.strip(" .!") for line in said.splitlines() if line.strip() and not line.startswith("To ")]
        text = "; ".join(lines[:2]).replace(self.url, str(self))
        return clip(mask("".join(filter(str.isprintable, text))), 300)


def at(address: str, cwd: Path, *, pull_only: bool) -> Remote:
    """The remote that the user typed. git runs in the bank, where a relative path would lead elsewhere."""
    if not (address := address.strip()) or address.startswith("-") or not address.isprintable():
        raise BadInput("That is not the address of a git remote. Give a URL, HOST:PATH or a folder.")
    is_folder = ":" not in address.partition("/")[0]
    return Remote(os.path.abspath(cwd / os.path.expanduser(address)) if is_folder else address, pull_only)


def of(git: Git) -> Remote | None:
    """The bank's remote, whether memex or the user added it."""
    if (git.root / ".git").exists():
        settings = dict(entry.partition("\n")[::2] for entry in git.records("config", "--local", "--list", "-z"))
        for key in (f"remote.{ORIGIN}.url", *settings):
            if re.fullmatch(r"remote\..+\.url", key) and settings.get(key):
                return Remote(settings[key], settings.get(_PULL_ONLY) == "true")
    return None


def save(git: Git, remote: Remote) -> None:
    git.run("config", _PULL_ONLY, str(remote.pull_only).lower())
    git.run("remote", "set-url" if ORIGIN in git.text("remote").split() else "add", "--", ORIGIN, remote.url)

"""What a folder's files say about its repository: its top, its remote and its fingerprint.

git is never run here: hooks ask this on every call, and a repository's own settings can make git run programs.
"""

import fcntl
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_FS_IOC_GETVERSION = 0x80087601
_REMOTE = re.compile(r'(?im)^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+?)\s*(?:"|\s[#;]|$)')
_ADDRESS = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]+@)?([^/:]+):(?!//))(.+)", re.IGNORECASE)


def locate(folder: Path) -> tuple[Path, Path | None]:
    """The top of the worktree around `folder` and its common git directory; outside git, `folder` and None.

    A repository that holds the home folder, as one of dotfiles does, is not counted.
    """
    folder = Path(os.path.realpath(folder))
    for top in (folder, *folder.parents):
        with suppress(OSError):
            git_dir = top / ".git"
            if git_dir.is_file():
                git_dir = top / os.fsdecode(git_dir.read_bytes()).removeprefix("gitdir:").strip()
            if (git_dir / "HEAD").is_file():
                if holds_home(top):
                    break
                if (pointer := git_dir / "commondir").is_file():
                    git_dir /= os.fsdecode(pointer.read_bytes()).strip()
                return top, git_dir.resolve()
    return folder, None


def holds_home(folder: Path) -> bool:
    return Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder)


def git_dir_at(place: Path) -> Path | None:
    """The git directory of a checkout or a bare repository."""
    return place if os.path.isfile(place / "HEAD") else locate(place)[1] if os.path.exists(place) else None


def normalise_remote(url: str) -> str | None:
    """`host/owner/name` for every spelling of a network remote; None for a local path."""
    if not (found := _ADDRESS.fullmatch(url.strip())):
        return None
    host = (found[1] or found[2]).lower().removeprefix("www.").removeprefix("ssh.").removeprefix("altssh.")
    path = found[3].lower().strip("/").removesuffix(".git").rstrip("/")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}"


class Marks(NamedTuple):
    name: str
    place: str
    remote: str | None = None
    fingerprint: str | None = None
    inode: str | None = None
    """For a folder outside git, which has no fingerprint."""

    @property
    def all(self) -> list[str]:
        return [mark for mark in (self.place, self.fingerprint, self.inode, self.remote) if mark]

    @property
    def address(self) -> str:
        """The remote, or for a repository that has none, what its clones have as theirs."""
        return self.remote or self.place.replace("folder:", "remote:", 1)

    @property
    def birth(self) -> str | None:
        """When the repository was made."""
        return self.fingerprint and self.fingerprint.rpartition(":")[2]


def marks_of(root: Path, git_dir: Path | None) -> Marks:
    if git_dir is None:
        return Marks(root.name or "root", f"folder:{root}", inode=_inode(root))
    remote = _remote(git_dir)
    home = _home(git_dir)
    name = Path(remote or home).name.removesuffix(".git") or "root"
    return Marks(name, f"folder:{home}", remote and f"remote:{remote}", _fingerprint(git_dir))


def _home(git_dir: Path) -> Path:
    return git_dir.parent if git_dir.name in (".git", ".bare") else git_dir


def _fingerprint(git_dir: Path) -> str | None:
    # git writes this file once, at init, and a move keeps both numbers.
    with suppress(OSError):
        status = (git_dir / "description").stat()
        return f"git:{status.st_ino}:{status.st_mtime_ns}"
    return None


def _inode(folder: Path) -> str | None:
    """A new folder often gets a deleted one's number, so it counts only with its birth time or generation."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            status = os.fstat(descriptor)
            birth = getattr(status, "st_birthtime", 0) or int.from_bytes(
                fcntl.ioctl(descriptor, _FS_IOC_GETVERSION, bytes(8)), "little"
            )
        finally:
            os.close(descriptor)
        return f"inode:{status.st_ino}:{birth}" if birth else None
    return None


def _remote(git_dir: Path, hops: int = 4) -> str | None:
    try:
        remotes = dict(_REMOTE.findall(os.fsdecode((git_dir / "config").read_bytes())))
    except OSError:
        return None
    if not (url := remotes.get("origin") or next(iter(remotes.values()), "")):
        return None
    if address := normalise_remote(url):
        return address
    # A clone of a local repository is the same project as that repository.
    source = Path(os.path.realpath(git_dir.parent / url.strip().removeprefix("file://")))
    source_git = git_dir_at(source)
    if source_git is None or source_git == git_dir or not hops:
        return str(source)
    return _remote(source_git, hops - 1) or str(_home(source_git))

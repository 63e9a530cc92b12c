"""Whether a file is on a disk that other machines may be using too."""

import os
import re
import sys
from functools import lru_cache
from pathlib import Path

_NETWORKED = re.compile(
    r"nfs.*|cifs|smb.*|afs|afpfs|webdav|ceph|lustre|gpfs|beegfs|panfs|wekafs|gfs2|ocfs2|9p|virtiofs|vboxsf|drvfs"
    r"|(?:mac|osx)?fuse(?:\..*)?"
)


def is_networked(path: Path) -> bool:
    """A file system in user space counts, since most are remote and its name does not say."""
    return bool(_NETWORKED.fullmatch(file_system(os.path.realpath(path.parent))))


@lru_cache(maxsize=32)
def file_system(folder: str) -> str:
    kinds = {place: kind for place, kind in _mounts() if f"{folder}/".startswith(os.path.join(place, ""))}
    return kinds[max(kinds, key=len)] if kinds else ""


def _mounts() -> list[tuple[str, str]]:
    # Hooks open databases too, and psutil takes longer to import than this table takes to read.
    if sys.platform == "linux" and os.path.exists("/proc/self/mounts"):
        rows = map(bytes.split, Path("/proc/self/mounts").read_bytes().splitlines())
        return [(os.fsdecode(row[1].decode("unicode_escape").encode("latin-1")), row[2].decode()) for row in rows]
    import psutil

    return [(mount.mountpoint, mount.fstype) for mount in psutil.disk_partitions(all=True)]

"""Empty folders that hold a name during a run, because a mount needs something to cover.

git does not see an empty folder. Parallel runs share one through a lock, and the last removes it.
Its odd mode tells it from a folder of the user's, so that a later run clears one left by a power cut.
"""

import fcntl
import os

_MODE = 0o1700


def is_vacant(path: str) -> bool:
    """Whether nothing is at `path`, or only a placeholder."""
    try:
        return _is_placeholder(os.lstat(path))
    except OSError:
        return True


def _is_placeholder(status: os.stat_result) -> bool:
    # A folder inherits the set-group-id bit.
    return status.st_mode & ~0o2000 == 0o040000 | _MODE


def hold(path: str) -> int | None:
    """A lock on the placeholder at `path`, or None if something real is there or nothing can be."""
    while True:
        try:
            os.mkdir(path, _MODE)
            if not is_vacant(path):
                os.rmdir(path)  # this file system keeps no modes, so nothing would know to remove it later
                return None
        except FileExistsError:
            pass
        except OSError:
            return None
        try:
            lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except FileNotFoundError:
            continue
        except OSError:
            return None
        if not _is_placeholder(os.fstat(lock)):
            os.close(lock)
            return None
        fcntl.flock(lock, fcntl.LOCK_SH)
        if os.path.exists(path) and os.fstat(lock).st_nlink:
            return lock
        os.close(lock)


def release(path: str, lock: int) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_UN)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.listdir(lock):
            # The user has put something in it, so it is theirs now, as if they had made it.
            os.umask(umask := os.umask(0))
            os.fchmod(lock, 0o777 & ~umask | os.fstat(lock).st_mode & 0o2000)
        elif os.fstat(lock).st_nlink:
            os.rmdir(path)
    except OSError:
        pass  # another run still holds it
    finally:
        os.close(lock)

"""Output captured inside a host's sandbox, which cannot write the data folder.

The digest is made in the sandbox, and the log waits in the temporary folder under its ref. The hook
that follows the command runs outside, and moves it into the store.
"""

import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from memex import config, files, paths
from memex.caller import Caller
from memex.digest import Digest, digest
from memex.digest_settings import DigestSettings
from memex.errors import NotFound
from memex.store import refs, runs
from memex.text.budget import size


def digest_log(caller: Caller, log: Path, command: str, exit_code: int | None) -> str:
    """If this raises, `log` is still in place, to be shown whole."""
    budget = config.load(DigestSettings, caller.project.root).budget
    has_server = any((paths.data_dir() / "run").glob("[0-9]*.json"))
    log.chmod(0o600)
    ref = refs.allocate(refs.RUN, lambda ref: os.link(log, _waiting(ref)))
    text = digest([log], budget=budget, command=command, exit_code=exit_code, ref=ref, shell=not has_server).text
    log.unlink()
    with suppress(OSError):
        _move_in(caller, ref, command, exit_code)
    return text


def collect(caller: Caller, shown: str, command: str, exit_code: int | None) -> Digest | None:
    """Keep the log that the digest `shown` names. None if it is not a digest."""
    for ref in re.findall(rf"\bmemex[ _]read (?:ref=)?([a-z0-9]{{{refs.LENGTH}}})\b", shown)[-1:]:
        with suppress(OSError):
            _move_in(caller, ref, command, exit_code)
        with suppress(OSError, NotFound):
            return Digest(shown, ref, runs.load(ref).stdout.stat().st_size, size(shown))
    return None


def _waiting(ref: str) -> Path:
    # Not TMPDIR, which a command's shell and a hook need not agree on.
    return Path("/tmp", f"memex-{ref}.log")


def _move_in(caller: Caller, ref: str, command: str, exit_code: int | None) -> None:
    with open(os.open(_waiting(ref), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as log:
        found = os.fstat(log.fileno())
        # Confined code put it there, and must not have a link stand for a file that it cannot read.
        if not stat.S_ISREG(found.st_mode) or found.st_nlink != 1 or found.st_uid != os.getuid():
            return
        run = runs.start(caller.project.id, command, ref=ref)
        with files.create_private(run.stdout) as kept:
            shutil.copyfileobj(log, kept)
    runs.finish(run, exit_code)
    _waiting(ref).unlink()

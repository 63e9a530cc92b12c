"""Run logs: `exec/<ref>/` holds a run's script, its exact stdout and stderr, and `run.json`."""

import dataclasses
import json
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from memex import files, paths
from memex.errors import NotFound
from memex.store import refs

VERSION = 1


@dataclass(frozen=True)
class Run:
    ref: str
    project: str
    command: str
    started: float
    source: str = ""
    """The label that search shows for this output."""
    exit_code: int | None = None
    finished: bool = False

    @property
    def folder(self) -> Path:
        return paths.data_dir() / "exec" / self.ref

    @property
    def stdout(self) -> Path:
        return self.folder / "stdout"

    @property
    def stderr(self) -> Path:
        return self.folder / "stderr"

    @property
    def digest(self) -> Path:
        """What the agent was shown in the output's place, if it was not shown all."""
        return self.folder / "digest"

    @property
    def streams(self) -> list[Path]:
        """The files whose contents, one after the other, are this run's output."""
        return [path for path in (self.stdout, self.stderr) if path.exists()]


def start(project: str, command: str, *, source: str = "", ref: str = "") -> Run:
    """Make the folder for a new run, whose `ref` may have been drawn already. Raises OSError where it cannot."""
    parent = paths.private_dir("exec")
    if ref:
        (parent / ref).mkdir(mode=0o700)
    else:
        ref = refs.allocate(refs.RUN, lambda ref: (parent / ref).mkdir(mode=0o700))
    run = Run(ref, project, command[:2000], time.time(), source)
    try:
        _describe(run)
    except OSError:
        shutil.rmtree(run.folder, ignore_errors=True)
        raise
    return run


def finish(run: Run, exit_code: int | None) -> Run:
    run = dataclasses.replace(run, exit_code=exit_code, finished=True)
    _describe(run)
    return run


def store(project: str, command: str, output: BinaryIO, exit_code: int | None, ref: str, source: str = "") -> None:
    """Keep the output of a run that has ended: all of it, or nothing."""
    run = start(project, command, source=source, ref=ref)
    try:
        with files.create_private(run.stdout) as log:
            shutil.copyfileobj(output, log)
        finish(run, exit_code)
    except OSError:
        shutil.rmtree(run.folder, ignore_errors=True)
        raise


def load(ref: str) -> Run:
    """The run of a ref that `refs.parse` gave."""
    try:
        stored = json.loads((paths.data_dir() / "exec" / ref / "run.json").read_bytes())
        names = {field.name for field in dataclasses.fields(Run)} - {"ref"}
        return Run(ref, **{name: value for name, value in stored.items() if name in names})
    except (OSError, ValueError, TypeError, AttributeError):
        if refs.is_retired(ref):
            raise NotFound(f"The log {ref} has expired or was purged. Run the command again.") from None
        raise NotFound(f"Nothing is stored under the ref {ref}. Check it against the reply that gave it.") from None


def every_ref() -> list[str]:
    with suppress(OSError):
        return [entry.name for entry in (paths.data_dir() / "exec").iterdir() if len(entry.name) == refs.LENGTH]
    return []


def every_run() -> Iterator[Run]:
    for ref in every_ref():
        with suppress(NotFound):
            yield load(ref)


def latest_digested(count: int) -> list[Run]:
    """Newest first."""
    found = []
    for ref in every_ref():
        with suppress(OSError):
            found.append(((paths.data_dir() / "exec" / ref / "digest").stat().st_mtime_ns, ref))
    latest = []
    for _, ref in sorted(found, reverse=True)[:count]:
        with suppress(NotFound):
            latest.append(load(ref))
    return latest


def _describe(run: Run) -> None:
    files.write_atomic(run.folder / "run.json", json.dumps({"version": VERSION, **dataclasses.asdict(run)}).encode())

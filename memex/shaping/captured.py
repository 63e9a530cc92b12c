"""Output that memex gets before the host does: from Claude Code's shell prefix, or from a rewrite.

Both may run inside the host's sandbox, which can read the data folder but not write it. So the reply is made
there, and the original waits in the temporary folder under its ref. The hook that follows the command runs
outside. It moves the original into the store, and remembers what the agent was shown.
"""

import errno
import os
import re
import shutil
import stat
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memex import hosts, paths, routing
from memex.abilities import without_prelude
from memex.caller import Caller
from memex.errors import NotFound
from memex.hosts.events import Call, Result
from memex.shaping import decision, markers, results, seen_file
from memex.shaping.decision import Settings, Shaped
from memex.shaping.output import Output
from memex.shaping.seen import Seen
from memex.shaping.settings import SMALLEST
from memex.store import refs, runs

_REF = re.compile(rf"\b(?:ref=|memex read )({refs.RUN}[a-z0-9]{{{refs.LENGTH - 1}}})\b")


def rewrite(call: Call, cwd: Path, settings: Settings, seen: Seen | None, program: str, reader: str) -> str | None:
    """The command behind the capture script, unless nothing could come of capturing it."""
    output = Output(call, Result(), cwd, 0)
    if decision.is_left_alone(output, settings) or output.purpose.own or not (seen or settings.shaping.tidy):
        return None
    # Source is shortened only by referring back, and starting memex for each file would slow every read.
    is_new = not (seen and settings.shaping.repeats and seen.of_the_same_files(output))
    if output.purpose.exact and is_new:
        return None
    return routing.capture_of(call.command, program, min(SMALLEST, settings.digest.threshold), reader)


def shape_log(caller: Caller, log: Path, script: str, reader: str, exit_code: int | None) -> str | None:
    """The reply for the output of a rewritten command, whose whole text is `script`."""
    host, command = hosts.get("codex"), without_prelude(script)
    shown = host.would_show(log.stat().st_size, bool(exit_code))
    result = Result(file=log, shown=shown, failed=bool(exit_code), exit_code=exit_code, means="replace", captured=True)
    return shape(caller, Output(Call("shell", command=command), result, caller.cwd, host.output_cap), reader)


def shape(caller: Caller, output: Output, reader: str) -> str | None:
    """None leaves the output as it is."""
    settings = Settings.of(caller.project.root)
    seen = seen_file.load(reader) if settings.shaping.remembers else None
    asker = markers.Asker(lambda: any((paths.data_dir() / "run").glob("[0-9]*.json")))
    shaped = decision.decide(output, settings, seen, asker)
    if shaped and results.keep(caller, output, asker.ref):
        results.count(caller, output, shaped, asker.ref)
    elif not (shaped and (output.result.captured or _is_sandboxed()) and _leave_waiting(output, asker.ref)):
        return None
    return shaped.text


def collect(caller: Caller, shown: Output) -> tuple[Output, str] | None:
    """If `shown` is the reply that `shape` made for this very command, its original and its ref."""
    call, text = shown.call, shown.result.text
    for ref in _REF.findall(text)[-1:]:
        with suppress(OSError):
            _move_in(caller, ref, call.command, shown.result.exit_code)
        with suppress(OSError, NotFound):
            run = runs.load(ref)
            original = replace(shown, result=replace(shown.result, file=run.stdout))
            if not run.digest.exists() and run.command == call.command[:2000]:
                would_show = hosts.get(caller.platform or hosts.DEFAULT).would_show(original.size, shown.result.failed)
                counted = replace(original, result=replace(original.result, shown=would_show))
                results.count(caller, counted, Shaped(text, "tidy" if markers.refs_in(text) else "digest"), ref)
            # Other output may only mention a ref.
            if not shown.purpose.own and run.digest.read_text("utf-8").strip()[-200:] in text:
                return original, ref
    return None


def _waiting(ref: str) -> list[Path]:
    """Where the original may be. Claude Code gives its sandbox a folder of its own below the temporary one."""
    given = [os.environ.get(name) for name in ("CLAUDE_CODE_TMPDIR", "TMPDIR")]
    tops = [Path(top) for top in ("/tmp", *given) if top]
    return [top / below / f"memex-{ref}.log" for top in tops for below in ("", f"claude-{os.getuid()}", "claude")]


def _is_sandboxed() -> bool:
    """Whether only a sandbox keeps this process from the store. If it is full or broken, no hook can use it either."""
    try:
        store = paths.private_dir("exec")
        return not os.access(store, os.W_OK) and bool(store.stat().st_mode & stat.S_IWUSR)
    except OSError as error:
        return error.errno in (errno.EROFS, errno.EPERM)


def _leave_waiting(output: Output, ref: str) -> bool:
    for file in _waiting(ref):
        try:
            descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with open(descriptor, "wb") as waiting, output.open() as log:
                shutil.copyfileobj(log, waiting)
            return True
        except OSError:
            with suppress(OSError):
                file.unlink()
    return False


def _move_in(caller: Caller, ref: str, command: str, exit_code: int | None) -> None:
    for file in filter(Path.exists, _waiting(ref)):
        with open(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as log:
            found = os.fstat(log.fileno())
            # Confined code put it there, and must not have a link stand for a file that it cannot read.
            if not stat.S_ISREG(found.st_mode) or found.st_nlink != 1 or found.st_uid != os.getuid():
                return
            runs.store(caller.project.id, command, log, exit_code, ref)
        file.unlink()

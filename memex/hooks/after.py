"""After a tool call: put a digest in a flood's place. If the flood cannot be kept, it stays as it is."""

import io
import os
import stat
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memex import routing
from memex.digest import Digest
from memex.digest_settings import SMALLEST_BUDGET, DigestSettings
from memex.hooks import lifecycle, quick
from memex.hooks.context import Hook
from memex.hosts.events import Call, Reply, Result
from memex.memory.storage.usage import note_reads
from memex.recap import recording
from memex.session import marks
from memex.shaping.floods import is_flood
from memex.stats import usage
from memex.text.budget import size, utf8

_SENT_TO_BACKGROUND_SECONDS = 30


def posttooluse(hook: Hook) -> Reply:
    call, result = hook.event.call, hook.event.result
    if result.goes_on_in:
        marks.take("", "background", call.command)
        marks.first_time("", "background", os.path.realpath(result.goes_on_in))
    if result.captured:
        _record(hook, _collected(hook, result))
        return Reply()
    digest = None if result.means == "none" else _digest(hook, result)
    _record(hook, digest)
    text, recap = digest.text if digest else "", "" if hook.event.agent else lifecycle.recap_if_due(hook)
    if result.means == "replace":
        return Reply(output=text, context=recap)
    return Reply(context="\n\n".join(filter(None, (text, recap))))


def failed(hook: Hook) -> Reply:
    """Called by a shell prefix, with the file that holds the failed command's output as stdout."""
    file, before = _stdout_path(), os.fstat(1)
    started = marks.take("", "background", hook.event.call.command)
    in_background = started is not None and started < _SENT_TO_BACKGROUND_SECONDS
    # A background task's file is the agent's to read, and is digested then.
    if marks.take("", "background", str(file)) is not None or in_background or not stat.S_ISREG(before.st_mode):
        return Reply()
    status = int(quick.option(hook.arguments, "--status") or 1)
    result = Result(file=file, shown=hook.host.would_show(before.st_size, True), failed=True, exit_code=status)
    # If it has grown, something that the command left running still writes to it.
    if (digest := _digest(hook, result)) and os.fstat(1).st_size == before.st_size:
        os.ftruncate(1, 0)
        os.lseek(1, 0, os.SEEK_SET)
        os.write(1, utf8(digest.text))
    return Reply()


def _record(hook: Hook, digest: Digest | None) -> None:
    caller, call, result = hook.caller, hook.event.call, hook.event.result
    if call.kind in ("read", "shell") and not result.failed:
        note_reads([*call.paths, call.command])
    if call.kind == "shell" and call.command and not (call.background or result.goes_on_in):
        output, ref = (digest.text, digest.ref) if digest else (result.text, None)
        recording.outcome(caller, call.command, failed=result.failed, output=output, ref=ref)
    elif call.kind == "edit" and not result.failed:
        usage.note_edit(caller)
        recording.edits(caller, call.paths)
    elif call.kind == "todo" and not result.failed:
        recording.todos(caller, call.todos)


def _digest(hook: Hook, result: Result) -> Digest | None:
    call, settings = hook.event.call, hook.settings(DigestSettings)
    if result.file and not result.file.is_file():
        return None
    length = result.file.stat().st_size if result.file else size(result.text)
    if length <= settings.threshold or not _is_due(hook, call, length):
        return None
    from memex.digest.keeping import keep_and_digest

    name = call.paths[0] if call.kind == "read" else ""
    caller = replace(hook.caller, shell=not hook.has_server())
    budget = max(settings.budget - _framing(hook, result), SMALLEST_BUDGET)
    command = call.command or f"{call.name} {name}".strip()
    with result.file.open("rb") if result.file else io.BytesIO(utf8(result.text)) as output:
        digest = keep_and_digest(caller, output, budget=budget, command=command, name=name, exit_code=result.exit_code)
    if not digest.ref:
        return None
    return _noted(hook, digest, command, result.shown)


def _collected(hook: Hook, result: Result) -> Digest | None:
    from memex.shaping.captured import collect

    digest = collect(hook.caller, result.text, hook.event.call.command, result.exit_code)
    return digest and _noted(hook, digest, hook.event.call.command, None)


def _noted(hook: Hook, digest: Digest, command: str, would_show: int | None) -> Digest:
    from memex import retention

    # A command that no rule names was dismissed before it ran, so a re-run of it shows only now.
    usage.note_command(hook.caller, hook.event.call.command)
    usage.note_digest(hook.caller, digest, command=command, would_show=would_show)
    recording.stored(hook.caller, digest.ref, command)
    with usage.bookkeeping():
        retention.expire_logs_if_due()
    return digest


def _is_due(hook: Hook, call: Call, length: int) -> bool:
    if hook.settings(routing.RoutingSettings).mode == "hint":
        return False
    # Another server's result is often a document that the agent asked for, so only a huge one counts.
    cap = hook.host.output_cap
    return (call.kind != "mcp" or length > cap // 2) and is_flood(hook.caller, call, length, cap)


def _framing(hook: Hook, result: Result) -> int:
    """Bytes that the host adds around a digest: an exit status, or a number before each line of a file."""
    share = hook.settings(DigestSettings).budget // 8
    if result.framing:
        return result.framing
    return share if hook.event.call.paths else min(32, share) if result.failed else 0


def _stdout_path() -> Path:
    if sys.platform == "darwin":
        import fcntl

        return Path(os.fsdecode(fcntl.fcntl(1, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")))
    with suppress(OSError):
        return Path(os.readlink("/proc/self/fd/1"))
    return Path("/dev/fd/1")

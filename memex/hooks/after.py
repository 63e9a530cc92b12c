"""After a tool call: put a shorter reply in the output's place. If the original cannot be kept, it stays as it is."""

import fcntl
import os
import stat
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from memex.hooks import lifecycle, quick
from memex.hooks.hook import Hook, command_words
from memex.hosts.events import Reply, Result
from memex.memory.storage.usage import note_reads
from memex.recap import recording
from memex.session import marks
from memex.shaping import captured, decision, results, seen_file
from memex.shaping.decision import Settings, Shaped
from memex.shaping.markers import Asker
from memex.shaping.output import Output
from memex.shaping.seen import Seen
from memex.stats import counting
from memex.text.budget import size, utf8

_SENT_TO_BACKGROUND_SECONDS = 30
_LONGEST_COMMAND_SECONDS = 30 * 60


def posttooluse(hook: Hook) -> Reply:
    event, settings = hook.event, Settings.of(hook.caller.project.root)
    call, result = event.call, event.result
    if result.goes_on_in:
        marks.take("", "background", command_words(call.command))
        marks.first_time("", "background", os.path.realpath(result.goes_on_in))
    output = Output(call, result, event.cwd / call.folder, hook.host.output_cap)
    reader = hook.reader if settings.shaping.remembers else ""
    with seen_file.opened(reader, event.agent_transcript or event.transcript) as seen:
        if seen:
            seen.forget_call(call.id)
        if call.kind == "edit" and seen and not result.failed:
            seen.add_edit(call.paths, call.written, time.time())
        shaped = _shaped(hook, output, settings, seen) if not output.file or output.file.is_file() else None
    text, recap = shaped.text if shaped else "", "" if event.agent else lifecycle.recap_if_due(hook)
    if shaped and result.means == "replace":
        return Reply(output=text, context=recap, first_line=shaped.first_line)
    return Reply(context="\n\n".join(filter(None, (text, recap))))


def failed(hook: Hook) -> Reply:
    """Called by a shell prefix, with the file that holds the failed command's output as stdout."""
    call, file, before = hook.event.call, _stdout_path(), os.fstat(1)
    words = command_words(call.command)
    in_background = marks.age("", "background", words) < _SENT_TO_BACKGROUND_SECONDS
    marks.take("", "background", words)
    # A background task's file is the agent's to read, and is digested then.
    if in_background or marks.left_at("", "background", str(file)) or not stat.S_ISREG(before.st_mode):
        return Reply()
    status = int(quick.option(hook.arguments, "--status") or 1)
    shown, cap = hook.host.would_show(before.st_size, True), hook.host.would_show(hook.host.output_cap, True)
    result = Result(file=file, shown=shown, failed=True, exit_code=status, means="replace")
    # The prefix is not told which agent it runs for, so it refers back only if no subagent ran this command.
    is_main = words and marks.age(hook.event.session, "delegated", words) > _LONGEST_COMMAND_SECONDS
    text = captured.shape(hook.caller, Output(call, result, hook.event.cwd, cap), hook.reader if is_main else "")
    # If it has grown, something that the command left running still writes to it.
    if text and os.fstat(1).st_size == before.st_size:
        os.ftruncate(1, 0)
        os.lseek(1, 0, os.SEEK_SET)
        os.write(1, utf8(text))
    return Reply()


def _shaped(hook: Hook, output: Output, settings: Settings, seen: Seen | None) -> Shaped | None:
    """Shape the output unless the prefix or a rewrite has, and note what the agent gets either way."""
    caller, result, shaped = hook.caller, output.result, None
    shown, ref = result.text, ""
    if result.captured and (collected := captured.collect(caller, output)):
        output, ref = collected
    elif result.means != "none":
        asker = Asker(lambda: hook.has_server, locate=results.locator(caller, output.cwd))
        if shaped := results.shape(caller, output, settings, seen, asker):
            shown, ref = shaped.text, asker.ref
            hook.chores.append(partial(results.count, caller, output, shaped, ref))
    if ref:
        hook.chores.append(hook.count_whole_output)
    else:
        quick.tally(hook.event.session, result.shown or size(shown))
    # Past its cap, the host shows only a part of the text.
    is_all_shown = ref or not result.shown or result.shown >= size(shown)
    if seen and is_all_shown and result.means != "add" and not decision.is_left_alone(output, settings):
        if not ref and (missed := decision.asks_again(output, seen)):
            counting.note_rerun(missed.referred)
        decision.remember(output, shown, ref, seen, time.time())
    if ref and output.size > settings.digest.threshold and not output.purpose.exact:
        hook.chores.append(lambda: recording.stored(caller, ref, output.command))
    hook.chores.append(lambda: _record(hook, output, shown, ref))
    return shaped


def _record(hook: Hook, output: Output, shown: str, ref: str) -> None:
    caller, call, result = hook.caller, output.call, output.result
    if call.kind in ("read", "shell") and not result.failed:
        note_reads([*call.paths, call.command])
    if call.kind == "shell" and call.command and not (call.background or result.goes_on_in):
        # With `| tail` the exit status is that of `tail`, so the output has to say whether the check failed.
        has_failed = result.failed or bool(output.purpose.check and output.purpose.filtered and output.problems)
        recording.outcome(caller, call.command, failed=has_failed, output=shown, ref=ref or None)
    elif call.kind == "edit" and not result.failed:
        counting.note_edit(caller)
        recording.edits(caller, call.paths)
    elif call.kind == "todo" and not result.failed:
        recording.todos(caller, call.todos)


def _stdout_path() -> Path:
    if sys.platform == "darwin":
        return Path(os.fsdecode(fcntl.fcntl(1, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")))
    with suppress(OSError):
        return Path(os.readlink("/proc/self/fd/1"))
    return Path("/dev/fd/1")

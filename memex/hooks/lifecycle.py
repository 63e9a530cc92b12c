"""The handlers of the events that are no tool calls: a start, a prompt, a compaction, a stop and an end."""

import shutil
from contextlib import suppress

from memex import gates, paths
from memex.conversation import journal
from memex.hooks import quick
from memex.hooks.hook import Hook
from memex.hosts.events import Reply
from memex.memory import session_hooks
from memex.session import faults, marks, seen_records
from memex.text.budget import estimate_tokens, size

ADVICE = (
    "memex is active: run commands as usual. Output is shortened where it says so, and memex_read gives the original. "
    "MEMEX_RAW=1 before a command turns that off."
)
ADVICE_TO_ROUTE = (
    "memex is active. Run builds, tests and broad searches with memex_execute, and read web pages with "
    "memex_fetch_and_index: both return what matters and a ref, and memex_read gives any part exactly."
)


def sessionstart(hook: Hook) -> Reply:
    _note_boundary(hook, "session_start")
    recap = memory = ""
    if hook.event.reason == "compact":
        with faults.contained("recap"):
            recap = _recap(hook)
    with faults.contained("memory at start"):
        gates.begin(hook.caller, hook.event.reason)
        memory = session_hooks.start(hook.caller, hook.event.reason, spent=estimate_tokens(recap))
    return Reply(context="\n\n".join(filter(None, (_advice(hook), recap, memory))))


def subagentstart(hook: Hook) -> Reply:
    return Reply(context=_advice(hook))


def userpromptsubmit(hook: Hook) -> Reply:
    from memex.recap import recording
    from memex.stats import counting

    context = [recap_if_due(hook)]
    recording.prompt(hook.caller, hook.event.prompt)
    hook.count_whole_output()
    if "--recall" in hook.arguments and hook.event.prompt:
        context.append(session_hooks.recall(hook.caller, hook.event.prompt))
    if text := "\n\n".join(filter(None, context)):
        counting.note_own_text(hook.caller, size(text))
    return Reply(context=text)


def precompact(hook: Hook) -> Reply:
    from memex.recap import compaction

    _note_boundary(hook, "compaction")
    marks.first_time(hook.event.session, "compacted")
    with suppress(OSError):
        (paths.private_dir("run") / quick.RECAP_DUE).touch(0o600)
    compaction.archive(hook.caller, hook.event.transcript)
    return Reply()


def stop(hook: Hook) -> Reply:
    import shlex

    from memex.gates import stop_gates
    from memex.install import launcher

    def last_message() -> str:
        if hook.event.last_message or not hook.event.transcript:
            return hook.event.last_message
        from memex.hosts import transcripts

        said = [each.text for each in transcripts.read(hook.host.id, hook.event.transcript) if each.role == "assistant"]
        return said[-1] if said else ""

    program = "memex" if shutil.which("memex") else shlex.quote(launcher.program())
    held, has_server = hook.event.was_held, lambda: hook.has_server
    refusal = stop_gates.at_stop(hook.caller, last_message, was_held=held, program=program, has_server=has_server)
    return Reply(deny=refusal)


def sessionend(hook: Hook) -> Reply:
    _note_boundary(hook, "session_end")
    hook.count_whole_output()
    session_hooks.end(hook.caller)
    return Reply()


def recap_if_due(hook: Hook) -> str:
    """For hosts that announce a compaction and send no start event after it: the recap, and memory again."""
    if marks.take(hook.event.session, "compacted") is None:
        return ""
    recap, memory = _recap(hook), ""
    with faults.contained("memory after compaction"):
        memory = session_hooks.briefing(hook.caller, spent=estimate_tokens(recap))
    return "\n\n".join(filter(None, (recap, memory)))


def _recap(hook: Hook) -> str:
    from memex.recap import compaction

    # The hints that the agent was given are gone from its context too.
    marks.clear(hook.event.session)
    with suppress(OSError):
        (paths.data_dir() / "run" / quick.RECAP_DUE).unlink()
    return compaction.recap_of(hook.caller)


def _note_boundary(hook: Hook, event: str) -> None:
    """Journal a start, a compaction or an end. After any of them, no reply may refer to what was shown before."""
    seen_records.forget(hook.event.session)
    journal.record(event, hook.host.id, hook.event.session, {"reason": hook.event.reason, "cwd": str(hook.event.cwd)})


def _advice(hook: Hook) -> str:
    abilities = hook.host.abilities
    digests = abilities.replace_output or (abilities.change_input and abilities.rewrite_by_default)
    return ADVICE if digests else ADVICE_TO_ROUTE

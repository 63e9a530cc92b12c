"""The events of a conversation's life."""

from memex.hooks.context import Hook
from memex.hosts.events import Reply
from memex.session import faults, marks
from memex.text.budget import size
from memex.tools import continuity

ADVICE = (
    "memex is active. Run commands as usual: long output arrives as a digest with a ref, and memex_read "
    "(or `memex read REF`) gives any part of it exactly, so there is no need to re-run or pipe through head. "
    "MEMEX_RAW=1 before a command leaves its output alone."
)
ADVICE_TO_ROUTE = (
    "memex is active. Run builds, tests and broad searches with memex_execute, and read web pages with "
    "memex_fetch_and_index: both return what matters and a ref, and memex_read gives any part exactly."
)


def sessionstart(hook: Hook) -> Reply:
    parts = [_advice(hook)]
    if hook.event.reason == "compact":
        marks.clear(hook.event.session)
    with faults.contained("memory at start"):
        parts.append(continuity.start(hook.caller, hook.event.reason))
    return Reply(context="\n\n".join(filter(None, parts)))


def subagentstart(hook: Hook) -> Reply:
    return Reply(context=_advice(hook))


def userpromptsubmit(hook: Hook) -> Reply:
    if "--recall" not in hook.arguments or not hook.event.prompt:
        return Reply()
    from memex.tools import usage

    if recalled := continuity.recall(hook.caller, hook.event.prompt):
        usage.note_own_text(hook.caller, size(recalled))
    return Reply(context=recalled)


def precompact(hook: Hook) -> Reply:
    return Reply()


def stop(hook: Hook) -> Reply:
    return Reply()


def sessionend(hook: Hook) -> Reply:
    continuity.end(hook.caller)
    return Reply()


def _advice(hook: Hook) -> str:
    abilities = hook.host.abilities
    digests = abilities.replace_output or (abilities.change_input and abilities.rewrite_by_default)
    return ADVICE if digests else ADVICE_TO_ROUTE

"""Before a tool call: apply the router's verdict. A call is blocked only once, and only if there is another way."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from memex import routing
from memex.digest_settings import DigestSettings
from memex.errors import NotFound
from memex.hooks.hook import Hook, command_words
from memex.hosts.events import Call, Reply
from memex.install import launcher
from memex.routing import Verdict
from memex.session import marks
from memex.shaping import markers
from memex.stats import counting
from memex.store import runs
from memex.text.budget import human_size, size

_WRITES = re.compile(r"<<|(?<![2&])>|\btee\b|\b(?:sed|perl) .{0,40}-\w*i|write")


def pretooluse(hook: Hook) -> Reply:
    handlers = {"shell": _shell, "fetch": _fetch, "read": _read, "search": _search, "memex": _tell_server}
    reply = _refusal_of_marker(hook.event.call) or handlers.get(hook.event.call.kind, lambda _: Reply())(hook)
    if said := reply.deny + reply.context:
        hook.chores.append(lambda: counting.note_own_text(hook.caller, size(said)))
    return reply


def _refusal_of_marker(call: Call) -> Reply | None:
    """A marker stands for lines that were left out, so a file that got it in their place would lose them."""
    writes = call.kind == "edit" or (call.kind == "shell" and _WRITES.search(call.command))
    # The text that an edit removes may hold a marker, so the arguments named old… are not checked.
    given = [value for key, value in call.arguments.items() if not key.startswith("old")] if writes else []
    text = call.written or json.dumps(given, ensure_ascii=False).replace("\\n", "\n")
    for ref in markers.refs_in(text):
        with suppress(NotFound):
            runs.load(ref)
            return Reply(
                deny=f"Not written: the text holds a `{markers.SIGN} …]` line, which stands for lines that a reply "
                f"left out. Use the real lines: memex_read ref={ref} has them."
            )
    return None


def _shell(hook: Hook) -> Reply:
    call, caller = hook.event.call, hook.caller
    if hook.event.agent:
        marks.renew(hook.event.session, "delegated", command_words(call.command))
    if call.background:
        marks.renew("", "background", command_words(call.command))
        return Reply()

    judge = partial(
        routing.route,
        call.command,
        hook.host.abilities if hook.event.may_rewrite else replace(hook.host.abilities, change_input=False),
        root=caller.project.root,
        cwd=caller.cwd,
        program=launcher.program(),
        threshold=hook.settings(DigestSettings).threshold,
    )
    verdict = judge()
    if verdict.rule or "MEMEX_RAW" in call.command:
        hook.chores.append(lambda: counting.note_command(caller, call.command))
    if hook.host.abilities.plain_lists and hook.event.may_rewrite and hook.reader and verdict.verdict != "block":
        verdict = _with_capture(hook, verdict)
    # What the user's rules deny or ask about is the host's to judge, exactly as it was typed.
    if verdict.verdict == "pass" or caller.permissions.command(call.command):
        return Reply()
    return _acted_on(hook, verdict, judge, call.command)


def _with_capture(hook: Hook, verdict: Verdict) -> Verdict:
    """On a host that cannot replace output, tidying and referring back need a rewrite that captures it."""
    from memex.shaping import captured, seen_file
    from memex.shaping.decision import Settings

    settings = Settings.of(hook.caller.project.root)
    seen = seen_file.load(hook.reader) if settings.shaping.remembers else None
    rewritten = captured.rewrite(hook.event.call, hook.event.cwd, settings, seen, launcher.program(), hook.reader)
    return replace(verdict, verdict="rewrite", command=rewritten) if rewritten else verdict


def _fetch(hook: Hook) -> Reply:
    call = hook.event.call
    judge = partial(routing.route_fetch, call.url, call.question, root=hook.caller.project.root)
    return _acted_on(hook, judge(), judge, call.url)


def _acted_on(hook: Hook, verdict: Verdict, judge: Callable[..., Verdict], subject: str) -> Reply:
    if verdict.verdict == "block":
        if _has_other_way(hook, verdict) and marks.first_time(hook.event.session, "blocked", subject.strip()):
            return Reply(deny=verdict.message)
        verdict = judge(may_block=False)
    if verdict.verdict == "rewrite" and verdict.command:
        # A rule of the user's that happens to match the wrapping must not stop a harmless command.
        return Reply() if hook.caller.permissions.command(verdict.command) else Reply(command=verdict.command)
    return _hint(hook, verdict.rule or "", verdict.message) if verdict.verdict == "hint" else Reply()


def _has_other_way(hook: Hook, verdict: Verdict) -> bool:
    from memex.fetch.failed_urls import recently_failed

    permissions = hook.caller.permissions
    if verdict.url and (permissions.url(verdict.url) or recently_failed(verdict.url)):
        return False
    return _can_follow(hook, verdict.message)


def _can_follow(hook: Hook, advice: str) -> bool:
    """Whether the agent has the tools that `advice` names."""
    return hook.has_server and not any(map(hook.caller.permissions.hides, re.findall(r"memex_\w+", advice)))


def _read(hook: Hook) -> Reply:
    call, root = hook.event.call, hook.caller.project.root
    if _digests_afterwards(hook) or call.ranged or not call.paths:
        return Reply()
    path = hook.event.cwd / call.paths[0]
    with suppress(OSError, ValueError):
        length = path.stat().st_size
        excluded = hook.settings(routing.ExcludeSettings).excludes_path(path, root)
        if length > hook.settings(DigestSettings).threshold and not excluded and routing.is_bulk_file(path):
            advice = f"memex_index with {json.dumps({'path': str(path)})}, then memex_search, returns what matters."
            return _hint(hook, "read-tool", f"{path.name} is {human_size(length)}. {advice}")
    return Reply()


def _search(hook: Hook) -> Reply:
    if _digests_afterwards(hook):
        return Reply()
    advice = "A broad search can print a lot. memex_execute runs grep and returns its matches grouped by file."
    return _hint(hook, "search-tool", advice)


def _digests_afterwards(hook: Hook) -> bool:
    return hook.host.abilities.replace_output and hook.settings(routing.RoutingSettings).mode != "hint"


def _hint(hook: Hook, rule: str, message: str) -> Reply:
    is_due = _can_follow(hook, message) and marks.first_time(hook.event.session, "hinted", hook.event.agent, rule)
    return Reply(context=message) if is_due else Reply()


def _tell_server(hook: Hook) -> Reply:
    from memex.session import servers

    event = hook.event
    circumstances = servers.Circumstances(event.session, event.mode, str(event.cwd))
    for server in servers.serving(hook.pid, hook.host.id, hook.caller.project.root, shared=event.shares_server):
        servers.tell(server, event.call.name, event.call.arguments, circumstances)
    return Reply()

"""From a call to its verdict, by the gentlest means that the host offers."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from memex import config
from memex.abilities import Abilities
from memex.routing.call import Call
from memex.routing.output_flow import Flow
from memex.routing.purpose import is_raw
from memex.routing.rewrite import rewrite, with_prelude
from memex.routing.rule import Kind, Rule
from memex.routing.rulebook import load_rulebook
from memex.routing.settings import ExcludeSettings, RoutingSettings
from memex.routing.triggers import WORD
from memex.routing.web_requests import is_public_page, plain_get
from memex.shell import MAX_LENGTH, segments

_PAGERS = (("cat",), ("cat", "-"), ("less",), ("more",))
_WAY_THROUGH = "Repeating this {} lets it through."
_ADVICE = "memex_execute runs it and returns the lines that matter."


@dataclass(frozen=True)
class Verdict:
    verdict: Kind
    rule: str | None = None
    message: str = ""
    """For the model, with a hint or a block."""
    command: str | None = None
    """What to run instead, with a rewrite."""
    url: str | None = None
    """The page to fetch instead, with a block."""
    reason: str = ""
    """For a person who asks why."""


def route(
    command: str,
    abilities: Abilities,
    *,
    root: Path | None = None,
    cwd: Path | None = None,
    program: str = "memex",
    threshold: int = 0,
    may_block: bool = True,
) -> Verdict:
    """Judge `command` by its text, the rule files and the settings of the project at `root`.

    `program` is how a rewrite calls memex. One that sources the capture script leaves output of up to `threshold`
    bytes as it is. Without `may_block`, what would be blocked is a likely flood.
    """
    book = load_rulebook()
    mode = config.load(RoutingSettings, root).mode
    if len(command) > MAX_LENGTH:
        return _passes("It is too long to parse.")
    if book.triggers.keys().isdisjoint(WORD.findall(command)):
        return _passes("No rule names any of its words.")
    if is_raw(command):
        return _passes("MEMEX_RAW=1 leaves it alone.")
    if (parts := segments(command)) is None:
        return _passes("It cannot be parsed.")
    if config.load(ExcludeSettings, root).excludes_command(command, root, cwd):
        return _passes("It is listed under [exclude].")
    flow = Flow(parts, book)
    if any(part.background for part in parts):
        return _passes("It starts a background job.")
    if flow.never_ends(command):
        return _passes("It watches, follows or serves, so its output must come as it is printed.")
    matches = flow.matches()
    floods = [(call, rule) for call, rule in matches if rule.verdict != "pass"]
    if not floods:
        if matches:
            return Verdict("pass", matches[0][1].name, reason=_fired(*matches[0]))
        return _passes("No rule matches a program whose output reaches the agent unbounded.")
    for call, rule in floods:
        if rule.verdict == "block" and may_block and (blocked := _block(call, rule, flow)):
            return blocked
    call, rule = floods[0]
    passed = Verdict("pass", rule.name, reason=_fired(call, rule))
    if all(each.verdict == "hint" for _, each in floods):
        return _hint(passed, call, rule)
    if _rewrites(mode, abilities):
        sources = [each.segment for each, _ in floods]
        fresh, exact = abilities.fresh_shell, bool(flow.views())
        if abilities.plain_lists:
            rewritten = None if exact else with_prelude(command, parts, program, threshold)
        else:
            rewritten = rewrite(command, parts, sources, program, fresh_shell=fresh, shows_source=exact)
        if rewritten:
            return replace(passed, verdict="rewrite", command=rewritten)
        passed = _also(passed, "A rewrite would change what it does, or digest source that it shows.")
    if abilities.replace_output and mode != "hint":
        return _also(passed, "The output is digested afterwards if it does flood.")
    return _hint(passed, call, rule)


def route_fetch(url: str, question: str = "", *, root: Path | None = None, may_block: bool = True) -> Verdict:
    """Judge a call of the host's own fetch tool."""
    url = url.strip()
    if config.load(ExcludeSettings, root).excludes_domain(url):
        return _passes("Its domain is listed under [exclude].")
    if not may_block or not is_public_page(url):
        return _passes("memex's fetch cannot stand in for it.")
    return Verdict("block", "fetch-tool", _fetch_instead(url, question, "call"), url=url, reason="It is a plain GET.")


def _rewrites(mode: str, abilities: Abilities) -> bool:
    by_default = mode == "auto" and abilities.rewrite_by_default and not abilities.replace_output
    return abilities.change_input and (mode == "rewrite" or by_default)


def _block(call: Call, rule: Rule, flow: Flow) -> Verdict | None:
    """Only a command that does nothing else is blocked, since the other work would be lost with it."""
    others = [other for other in flow.calls if other is not call]
    if not all(other.segment.piped and other.segment.argv in _PAGERS for other in others):
        return None
    url = plain_get(call)
    advice = f"{rule.advice or _ADVICE} {_WAY_THROUGH.format('command')}"
    message = _fetch_instead(url, "", "command") if url else advice
    return Verdict("block", rule.name, message, url=url, reason=_fired(call, rule))


def _fetch_instead(url: str, question: str, what: str) -> str:
    arguments: dict[str, object] = {"url": url}
    if question := " ".join(question.split())[:300]:
        arguments["queries"] = [question]
    ask = "" if question else ', adding your questions as "queries"'
    return (
        f"Not fetched: a whole page crowds the context. Call memex_fetch_and_index with "
        f"{json.dumps(arguments, ensure_ascii=False)}{ask}. It returns the passages that answer and keeps the rest. "
        f"{_WAY_THROUGH.format(what)}"
    )


def _hint(verdict: Verdict, call: Call, rule: Rule) -> Verdict:
    return replace(verdict, verdict="hint", message=f"{call.program[:40]} can print a lot. {rule.advice or _ADVICE}")


def _fired(call: Call, rule: Rule) -> str:
    return f"`{' '.join(' '.join(call.segment.argv).split())[:100]}` matches the rule {rule.name} in {rule.file}."


def _passes(reason: str) -> Verdict:
    return Verdict("pass", reason=reason)


def _also(verdict: Verdict, reason: str) -> Verdict:
    return replace(verdict, reason=f"{verdict.reason} {reason}")

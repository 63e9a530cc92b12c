"""Each request of the plugin as a call to its use case."""

import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from memex import config, hosts, index
from memex.conversation import database, session_owner, turns, user_memory
from memex.conversation.member import Member
from memex.conversation.model import Request
from memex.conversation.settings import EngineSettings
from memex.conversation.sidecar import wire
from memex.errors import BadInput, CorruptDatabase
from memex.hosts.events import Json, list_of, object_of, text_of
from memex.hosts.settings import HookSettings
from memex.shaping import results
from memex.text.budget import utf8
from memex.tool_arguments import Arguments

_NOBODY = "nobody:"
"""The user of a request that names no session. Nothing is theirs, so they see only what is global."""
_SOURCES = {"sessions": (user_memory.MESSAGES,), "memory": (user_memory.NOTES,)}


def call(method: str, params: Json) -> object:
    if method not in _METHODS:
        raise BadInput(f"This memex has no method {method[:40]!r}. Run `memex upgrade`.")
    try:
        return _METHODS[method](_member(object_of(params, "session")), params)
    except CorruptDatabase:
        return _METHODS[method](_member(object_of(params, "session")), params)


def _member(session: Json) -> Member:
    id, key, owner = (utf8(text_of(session, name)).decode() for name in ("id", "key", "owner"))
    name = key or (id and f"session:{id}")
    user = (
        (database.parent_user(name) or session_owner.user_of(name, owner, config.load(EngineSettings)))
        if name
        else _NOBODY
    )
    return Member(Path(text_of(session, "folder") or "/"), "openclaw", session=id, user=user, name=key)


def _bootstrap(member: Member, _: Json) -> Json:
    turns.begin(member)
    return {"user": member.user}


def _keep(member: Member, params: Json) -> Json:
    heartbeat = params.get("heartbeat") is True
    messages = wire.messages(list_of(params, "messages"), heartbeat=heartbeat)
    stored = turns.keep(member, messages, turn=text_of(params, "turn"), heartbeat=heartbeat)
    return {"stored": stored or 0, "duplicate": stored is None}


def _assemble(member: Member, params: Json) -> Json | None:
    given = Arguments("assemble", params)
    request = Request(
        wire.messages(list_of(params, "messages")),
        _budget(given),
        given.text("prompt") or "",
        given.whole("earlier") or 0,
        given.flag("resumed"),
        text_of(params, "recalled"),
    )
    context = turns.assemble(member, request)
    return asdict(context) if context else None


def _compact(member: Member, params: Json) -> Json | None:
    given = Arguments("compact", params)
    budget, target = _budget(given), given.whole("target")
    # The host counts the system prompt and tools as well, so its word that the window is full stands.
    is_full = (given.whole("counted") or 0) > budget * config.load(EngineSettings).threshold
    done = turns.compact(member, budget, target=target, force=given.flag("force") or is_full)
    return asdict(done) if done else None


def _event(member: Member, params: Json) -> None:
    event = text_of(params, "event")
    details = {k: v for k, v in object_of(params, "details").items() if isinstance(v, str | int | float)}
    turns.note(member, event, **{k: v for k, v in details.items() if k != "sessionKey"})
    if event == "before_reset":
        turns.reset(member, wire.messages(list_of(params, "messages")))


def _digest(member: Member, params: Json) -> str | None:
    is_disabled = os.environ.get("MEMEX_DISABLE", "") not in ("", "0", "false")
    if is_disabled or not config.load(HookSettings, member.cwd).enabled:
        return None
    tool_call, result = wire.tool_result(params)
    intent, untrusted, cap = text_of(params, "prompt"), wire.is_untrusted(result.text), wire.output_cap(params)
    return results.digest_if_bulk(member, tool_call, result, intent=intent, untrusted=untrusted, cap=cap)


def _search(member: Member, params: Json) -> list[Json]:
    given = Arguments("search", params)
    kinds = [kind for source in given.texts("sources") or _SOURCES for kind in _SOURCES.get(source, ())]
    found = user_memory.search(
        member,
        given.text("query") or "",
        limit=given.whole("limit"),
        kinds=kinds,
        meaning=not given.flag("lexicalOnly"),
    )
    return [
        {"path": f"memex/{hit.scope}/{hit.ref}", "startLine": 1, "endLine": hit.lines, "score": hit.score}
        | {"snippet": hit.snippet, "source": "sessions" if hit.kind == user_memory.MESSAGES else "memory"}
        for hit in found
    ]


def _status(member: Member, _: Json) -> Json:
    search, counts = config.load(index.SearchSettings), user_memory.status(member)
    size = counts["messages"] + counts["notes"]
    return {
        "backend": "builtin",
        "provider": "memex",
        "files": size,
        "chunks": size,
        "dirty": False,
        "dbPath": str(database.path()),
        "sources": list(_SOURCES),
        "custom": counts,
        "fts": {"enabled": True, "available": True},
        "vector": {"enabled": search.semantic},
    }


def _search_tool(member: Member, params: Json) -> str:
    given = Arguments("memex_search", params)
    return user_memory.answer(member, given.texts("queries"), scope=given.text("scope"), limit=given.whole("limit"))


def _read_tool(member: Member, params: Json) -> str:
    given = Arguments("memex_read", params)
    return user_memory.read(
        member,
        given.text("ref") or "",
        lines=given.text("lines"),
        grep=given.text("grep"),
        offset=given.whole("offset"),
        around=given.whole("around") or 0,
        limit=hosts.get("openclaw").reply_cap,
    )


def _memory_tool(member: Member, params: Json) -> str:
    given = Arguments("memex_memory", params)
    options = {name: given.text(name) for name in ("text", "kind", "id")}
    return user_memory.act(member, given.text("action") or "", **options)


def _budget(given: Arguments) -> int:
    return max(1, given.whole("budget") or config.load(EngineSettings).budget)


_METHODS: dict[str, Callable[[Member, Json], object]] = {
    "ping": lambda _member, _params: None,
    "user": lambda member, _: member.user,
    "adopt": lambda member, params: database.adopt(text_of(params, "child"), member.user),
    "visible": lambda member, params: [r for r in list_of(params, "refs") if user_memory.may_see(member, str(r))],
    "bootstrap": _bootstrap,
    "keep": _keep,
    "assemble": _assemble,
    "compact": _compact,
    "event": _event,
    "digest": _digest,
    "search": _search,
    "status": _status,
    "memex_search": _search_tool,
    "memex_read": _read_tool,
    "memex_memory": _memory_tool,
}

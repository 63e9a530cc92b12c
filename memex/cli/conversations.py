"""The commands of the context engine: the sidecar, the journal, and one user's part of `memex memory`."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memex.cli.common import json_option, say, say_json
from memex.conversation import journal as entries
from memex.text.budget import plural

if TYPE_CHECKING:
    from memex.conversation.member import Member

user_option = click.option(
    "--user", metavar="NAME", help="One OpenClaw user's notes and conversations, not a project's."
)


@click.command(hidden=True)
def sidecar() -> None:
    """Serve OpenClaw's plugin over stdio."""
    from memex.conversation.sidecar.main import serve

    serve()


@click.command()
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="How many of the newest.")
@click.option("--session", default="", help="Only sessions whose id or key holds this.")
@json_option
def journal(limit: int, session: str, as_json: bool) -> None:
    """List lifecycle events, oldest first: starts, turns, compactions, resets and ends."""
    found = [e for e in entries.entries() if session in f"{e['session']} {e['details'].get('sessionId', '')}"][-limit:]
    if as_json:
        return say_json(found)
    for entry in found:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry["at"]))
        details = " ".join(f"{name}={value}" for name, value in entry["details"].items())
        say(" ".join(f"{when} {entry['host']} {entry['event']} {entry['session']} {details}".split()))
    return None if found else say("The journal has no such events yet.")


def search_user(user: str, query: str, limit: int, as_json: bool) -> None:
    from memex.conversation import user_memory
    from memex.conversation.rendering import day

    hits = user_memory.search(member(user), query, limit=limit)
    if as_json:
        return say_json([{**hit._asdict(), "rank": rank} for rank, hit in enumerate(hits, 1)])
    for hit in hits:
        say(f"{hit.ref}  {hit.label}, {day(hit.at)}, {hit.scope}")
        say("".join(f"  {line}\n" for line in hit.snippet.splitlines()))
    return None if hits else say(f"Nothing of {user}'s matches. `memex memory status` lists the users.")


def status_of_user(user: str, as_json: bool) -> None:
    from memex.conversation import user_memory

    found = user_memory.status(member(user))
    banks = f" in {', '.join(found['banks'])}" if found["banks"] else ""
    text = f"{user}: {plural(found['messages'], 'message')}, {plural(found['notes'], 'note')}{banks}"
    say_json(found) if as_json else say(text)


def export_user(user: str, withheld: Callable[[str], object]) -> Iterator[dict[str, object]]:
    from memex.conversation import user_memory
    from memex.memory import finding

    who = member(user)
    yield from finding.export([bank for bank in who.banks if bank == who.bank], withheld)
    yield from user_memory.export(who, withheld)


def rebuild() -> int:
    from memex.conversation import turns

    return turns.rebuild()


def users() -> dict[str, int]:
    """How many messages each user has. It opens no index where the engine has never run."""
    from memex.conversation import database, timeline

    return timeline.users() if database.path().exists() else {}


def member(user: str) -> "Member":
    from memex.conversation.member import Member

    return Member(Path.cwd(), shell=True, user=user)

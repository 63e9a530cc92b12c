"""`memex memory`."""

import sys
import time
from typing import Any

import click

from memex import gates
from memex.cli import conversations
from memex.cli.common import QueryCommand, TextCommand, caller, json_option, say, say_json
from memex.dream import promotion
from memex.errors import Refused
from memex.memory import briefing, finding, indexing, managing
from memex.memory import remembering as tool
from memex.memory.storage.notes import LESSON, doubt, timestamp
from memex.search import dates
from memex.text.budget import plural
from memex.text.encoding import decode

scope_option = click.option(
    "--scope",
    type=click.Choice(["project", "general", "all"]),
    default="project",
    help="project (the default) takes in the general bank too.",
)


@click.group()
def memory() -> None:
    """Keep facts, decisions, rules and handoffs between sessions."""


@memory.command(cls=TextCommand)
@click.argument("text", nargs=-1, required=True)
@click.option("--kind", type=click.Choice([*tool.KINDS, LESSON], case_sensitive=False), help="By default, fact.")
@click.option("--scope", type=click.Choice(tool.SCOPES, case_sensitive=False), help="By default, project.")
@click.option("--replaces", metavar="ID", multiple=True, help="Take this note's place, and archive it.")
@json_option
def remember(
    text: tuple[str, ...], kind: str | None, scope: str | None, replaces: tuple[str, ...], as_json: bool
) -> None:
    """Keep TEXT as a note. With -, read it from standard input."""
    words = decode(sys.stdin.buffer.read(2**24)) if text == ("-",) else " ".join(text)
    kept = tool.remember(caller(), words, kind=kind, scope=scope, replaces=",".join(replaces))
    if as_json:
        place = {"bank": kept.bank.name, "path": str(kept.bank.path / kept.note.path)}
        others = {"replaced": kept.replaced, "similar": [{"id": note.id, "text": note.text} for note in kept.similar]}
        say_json({"id": kept.note.id, "kind": kept.note.kind, "new": kept.is_new, **place, **others, "text": kept.text})
    else:
        say(kept.text)


@memory.command()
@click.argument("note_id", metavar="ID")
@click.option("--erase", is_flag=True, help="Also rewrite the bank's history without it. This cannot be undone.")
@conversations.user_option
@json_option
def forget(note_id: str, erase: bool, user: str | None, as_json: bool) -> None:
    """Take a note out of search and of what sessions start with, for good."""
    _reply(tool.forget(caller(), note_id, erase=erase, user=user), as_json)


@memory.command(cls=QueryCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=5, show_default=True)
@scope_option
@conversations.user_option
@json_option
def search(query: tuple[str, ...], limit: int, scope: str, user: str | None, as_json: bool) -> None:
    """Find notes, best first. Of notes on one subject, the newest comes first."""
    if user:
        conversations.search_user(user, " ".join(query), limit, as_json)
        return
    hits = finding.search(caller(), " ".join(query), limit=limit, scope=scope)
    if as_json:
        say_json(
            [
                {name: hit.document.meta[name] for name in ("id", "kind", "bank")}
                | {name: getattr(hit, name) for name in ("ref", "source", "origin", "heading", "snippet")}
                | {"rank": rank, "said": timestamp(indexing.note_of(hit).said)}
                for rank, hit in enumerate(hits, 1)
            ]
        )
        return
    for hit in hits:
        note = indexing.note_of(hit)
        age = dates.age(time.time() - note.said)
        about = ", ".join(filter(None, (note.kind, age, doubt(note))))
        say(f"{note.id}  {about}, {hit.document.meta['bank']}/{note.path}, ref {hit.ref}")
        say("".join(f"  {line}\n" for line in hit.snippet.splitlines()))
    if not hits:
        say("No note matches. Try other words, or --scope all.")


@memory.command()
@json_option
def boot(as_json: bool) -> None:
    """Print what a session starts with, for an agent that has no start hook."""
    _reply(tool.act(caller(), "boot", on_start=gates.begin), as_json)


@memory.command()
@conversations.user_option
@json_option
def status(user: str | None, as_json: bool) -> None:
    """Show the banks that this project sees, and what is in them."""
    if user:
        conversations.status_of_user(user, as_json)
        return
    found = managing.status(caller())
    found["users"] = conversations.users()
    if as_json:
        say_json(found)
        return
    say(f"Project {found['project']['name']} ({found['project']['root']})")
    for bank in found["banks"]:
        say(f"{bank['name']} ({bank['kind']} bank) at {bank['path']}\n  {bank.get('problem') or _contents(bank)}")
    if found["banks"]:
        say(f"A session starts with {found['start_tokens']:,} of at most {found['budget']:,} tokens.")
    else:
        say("Nothing is remembered yet. `memex memory remember TEXT` keeps a first note.")
    for name, count in found["users"].items():
        say(f"OpenClaw user {name}: {plural(count, 'message')}")


@memory.command("index")
@json_option
def rebuild(as_json: bool) -> None:
    """Rebuild the index of notes from the banks, and that of conversations from their originals."""
    known, count = managing.reindex()
    messages = conversations.rebuild()
    more = f", and {plural(messages, 'message')}" if messages else ""
    text = f"Indexed {plural(count, 'note')} from {plural(len(known), 'bank')}{more}."
    _reply(text, as_json, notes=count, banks=len(known), messages=messages)


@memory.command()
@json_option
def flush(as_json: bool) -> None:
    """Write out and commit what is pending. Deletes nothing."""
    changed = managing.flush(caller())
    _reply(f"Committed what was pending in {', '.join(changed)}." if changed else "Nothing was pending.", as_json)


@memory.command()
@scope_option
@conversations.user_option
@json_option
def export(scope: str, user: str | None, as_json: bool) -> None:
    """Print notes as JSON Lines, or with --json as one array."""
    withheld: list[str] = []
    if user:
        exported = conversations.export_user(user, withheld.append)
    else:
        exported = finding.export(finding.banks_in(caller(), scope), withheld.append)
    for value in [list(exported)] if as_json else exported:
        say_json(value)
    if withheld:
        ids = ", ".join(withheld[:10]) + (", …" if withheld[10:] else "")
        click.echo(f"memex: withheld {plural(len(withheld), 'note')} with a deny-listed word: {ids}", err=True)


@memory.command("dream-promote")
@click.argument("ids", nargs=-1)
@click.option("--text", help="The general wording, for one note whose own names its project.")
@click.option("--dry-run", is_flag=True, help="Say what would be lifted.")
@json_option
def dream_promote(ids: tuple[str, ...], text: str | None, dry_run: bool, as_json: bool) -> None:
    """Lift the notes IDS, or else this project's lessons, to the general bank. The evidence stays."""
    results = promotion.promote(caller(), ids, text=text, dry_run=dry_run)
    if as_json:
        say_json(
            [
                {"id": each.note.id, "general_id": each.general_id or None, "refusal": each.refusal or None}
                for each in results
            ]
        )
    else:
        for each in (each for each in results if not each.refusal):
            say(f"{'Would lift' if dry_run else 'Lifted'} {each.note.id} to the general bank: {each.text}")
        if not results:
            say("No lesson waits. Give the id of a note to lift it.")
        for note in () if ids else promotion.suggestions(caller()):
            say(f"Another project has this too: {note.id}  {briefing.title(note)}")
    if refused := [f"{each.note.id}, as {each.refusal}" for each in results if each.refusal]:
        raise Refused(f"Not lifted: {'; '.join(refused)}. Give its id with --text and a wording without that.")


memory.add_command(conversations.journal)


def _reply(text: str, as_json: bool, **more: object) -> None:
    if as_json:
        say_json({"text": text, **more})
    else:
        say(text)


def _contents(bank: dict[str, Any]) -> str:
    kinds = ", ".join(plural(count, kind) for kind, count in sorted(bank["kinds"].items())) or "no notes"
    history = {None: "no git history", 0: "all committed"}.get(bank["uncommitted"])
    history = history or f"{plural(bank['uncommitted'], 'file')} for `memex memory flush` to commit"
    return f"{kinds}; {bank['inbox']:,} in the inbox; {history}"

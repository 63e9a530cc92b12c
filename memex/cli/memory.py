"""`memex memory`."""

import sys
import time
from typing import Any

import click

from memex import gates
from memex.cli.common import (
    QueryCommand,
    TextCommand,
    caller,
    indented,
    json_option,
    person,
    reply,
    reply_text,
    say,
    say_json,
    user_option,
)
from memex.conversation import journal
from memex.dream import promotion
from memex.errors import Refused
from memex.memory import bank_commands, finding, indexing, note_layout, remembering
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
@click.option("--kind", type=click.Choice([*remembering.KINDS, LESSON], case_sensitive=False), help="By default, fact.")
@click.option("--scope", type=click.Choice(remembering.SCOPES, case_sensitive=False), help="By default, project.")
@click.option("--replaces", metavar="ID", multiple=True, help="Take this note's place, and archive it.")
@json_option
def remember(text: tuple[str, ...], replaces: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Keep TEXT as a note. With -, read it from standard input."""
    words = decode(sys.stdin.buffer.read(2**24)) if text == ("-",) else " ".join(text)
    kept = remembering.remember(caller(), words, replaces=",".join(replaces), **options)
    place = {"bank": kept.bank.name, "path": str(kept.bank.path / kept.note.path)}
    others = {"replaced": kept.replaced, "similar": [{"id": note.id, "text": note.text} for note in kept.similar]}
    reply_text(as_json, kept.text, id=kept.note.id, kind=kept.note.kind, new=kept.is_new, **place, **others)


@memory.command()
@click.argument("note_id", metavar="ID")
@click.option("--erase", is_flag=True, help="Also rewrite the bank's history without it. This cannot be undone.")
@user_option
@json_option
def forget(note_id: str, erase: bool, user: str | None, as_json: bool) -> None:
    """Take a note out of search and of what sessions start with, for good."""
    reply_text(as_json, remembering.forget(caller(), note_id, erase=erase, user=user))


@memory.command(cls=QueryCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=5, show_default=True)
@scope_option
@user_option
@json_option
def search(query: tuple[str, ...], limit: int, scope: str, user: str | None, as_json: bool) -> None:
    """Find notes, best first. Of notes on one subject, the newest comes first."""
    rows, texts = [], []
    if user:
        from memex.conversation import rendering, user_memory

        for rank, found in enumerate(user_memory.search(person(user), " ".join(query), limit=limit), 1):
            rows.append({**found._asdict(), "rank": rank})
            texts.append(f"{found.ref}  {found.label}, {rendering.day(found.at)}, {found.scope}")
            texts.append(indented(found.snippet.splitlines()))
        return reply(as_json, rows, *texts or [f"Nothing of {user}'s matches. `memex memory status` lists the users."])
    for rank, hit in enumerate(finding.search(caller(), " ".join(query), limit=limit, scope=scope), 1):
        note = indexing.note_of(hit)
        rows.append(
            {name: hit.document.meta[name] for name in ("id", "kind", "bank")}
            | {name: getattr(hit, name) for name in ("ref", "source", "origin", "heading", "snippet")}
            | {"rank": rank, "said": timestamp(note.said)}
        )
        about = ", ".join(filter(None, (note.kind, dates.age(time.time() - note.said), doubt(note))))
        texts.append(f"{note.id}  {about}, {hit.document.meta['bank']}/{note.path}, ref {hit.ref}")
        texts.append(indented(hit.snippet.splitlines()))
    return reply(as_json, rows, *texts or ["No note matches. Try other words, or --scope all."])


@memory.command()
@json_option
def boot(as_json: bool) -> None:
    """Print what a session starts with, for an agent that has no start hook."""
    reply_text(as_json, remembering.act(caller(), "boot", on_start=gates.begin))


@memory.command()
@user_option
@json_option
def status(user: str | None, as_json: bool) -> None:
    """Show the banks that this project sees, and what is in them."""
    from memex.conversation import database, timeline

    if user:
        from memex.conversation import user_memory

        found = user_memory.status(person(user))
        counts = f"{plural(found['messages'], 'message')}, {plural(found['notes'], 'note')}"
        reply(as_json, found, f"{user}: {counts}" + (f" in {', '.join(found['banks'])}" if found["banks"] else ""))
        return
    # Counting messages would make an index where the engine has never run.
    found = bank_commands.status(caller()) | {"users": timeline.users() if database.path().exists() else {}}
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
    from memex.conversation import timeline

    known, count = bank_commands.reindex()
    messages = timeline.rebuild()
    more = f", and {plural(messages, 'message')}" if messages else ""
    text = f"Indexed {plural(count, 'note')} from {plural(len(known), 'bank')}{more}."
    reply_text(as_json, text, notes=count, banks=len(known), messages=messages)


@memory.command()
@json_option
def flush(as_json: bool) -> None:
    """Write out and commit what is pending. Deletes nothing."""
    changed = bank_commands.flush(caller())
    reply_text(as_json, f"Committed what was pending in {', '.join(changed)}." if changed else "Nothing was pending.")


@memory.command()
@scope_option
@user_option
@json_option
def export(scope: str, user: str | None, as_json: bool) -> None:
    """Print notes as JSON Lines, or with --json as one array."""
    withheld: list[str] = []
    if user:
        from memex.conversation import user_memory

        exported = user_memory.export(person(user), withheld.append)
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
    rows = [{"id": r.note.id, "general_id": r.general_id or None, "refusal": r.refusal or None} for r in results]
    verb = "Would lift" if dry_run else "Lifted"
    texts = [f"{verb} {each.note.id} to the general bank: {each.text}" for each in results if not each.refusal]
    if not results:
        texts.append("No lesson waits. Give the id of a note to lift it.")
    for note in () if ids or as_json else promotion.suggestions(caller()):
        texts.append(f"Another project has this too: {note.id}  {note_layout.title(note)}")
    reply(as_json, rows, *texts)
    if refused := [f"{each.note.id}, as {each.refusal}" for each in results if each.refusal]:
        raise Refused(f"Not lifted: {'; '.join(refused)}. Give its id with --text and a wording without that.")


@memory.command("journal")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="How many of the newest.")
@click.option("--session", default="", help="Only sessions whose id or key holds this.")
@json_option
def list_journal(limit: int, session: str, as_json: bool) -> None:
    """List lifecycle events, oldest first: starts, turns, compactions, resets and ends."""
    found = [e for e in journal.entries() if session in f"{e['session']} {e['details'].get('sessionId', '')}"][-limit:]
    texts = []
    for entry in found:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry["at"]))
        details = " ".join(f"{name}={value}" for name, value in entry["details"].items())
        texts.append(" ".join(f"{when} {entry['host']} {entry['event']} {entry['session']} {details}".split()))
    reply(as_json, found, *texts or ["The journal has no such events yet."])


def _contents(bank: dict[str, Any]) -> str:
    kinds = ", ".join(plural(count, kind) for kind, count in sorted(bank["kinds"].items())) or "no notes"
    history = {None: "no git history", 0: "all committed"}.get(bank["uncommitted"])
    history = history or f"{plural(bank['uncommitted'], 'file')} for `memex memory flush` to commit"
    return f"{kinds}; {bank['inbox']:,} in the inbox; {history}"

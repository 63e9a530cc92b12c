"""`memex memory`."""

import sys
import time
from typing import Any

import click

from memex.cli.common import caller, json_option, say, say_json
from memex.memory import briefing, index
from memex.text.budget import plural
from memex.text.encoding import decode
from memex.tools import banks, notes
from memex.tools import memory as tool

scope_option = click.option(
    "--scope",
    type=click.Choice(["project", "general", "all"]),
    default="project",
    help="project (the default) takes in the general bank too.",
)


@click.group()
def memory() -> None:
    """Keep facts, decisions, rules and handoffs between sessions."""


@memory.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(tool.KINDS, case_sensitive=False), default="fact", show_default=True)
@click.option("--scope", type=click.Choice(tool.SCOPES, case_sensitive=False), default="project", show_default=True)
@json_option
def remember(text: tuple[str, ...], kind: str, scope: str, as_json: bool) -> None:
    """Keep TEXT as a note. With -, read it from standard input."""
    words = decode(sys.stdin.buffer.read(2**24)) if text == ("-",) else " ".join(text)
    kept = tool.remember(caller(), words, kind=kind, scope=scope)
    if as_json:
        place = {"bank": kept.bank.name, "path": str(kept.bank.path / kept.note.path)}
        say_json({"id": kept.note.id, "kind": kept.note.kind, "new": kept.is_new, **place, "text": kept.text})
    else:
        say(kept.text)


@memory.command()
@click.argument("note_id", metavar="ID")
@click.option("--erase", is_flag=True, help="Also rewrite the bank's history without it. This cannot be undone.")
@json_option
def forget(note_id: str, erase: bool, as_json: bool) -> None:
    """Take a note out of search and of what sessions start with, for good."""
    _reply(tool.forget(caller(), note_id, erase=erase), as_json)


@memory.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=5, show_default=True)
@scope_option
@json_option
def search(query: tuple[str, ...], limit: int, scope: str, as_json: bool) -> None:
    """Find notes, best first."""
    hits = notes.search(caller(), " ".join(query), limit=limit, scope=scope)
    if as_json:
        say_json(
            [
                {name: hit.document.meta[name] for name in ("id", "kind", "bank")}
                | {name: getattr(hit, name) for name in ("ref", "source", "origin", "heading", "snippet")}
                | {"rank": rank}
                for rank, hit in enumerate(hits, 1)
            ]
        )
        return
    for hit in hits:
        note = index.note_of(hit)
        age = briefing.age(time.time() - note.created)
        say(f"{note.id}  {note.kind}, {age}, {hit.document.meta['bank']}/{note.path}, ref {hit.ref}")
        say("".join(f"  {line}\n" for line in hit.snippet.splitlines()))
    if not hits:
        say("No note matches. Try other words, or --scope all.")


@memory.command()
@json_option
def boot(as_json: bool) -> None:
    """Print what a session starts with, for an agent that has no start hook."""
    _reply(tool.act(caller(), "boot"), as_json)


@memory.command()
@json_option
def status(as_json: bool) -> None:
    """Show the banks that this project sees, and what is in them."""
    found = banks.status(caller())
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


@memory.command("index")
@json_option
def rebuild(as_json: bool) -> None:
    """Rebuild the index of notes from the banks."""
    known, count = banks.reindex()
    text = f"Indexed {plural(count, 'note')} from {plural(len(known), 'bank')}."
    _reply(text, as_json, notes=count, banks=len(known))


@memory.command()
@json_option
def flush(as_json: bool) -> None:
    """Write out and commit what is pending. Deletes nothing."""
    changed = banks.flush(caller())
    _reply(f"Committed what was pending in {', '.join(changed)}." if changed else "Nothing was pending.", as_json)


@memory.command()
@scope_option
@json_option
def export(scope: str, as_json: bool) -> None:
    """Print notes as JSON Lines, or with --json as one array."""
    exported = notes.export(notes.banks_in(caller(), scope))
    for value in [list(exported)] if as_json else exported:
        say_json(value)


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

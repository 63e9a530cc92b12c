"""`memex dream`."""

import os
import re
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import click

from memex.cli.common import caller, indented, json_option, reply, reply_text, say, say_json
from memex.dashboard import rebuild
from memex.dream import answers, commands
from memex.dream.one_bank import Dreamt
from memex.dream.triage import ASKS
from memex.errors import MemexError, Refused
from memex.hosts.headless import PLACE_VARIABLES
from memex.install import jobs
from memex.memory import dream_runs, note_layout
from memex.memory.storage import banks, notes
from memex.memory.storage.bank_folder import Bank
from memex.search import dates
from memex.text.budget import plural
from memex.text.secrets import mask

JOB = "dream"
_MOST_LISTED = 40
bank_option = click.option("--bank", metavar="NAME", help="Only this bank.")


@click.group(invoke_without_command=True)
@bank_option
@click.option("--mechanical", is_flag=True, help="Run no agent, even if one is configured.")
@click.option("--rem", is_flag=True, help="Look for general lessons now, whenever that was last done.")
@click.option("--dry-run", is_flag=True, help="Say what the mechanical pass would do, and change no bank.")
@json_option
@click.pass_context
def dream(context: click.Context, bank: str | None, mechanical: bool, rem: bool, dry_run: bool, as_json: bool) -> None:
    """Tidy every bank: file, merge, check, archive and link notes. Nothing is deleted."""
    if context.invoked_subcommand:
        if bank or mechanical or rem or dry_run or as_json:
            raise click.UsageError(f"Put options after `{context.invoked_subcommand}`.")
        return
    results = commands.dream(caller(), bank, mechanical_only=mechanical, force_rem=rem, dry_run=dry_run)
    _show(results, as_json, would=dry_run)
    if not dry_run:
        _redraw()
    if not results and not as_json:
        say("There is no bank to dream of yet. `memex memory remember TEXT` makes the first.")
    for result in results:
        if not result.run.succeeded:
            how = "failed" if result.run.outcome == dream_runs.FAILED else "was rolled back"
            raise Refused(
                f"The dream of {result.bank.name} {how} ({result.run.summary}). Put that right, and dream again."
            )


@dream.command()
@bank_option
@json_option
def undo(bank: str | None, as_json: bool) -> None:
    """Take back the last dream. What was written since stays."""
    _show(commands.undo(caller(), bank), as_json)
    _redraw()


@dream.command()
@json_option
def status(as_json: bool) -> None:
    """Show how each bank's last dream went, and whether one is scheduled."""
    last = {bank: next(iter(dream_runs.runs(bank)), None) for bank in banks.every()}
    scheduler = jobs.installed(JOB)
    if as_json:
        described = [_as_json(bank, run) if run else {"bank": bank.name, "outcome": None} for bank, run in last.items()]
        say_json({"scheduler": scheduler, "banks": described})
        return
    for bank, run in last.items():
        say(f"{bank.name}: no dream yet" if not run else f"{_line(bank, run)} ({dates.age(time.time() - run.at)})")
        if run and run.triage:
            say(f"  {plural(run.triage, 'question')} for `memex dream triage`")
        if run and run.agent == "failed":
            say("  The agent failed; `memex dream` says why.")
    say(f"A dream runs nightly, by {scheduler}." if scheduler else "No dream is scheduled: see `memex dream schedule`.")


@dream.command()
@click.argument("question", required=False)
@click.option("--keep", metavar="ID", help="Keep this note or candidate, and archive any other.")
@click.option("--archive", is_flag=True, help="Archive the question's notes.")
@click.option("--dismiss", is_flag=True, help="Let the notes stand, and never ask again.")
@bank_option
@json_option
def triage(
    question: str | None, keep: str | None, archive: bool, dismiss: bool, bank: str | None, as_json: bool
) -> None:
    """List what waits for judgement, or settle one QUESTION."""
    if sum(map(bool, (keep, archive, dismiss))) != bool(question):
        raise click.UsageError("Give a QUESTION with one of --keep ID, --archive and --dismiss, or neither.")
    if question:
        return reply_text(as_json, answers.answer(caller(), question, keep=keep, archive=archive))
    waiting = answers.questions(caller(), bank)
    rows = [
        {"id": each.id, "bank": holder.name, "kind": each.kind, "detail": each.detail}
        | {"notes": [{"id": note.id, "path": note.path, "text": mask(note.text)} for note in each.notes]}
        for holder, each in waiting
    ]
    texts = []
    for holder, each in waiting[:_MOST_LISTED]:
        texts.append(f"{each.id} in {holder.name}: {ASKS[each.kind]} {each.detail}".rstrip())
        texts.append(indented(map(_described, each.notes)))
    if waiting[_MOST_LISTED:]:
        texts.append(f"{len(waiting) - _MOST_LISTED:,} more wait behind these; --json lists them all.")
    step = "Settle one with `memex dream triage QUESTION --keep ID`, `--archive` or `--dismiss`."
    return reply(as_json, rows, *texts, step if waiting else "Nothing waits.")


@dream.command()
@click.option("--accept", metavar="IDS", default="", help="Keep these: ids with commas between them, or all.")
@click.option("--reject", metavar="IDS", default="", help="Drop these, or all the others.")
@bank_option
@json_option
def review(accept: str, reject: str, bank: str | None, as_json: bool) -> None:
    """Accept or reject what dreams found in your conversations. In a terminal, it takes one key for each."""
    accepted, rejected = (ids.replace(",", " ").split() for ids in (accept, reject))
    if not (accepted or rejected):
        found = [(holder, question.notes[0], question.kind) for holder, question in answers.to_review(caller(), bank)]
        if as_json or not (found and sys.stdin.isatty() and sys.stdout.isatty()):
            rows = [{"id": n.id, "bank": b.name, "kind": kind, "text": mask(n.text)} for b, n, kind in found]
            step = "Settle them with `memex dream review --accept ID,ID --reject all`." if found else "Nothing waits."
            return reply(as_json, rows, *(_described(note) for _, note, _ in found), step)
        accepted, rejected = _ask([note for _, note, _ in found])
    text = "\n".join(answers.review(caller(), accepted, rejected, bank))
    return reply(as_json, {"text": text}, text or "Nothing was changed.")


@dream.command()
@click.option("--at", metavar="HH:MM", default="03:30", show_default=True, help="Local time.")
@click.option("--scheduler", type=click.Choice(jobs.SCHEDULERS), help="By default, the one that this system has.")
@click.option("--remove", is_flag=True, help="Remove the nightly run.")
@json_option
def schedule(at: str, scheduler: str | None, remove: bool, as_json: bool) -> None:
    """Install the nightly run, once a dream has succeeded."""
    if remove:
        had, scheduler = jobs.remove(JOB), None
        text = f"Removed the nightly dream from {had}." if had else "No dream was scheduled."
    else:
        if not (clock := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", at)):
            raise click.UsageError(f"{at[:20]!r} is no time of day. Write it as 03:30.")
        if not commands.has_succeeded():
            raise Refused("No dream has succeeded here yet. Run `memex dream`, read its report, then schedule it.")
        places = {name: os.environ[name] for name in PLACE_VARIABLES if os.environ.get(name)}
        job = jobs.Job(JOB, "The nightly dream of memex", ["dream"], (int(clock[1]), int(clock[2])), places)
        scheduler = jobs.install(job, scheduler)
        text = f"{scheduler} runs a dream every night at {at}. It logs to {jobs.log_file(JOB)}."
    reply_text(as_json, text, scheduler=scheduler)


def _ask(found: Sequence[notes.Note]) -> tuple[list[str], list[str]]:
    say("Keep in memory? y: yes, n: no, q: stop here, any other key: decide later.")
    keys: dict[str, str] = {}
    for note in found:
        click.echo(f"{_described(note)}  ", nl=False)
        keys[note.id] = click.getchar().lower()
        click.echo({"y": "yes", "n": "no"}.get(keys[note.id], "later"))
        if keys[note.id] == "q":
            break
    return [id for id in keys if keys[id] == "y"], [id for id in keys if keys[id] == "n"]


def _described(note: notes.Note) -> str:
    text = "".join(filter(str.isprintable, " ".join(mask(note.text).split())))
    return f"{note.id}, {dates.age(time.time() - note.said)}: {note_layout.shorten(text, 100)}"


def _redraw() -> None:
    with suppress(MemexError, OSError):
        rebuild()


def _show(results: Sequence[Dreamt], as_json: bool, *, would: bool = False) -> None:
    if as_json:
        say_json([_as_json(each.bank, each.run) | {"counts": each.counts, "remarks": each.remarks} for each in results])
        return
    for bank, run, _, remarks in results:
        say(f"{bank.name}, in a dry run: {run.summary}" if would else _line(bank, run))
        say(indented(remarks))
        if report := dream_runs.report_file(bank, run.report):
            say(f"  Report: {report}")


def _line(bank: Bank, run: dream_runs.Run) -> str:
    how = {dream_runs.LANDED: "", dream_runs.UNCHANGED: ""}.get(run.outcome, f"{run.outcome.replace('-', ' ')}: ")
    return f"{bank.name}: {how}{run.summary}"


def _as_json(bank: Bank, run: dream_runs.Run) -> dict[str, object]:
    report = dream_runs.report_file(bank, run.report)
    return {"bank": bank.name, **run._asdict(), "at": notes.timestamp(run.at), "report": report}

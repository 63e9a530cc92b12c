"""`memex bank`."""

import click

from memex.cli.common import caller, indented, json_option, reply, say
from memex.errors import Refused
from memex.memory import bank_commands, corpora
from memex.memory.storage import banks
from memex.memory.storage.bank_folder import GENERAL, PROJECT, Bank
from memex.memory.sync import exchange
from memex.text.budget import plural

_NAMED = 5
bank_option = click.option("--bank", "bank_name", metavar="NAME", help="By default, this project's.")


@click.group()
def bank() -> None:
    """Look after the git repositories that hold memory."""


@bank.command()
@click.argument("name")
@click.option("--kind", type=click.Choice([PROJECT, GENERAL]), default=PROJECT, show_default=True)
@json_option
def init(name: str, kind: str, as_json: bool) -> None:
    """Make a bank called NAME. Without this, the first note makes one."""
    made = bank_commands.init(caller(), name, kind)
    reply(as_json, _as_json(made), f"Made the {kind} bank {name} at {made.path}.")
    if not as_json and made not in banks.visible(caller().project):
        say(f"This project has a bank already. Run `memex bank link {name}` in the project that should use this one.")


@bank.command("list")
@json_option
def list_banks(as_json: bool) -> None:
    """List every bank. A star marks those that this project sees."""
    known = banks.every()
    visible, width = banks.visible(caller().project), max((len(each.name) for each in known), default=0)
    rows = [f"{'*' if each in visible else ' '} {each.name:{width}}  {each.kind:7}  {each.path}" for each in known]
    none = "There is no bank yet. `memex memory remember TEXT` makes the first."
    reply(as_json, list(map(_as_json, known)), *rows or [none])


@bank.command()
@click.argument("name", required=False)
@click.option("--new", is_flag=True, help="Part this folder from the project that it was taken for.")
@json_option
def link(name: str | None, new: bool, as_json: bool) -> None:
    """Give this folder the memory of the bank NAME, where memex matched it wrongly."""
    if new == (name is not None):
        raise click.UsageError("Give the NAME of a bank from `memex bank list`, or --new.")
    before = banks.of_project(caller().project)
    after = bank_commands.link(caller(), name)
    done = f"This folder now uses the bank {after.name}." if name else "This folder is now a project of its own."
    back = f"Earlier notes stay in {before.name}; `memex bank link {before.name}` goes back."
    reply(as_json, _as_json(after), done, back if before.exists and before != after else "")


@bank.command("add-corpus")
@click.argument("path")
@click.option("--name", help="The source to search it by. By default, the folder's name.")
@bank_option
@json_option
def add_corpus(path: str, name: str | None, bank_name: str | None, as_json: bool) -> None:
    """Register the documentation at PATH. It is indexed where it is, and never changed."""
    holder, corpus, synced = corpora.add(caller(), path, name=name, bank=bank_name)
    counts = {"documents": synced.documents, "sections": synced.sections, "skipped": len(synced.skipped)}
    skipped = f", {len(synced.skipped):,} skipped" if synced.skipped else ""
    reply(
        as_json,
        {"name": corpus.name, "bank": holder.name, "place": corpus.place, **counts},
        f"{corpus.place} is the corpus {corpus.name} of {holder.name}: {plural(synced.documents, 'file')}{skipped}.",
        f"`memex search QUERY` finds it, and `--source {corpus.name}` keeps to it.",
    )


@bank.command("remove-corpus")
@click.argument("name")
@bank_option
@json_option
def remove_corpus(name: str, bank_name: str | None, as_json: bool) -> None:
    """Take the corpus NAME out of the bank and the index. Its files stay."""
    holder = corpora.remove(caller(), name, bank=bank_name)
    reply(as_json, {"name": name, "bank": holder.name}, f"{name} is no corpus of {holder.name} any more.")


@bank.command()
@click.argument("name", required=False)
@click.option("--all", "every", is_flag=True, help="Every bank, and not only those that this project sees.")
@json_option
def audit(name: str | None, every: bool, as_json: bool) -> None:
    """Fail on a note more than three reads from L0, a broken link, or an L0 over its budget."""
    results = bank_commands.audit(caller(), name, every=every)
    values, texts = [], []
    for holder, found, remarks in results:
        values.append(
            {"bank": holder.name, "passed": found.passed, "faults": [fault._asdict() for fault in found.faults]}
            | {"l0_tokens": found.l0_tokens, "l0_budget": found.l0_budget, "inbox": found.inbox, "corpora": remarks}
        )
        verdict = "passed" if found.passed else plural(len(found.faults), "fault")
        size = f"L0 has {found.l0_tokens:,} of {found.l0_budget:,} tokens"
        texts.append(f"{holder.name}: {verdict}. {size}; {found.inbox:,} in the inbox.")
        texts.append(indented([*(f"{fault.path}: {fault.message}" for fault in found.faults), *remarks]))
    reply(as_json, values, *texts or ["This project sees no bank yet."])
    if failed := [each.bank.name for each in results if not each.audit.passed]:
        raise Refused(f"The audit of {', '.join(failed)} failed. Edit those files, or let `memex dream` mend them.")


@bank.command()
@click.argument("name", required=False)
@click.option("--remote", metavar="URL", help="Tie the bank NAME, or this project's, to this git remote from now on.")
@click.option("--pull-only", is_flag=True, help="Send nothing. With --remote, this holds for later syncs too.")
@click.option("--same-project", is_flag=True, help="The remote's bank is this project's, although its id differs.")
@json_option
def sync(name: str | None, remote: str | None, pull_only: bool, same_project: bool, as_json: bool) -> int:
    """Pull and push the bank NAME, or every bank that has a remote."""
    if remote is not None:
        results = [exchange.join(caller(), remote, name, pull_only=pull_only, same_project=same_project)]
    elif same_project:
        raise click.UsageError("--same-project goes with --remote URL.")
    else:
        results = exchange.sync(name, pull_only=pull_only)
    reply(as_json, [each._asdict() for each in results], *(_describe(each) for each in results if not each.problem))
    for result in results:
        if result.problem:
            click.echo(f"memex: {result.bank}: {result.problem}", err=True)
    return int(any(result.problem for result in results))


def _describe(result: exchange.Synced) -> str:
    sent = "pull only" if result.pull_only else f"sent {result.sent:,}"
    text = f"{result.bank}: received {plural(result.received, 'file')}, {sent} ({result.remote})."
    if result.left_out:
        names = ", ".join(map(repr, result.left_out[:_NAMED])) + (", …" if result.left_out[_NAMED:] else "")
        text += f"\n  Left out {len(result.left_out):,} that are links, hidden, oddly named or too large: {names}"
    return text


def _as_json(described: Bank) -> dict[str, str]:
    return {"name": described.name, "kind": described.kind, "path": str(described.path)}

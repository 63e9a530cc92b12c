"""`memex bank`."""

import click

from memex.cli.common import caller, json_option, say, say_json
from memex.cli.sync import sync
from memex.errors import Refused
from memex.memory import documentation
from memex.memory import managing as tool
from memex.memory.storage import banks
from memex.memory.storage.bank import GENERAL, PROJECT, Bank
from memex.text.budget import plural

bank_option = click.option("--bank", "bank_name", metavar="NAME", help="By default, this project's.")


@click.group()
def bank() -> None:
    """Look after the git repositories that hold memory."""


bank.add_command(sync)


@bank.command()
@click.argument("name")
@click.option("--kind", type=click.Choice([PROJECT, GENERAL]), default=PROJECT, show_default=True)
@json_option
def init(name: str, kind: str, as_json: bool) -> None:
    """Make a bank called NAME. Without this, the first note makes one."""
    made = tool.init(caller(), name, kind)
    if as_json:
        say_json(_as_json(made))
        return
    say(f"Made the {kind} bank {name} at {made.path}.")
    if made not in banks.visible(caller().project):
        say(f"This project has a bank already. Run `memex bank link {name}` in the project that should use this one.")


@bank.command("list")
@json_option
def list_banks(as_json: bool) -> None:
    """List every bank. A star marks those that this project sees."""
    known = banks.every()
    if as_json:
        say_json([_as_json(each) for each in known])
        return
    visible, width = banks.visible(caller().project), max((len(each.name) for each in known), default=0)
    for each in known:
        say(f"{'*' if each in visible else ' '} {each.name:{width}}  {each.kind:7}  {each.path}")
    if not known:
        say("There is no bank yet. `memex memory remember TEXT` makes the first.")


@bank.command()
@click.argument("name", required=False)
@click.option("--new", is_flag=True, help="Part this folder from the project that it was taken for.")
@json_option
def link(name: str | None, new: bool, as_json: bool) -> None:
    """Give this folder the memory of the bank NAME, where memex matched it wrongly."""
    if new == (name is not None):
        raise click.UsageError("Give the NAME of a bank from `memex bank list`, or --new.")
    before = banks.of_project(caller().project)
    after = tool.link(caller(), name)
    if as_json:
        say_json(_as_json(after))
        return
    say(f"This folder now uses the bank {after.name}." if name else "This folder is now a project of its own.")
    if before.exists and before != after:
        say(f"Earlier notes stay in {before.name}; `memex bank link {before.name}` goes back.")


@bank.command("add-corpus")
@click.argument("path")
@click.option("--name", help="The source to search it by. By default, the folder's name.")
@bank_option
@json_option
def add_corpus(path: str, name: str | None, bank_name: str | None, as_json: bool) -> None:
    """Register the documentation at PATH. It is indexed where it is, and never changed."""
    holder, corpus, synced = documentation.add(caller(), path, name=name, bank=bank_name)
    if as_json:
        counts = {"documents": synced.documents, "sections": synced.sections, "skipped": len(synced.skipped)}
        say_json({"name": corpus.name, "bank": holder.name, "place": corpus.place, **counts})
        return
    skipped = f", {len(synced.skipped):,} skipped" if synced.skipped else ""
    say(f"{corpus.place} is the corpus {corpus.name} of {holder.name}: {plural(synced.documents, 'file')}{skipped}.")
    say(f"`memex search QUERY` finds it, and `--source {corpus.name}` keeps to it.")


@bank.command("remove-corpus")
@click.argument("name")
@bank_option
@json_option
def remove_corpus(name: str, bank_name: str | None, as_json: bool) -> None:
    """Take the corpus NAME out of the bank and the index. Its files stay."""
    holder = documentation.remove(caller(), name, bank=bank_name)
    say_json({"name": name, "bank": holder.name}) if as_json else say(f"{name} is no corpus of {holder.name} any more.")


@bank.command()
@click.argument("name", required=False)
@click.option("--all", "every", is_flag=True, help="Every bank, and not only those that this project sees.")
@json_option
def audit(name: str | None, every: bool, as_json: bool) -> None:
    """Fail on a note more than three reads from L0, a broken link, or an L0 over its budget."""
    results = documentation.audit(caller(), name, every=every)
    if as_json:
        say_json(
            [
                {"bank": holder.name, "passed": found.passed, "faults": [fault._asdict() for fault in found.faults]}
                | {"l0_tokens": found.l0_tokens, "l0_budget": found.l0_budget, "inbox": found.inbox, "corpora": remarks}
                for holder, found, remarks in results
            ]
        )
    else:
        for holder, found, remarks in results:
            verdict = "passed" if found.passed else plural(len(found.faults), "fault")
            size = f"L0 has {found.l0_tokens:,} of {found.l0_budget:,} tokens"
            say(f"{holder.name}: {verdict}. {size}; {found.inbox:,} in the inbox.")
            say("".join(f"  {line}\n" for line in [*(f"{f.path}: {f.message}" for f in found.faults), *remarks]))
        if not results:
            say("This project sees no bank yet.")
    if failed := [each.bank.name for each in results if not each.audit.passed]:
        raise Refused(f"The audit of {', '.join(failed)} failed. Edit those files, or let `memex dream` mend them.")


def _as_json(described: Bank) -> dict[str, str]:
    return {"name": described.name, "kind": described.kind, "path": str(described.path)}

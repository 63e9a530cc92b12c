"""`memex bank`."""

import click

from memex.cli.common import caller, json_option, say, say_json
from memex.memory import banks
from memex.memory.bank import GENERAL, PROJECT, Bank
from memex.tools import banks as tool


@click.group()
def bank() -> None:
    """Look after the git repositories that hold memory."""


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


def _as_json(described: Bank) -> dict[str, str]:
    return {"name": described.name, "kind": described.kind, "path": str(described.path)}

"""`memex bank sync`."""

import click

from memex.cli.common import caller, json_option, say, say_json
from memex.memory.sync import exchange as tool
from memex.text.budget import plural

_NAMED = 5


@click.command()
@click.argument("name", required=False)
@click.option("--remote", metavar="URL", help="Tie the bank NAME, or this project's, to this git remote from now on.")
@click.option("--pull-only", is_flag=True, help="Send nothing. With --remote, this holds for later syncs too.")
@click.option("--same-project", is_flag=True, help="The remote's bank is this project's, although its id differs.")
@json_option
def sync(name: str | None, remote: str | None, pull_only: bool, same_project: bool, as_json: bool) -> int:
    """Pull and push the bank NAME, or every bank that has a remote."""
    if remote is not None:
        results = [tool.join(caller(), remote, name, pull_only=pull_only, same_project=same_project)]
    elif same_project:
        raise click.UsageError("--same-project goes with --remote URL.")
    else:
        results = tool.sync(name, pull_only=pull_only)
    if as_json:
        say_json([result._asdict() for result in results])
    for result in results:
        if result.problem:
            click.echo(f"memex: {result.bank}: {result.problem}", err=True)
        elif not as_json:
            say(_describe(result))
    return int(any(result.problem for result in results))


def _describe(result: tool.Synced) -> str:
    sent = "pull only" if result.pull_only else f"sent {result.sent:,}"
    text = f"{result.bank}: received {plural(result.received, 'file')}, {sent} ({result.remote})."
    if result.left_out:
        names = ", ".join(map(repr, result.left_out[:_NAMED])) + (", …" if result.left_out[_NAMED:] else "")
        text += f"\n  Left out {len(result.left_out):,} that are links, hidden, oddly named or too large: {names}"
    return text

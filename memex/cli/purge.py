"""`memex purge`."""

import sys

import click

from memex import purge as purging
from memex.cli.common import caller, json_option, reply_text
from memex.errors import Refused


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--source", metavar="NAME", help="Only the documents and logs of this source.")
@click.option("--scope", type=click.Choice(purging.SCOPES), default="project", help="This project (default), or all.")
@click.option("--all", "everything", is_flag=True, help="The same as --scope all.")
@json_option
def purge(yes: bool, source: str | None, scope: str, everything: bool, as_json: bool) -> None:
    """Delete the index, run logs, fetch cache and analytics. Memory, and files that runs left, are kept."""
    scope = "all" if everything else scope
    if not yes:
        what = f"the source {source!r}" if source else "the index, logs, fetch cache and analytics"
        where = "every project" if scope == "all" else caller().project.name
        if not sys.stdin.isatty():
            raise Refused(f"This would delete {what} of {where}. Add --yes to go ahead.")
        if not click.confirm(f"Delete {what} of {where}?", err=True):
            raise Refused("Nothing was deleted.")
    reply_text(as_json, purging.purge(caller(), scope=scope, source=source))

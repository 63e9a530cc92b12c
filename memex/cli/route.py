"""`memex route`."""

import os
import sys

import click

from memex.cli import common
from memex.shaping import route as routing


@click.command()
@click.argument("command")
@click.option("--platform", metavar="ID", help="Judge as for this host; otherwise, as for one that can only rewrite.")
@common.json_option
def route(command: str, platform: str | None, as_json: bool) -> None:
    """Show what memex would do with COMMAND, and which rule says so. It runs nothing."""
    program = os.path.abspath(sys.argv[0]) if os.path.basename(sys.argv[0]) == "memex" else "memex"
    verdict = routing.route(common.caller(platform), command, program=program)
    if as_json:
        common.say_json({key: getattr(verdict, key) for key in ("verdict", "rule", "message", "command", "reason")})
    else:
        common.say(routing.explain(verdict))

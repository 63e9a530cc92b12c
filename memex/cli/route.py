"""`memex route`."""

import os
import sys

import click

from memex import config, hosts, routing
from memex.cli.common import caller, json_option, reply
from memex.digest_settings import DigestSettings
from memex.project import locate


@click.command()
@click.argument("command")
@click.option("--platform", metavar="ID", help="Judge as for this host; otherwise, as for one that can only rewrite.")
@json_option
def route(command: str, platform: str | None, as_json: bool) -> None:
    """Show what memex would do with COMMAND, and which rule says so. It runs nothing."""
    program = os.path.abspath(sys.argv[0]) if os.path.basename(sys.argv[0]) == "memex" else "memex"
    abilities, cwd = hosts.get(platform).abilities if platform else routing.Abilities(), caller().cwd
    root = locate(cwd)[0]
    threshold = config.load(DigestSettings, root).threshold
    verdict = routing.route(command, abilities, root=root, cwd=cwd, program=program, threshold=threshold)
    reply(
        as_json,
        {key: getattr(verdict, key) for key in ("verdict", "rule", "message", "command", "reason")},
        f"{verdict.verdict}: {verdict.reason}",
        f"The agent is told: {verdict.message}" if verdict.message else "",
        f"It runs as:\n{verdict.command}" if verdict.command else "",
    )

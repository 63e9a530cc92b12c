"""`memex stats` and `memex statusline`."""

import json
import os
import select
import sys
from contextlib import suppress

import click

from memex.cli.common import caller, json_option, reply, say
from memex.errors import MemexError
from memex.hosts.events import text_of
from memex.stats import report as statistics


@click.command()
@click.option("--days", type=click.IntRange(min=1), default=30, show_default=True, help="How far back to count.")
@click.option("--project", "here", is_flag=True, help="Count only this project.")
@json_option
def stats(days: int, here: bool, as_json: bool) -> None:
    """Show the net saving, the bytes kept out of context, and the miss rate."""
    report = statistics.stats(days=days, project=caller().project.id if here else None)
    reply(as_json, report.as_json(), report.text)


@click.command()
def statusline() -> None:
    """Print one line for a host's status bar. It reads the host's JSON on stdin, if any."""
    session = ""
    with suppress(OSError, ValueError):
        if not sys.stdin.isatty() and select.select([sys.stdin], [], [], 0.1)[0]:
            session = text_of(json.loads(os.read(sys.stdin.fileno(), 1 << 20)), "session_id")
    try:
        say(statistics.status_line(session or None))
    except (OSError, MemexError):
        say("memex: no figures (run `memex doctor`)")

"""`memex replay`."""

from pathlib import Path

import click

from memex import replay as replaying
from memex.cli.common import json_option, reply
from memex.server.chores import standing_bytes


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="[FILE|FOLDER]...")
@click.option("--days", type=click.IntRange(min=1), help="Only transcripts this recent (default: 30, or all given).")
@json_option
def replay(paths: tuple[Path, ...], days: int | None, as_json: bool) -> None:
    """Show what memex would have saved in your Claude Code and Codex conversations."""
    report = replaying.replay(paths, days=days or (None if paths else 30), standing=standing_bytes())
    reply(as_json, report.as_json(), report.text)

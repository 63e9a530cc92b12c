"""`memex replay`."""

import json
from pathlib import Path

import click

from memex import replay as replaying
from memex.cli import common
from memex.hooks.lifecycle import ADVICE
from memex.server.tool_list import INSTRUCTIONS, TOOLS


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="[FILE|FOLDER]...")
@click.option("--days", type=click.IntRange(min=1), help="Only transcripts this recent (default: 30, or all given).")
@common.json_option
def replay(paths: tuple[Path, ...], days: int | None, as_json: bool) -> None:
    """Show what memex would have saved in your Claude Code and Codex conversations."""
    tools = [
        {"name": name, "description": tool.description, "inputSchema": tool.schema} for name, tool in TOOLS.items()
    ]
    standing = len(json.dumps(tools, separators=(",", ":")) + INSTRUCTIONS + ADVICE)
    report = replaying.replay(paths, days=days or (None if paths else 30), standing=standing)
    if as_json:
        common.say_json(report.as_json())
    else:
        common.say(report.text)

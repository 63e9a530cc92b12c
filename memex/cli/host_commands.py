"""The commands that hosts run: the MCP server, OpenClaw's sidecar, hooks, and the end of a rewrite."""

from pathlib import Path

import click

from memex import hosts
from memex.cli.common import caller, write
from memex.hosts.events import EVENTS


@click.command()
@click.option("--platform", type=click.Choice(hosts.IDS), help="Whose permission rules apply (default: all hosts').")
def mcp(platform: str | None) -> None:
    """Serve the MCP tools over stdio."""
    from memex.server.main import serve

    serve(hosts.serving(platform))


@click.command(hidden=True)
def sidecar() -> None:
    """Serve OpenClaw's plugin over stdio."""
    from memex.conversation.sidecar.main import serve

    serve()


@click.command()
@click.argument("event", type=click.Choice(EVENTS))
@click.option("--platform", type=click.Choice(hosts.IDS), default=hosts.DEFAULT, show_default=True)
@click.option("--recall", is_flag=True, help="On a prompt, add the memories that bear on it.")
def hook(event: str, platform: str, recall: bool) -> None:
    """Answer a host's event, read from stdin. It always exits 0."""
    from memex.hooks.client import main

    main([event, "--platform", platform, *(["--recall"] if recall else [])])


@click.command(hidden=True)
@click.argument("log", type=click.Path(path_type=Path))
@click.option("--command", default="")
@click.option("--reader", default="")
@click.option("--exit-code", type=int)
def captured(log: Path, command: str, reader: str, exit_code: int | None) -> int:
    """Print the reply for the output that a rewrite captured. Exit 1 if it is to be shown as it is."""
    from memex.shaping.captured import shape_log

    text = shape_log(caller(), log, command, reader, exit_code)
    write(text or "")
    return int(text is None)

"""`memex digest`."""

import dataclasses
import sys
from pathlib import Path
from typing import Any

import click

from memex.cli.common import caller, json_option, say_json, write
from memex.digest.keeping import keep_and_digest
from memex.stats import counting


@click.command()
@click.argument("file", required=False, type=click.Path(allow_dash=True, readable=False))
@click.option("--intent", default="", metavar="TEXT", help="What you are looking for; those lines come first.")
@click.option("--budget", type=int, metavar="BYTES", help="The most that the reply may take, even for a list of work.")
@click.option("--command", default="", metavar="TEXT", help="The command that printed the output.")
@click.option("--exit-code", type=int, metavar="N", help="Its exit status, to show in the digest.")
@json_option
def digest(file: str | None, command: str, as_json: bool, **options: Any) -> None:
    """Keep FILE or standard input, and print the lines that matter."""
    if file is None and sys.stdin.isatty():
        raise click.UsageError("Give a FILE, or pipe output in.")
    who = caller()
    output = sys.stdin.buffer if file is None or file == "-" else Path(file)
    result = keep_and_digest(who, output, command=command, always_keep=as_json, locate=who.cwd.joinpath, **options)
    if as_json:
        say_json(dataclasses.asdict(result))
    else:
        write(result.text)
    if result.ref:
        counting.note_digest(who, command or "memex digest", result.ref, result.text, result.bytes_in)

"""`memex read`."""

import sys
from typing import Any

import click

from memex.cli.common import caller, person, user_option, write
from memex.lookup import read as reading
from memex.stats import counting
from memex.text.budget import size


@click.command()
@click.argument("target", metavar="REF|PATH", required=False, default="")
@click.option("--symbol", metavar="NAME", help="Only this definition, such as Engine.run. It needs no PATH.")
@click.option("--lines", metavar="A-B", help="Only these lines, as a digest numbers them.")
@click.option("--grep", metavar="REGEX", help="Only the lines that match, with their numbers.")
@click.option("--context", type=click.IntRange(min=0), metavar="N", help="Lines to add around each match or symbol.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="The most matches to give.")
@click.option("--offset", type=click.IntRange(min=0), metavar="N", help="Start N bytes in, as the last page says.")
@click.option("--raw", is_flag=True, help="Write all stored bytes, exactly.")
@user_option
def read(target: str, raw: bool, user: str | None, **selection: Any) -> None:
    """Print the exact text of a ref, or of one of the project's files."""
    if not (target or selection["symbol"]):
        raise click.UsageError("Give a REF or a PATH.")
    who = person(user) if user else caller()
    if raw:
        if any(selection[name] for name in ("symbol", "lines", "grep", "offset")):
            raise click.UsageError("--raw writes everything: leave out --symbol, --lines, --grep and --offset.")
        sys.stdout.buffer.writelines(reading.raw(who, target))
        return
    text = reading.read(who, target, **selection)
    write(text)
    if reading.is_ref(who, target):
        counting.note_read(who, target, size(text))

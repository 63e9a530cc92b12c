"""`memex read`."""

import sys

import click

from memex.cli.common import (
    caller,
    member,
    user_option,
    write,
)
from memex.lookup import read as reading
from memex.stats import usage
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
def read(
    target: str,
    symbol: str | None,
    lines: str | None,
    grep: str | None,
    context: int | None,
    limit: int | None,
    offset: int | None,
    raw: bool,
    user: str | None,
) -> None:
    """Print the exact text of a ref, or of one of the project's files."""
    if not (target or symbol):
        raise click.UsageError("Give a REF or a PATH.")
    who = member(user) if user else caller()
    if raw:
        if symbol or lines or grep or offset:
            raise click.UsageError("--raw writes everything: leave out --symbol, --lines, --grep and --offset.")
        sys.stdout.buffer.writelines(reading.raw(who, target))
        return
    text = reading.read(who, target, symbol=symbol, lines=lines, grep=grep, context=context, limit=limit, offset=offset)
    write(text)
    if reading.is_ref(who, target):
        usage.note_read(who, target, size(text))

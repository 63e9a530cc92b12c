"""`memex outline` and `memex refs`."""

import click

from memex.cli.common import caller, json_option, reply, say, say_json
from memex.lookup import outline as outlines
from memex.lookup import references

_REFERENCES_BUDGET = 24_000


@click.command()
@click.argument("path", default=".")
@click.option("--budget", type=int, metavar="BYTES", help=f"The most that the reply may take ({outlines.BUDGET}).")
@json_option
def outline(path: str, budget: int | None, as_json: bool) -> None:
    """List a file's definitions, or the most used ones of a folder."""
    found = outlines.outline(caller(), path, budget=budget)
    rows = [
        {"name": one.name, "kind": one.kind, "path": file, "lines": [one.first, one.last], "signature": one.signature}
        for file, one in found.definitions
    ]
    reply(as_json, rows, found.text)


@click.command()
@click.argument("name")
@click.option("--path", metavar="GLOB", help="Look only in this folder, or in the files that match.")
@json_option
def refs(name: str, path: str | None, as_json: bool) -> None:
    """Show where NAME is defined, and every line that uses it.

    It matches by name, and not by type. With --json, nothing is cut.
    """
    if not as_json:
        say(references.describe(caller(), name, path=path, budget=_REFERENCES_BUDGET))
        return
    found, notes = references.find(caller(), name, path=path)
    for note in notes:
        click.echo(note, err=True)
    say_json(
        [
            {
                "path": one.path,
                "line": one.line,
                "kind": "definition" if one.definition else "use",
                "within": one.within,
                "text": one.text,
            }
            for one in found
        ]
    )

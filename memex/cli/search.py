"""`memex index` and `memex search`."""

import sys
from typing import Any

import click

from memex.cli.common import QueryCommand, caller, json_option, progress_bar, reply
from memex.index import Hit, adding, is_converted
from memex.index.source import hits
from memex.lookup import search as searching


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--source", "--label", metavar="NAME", help="A label to search by. Default: the path.")
@json_option
def index(paths: tuple[str, ...], source: str | None, as_json: bool) -> None:
    """Make files and folders searchable; - is standard input.

    It honours .gitignore, skips binaries, redoes only what changed and drops what was deleted.
    """
    if paths == ("-",):
        done = adding.index_stream(caller(), sys.stdin.buffer, source=source)
    else:
        with progress_bar("Indexing") as progress:
            done = adding.index_paths(caller(), paths, source=source, progress=progress)
    reply(as_json, {"documents": done.documents, "sections": done.sections, "skipped": done.skipped}, done.text)


@click.command(cls=QueryCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("--source", metavar="NAME", help="Search this source only.")
@click.option("--path", metavar="GLOB", help="Search only this folder, or the files that match.")
@click.option("--limit", type=click.IntRange(min=1), help="The most hits to give. Default: 5.")
@click.option("--scope", type=click.Choice(["project", "all"]), default="project", help="This project, or every one.")
@json_option
def search(query: tuple[str, ...], limit: int | None, as_json: bool, **options: Any) -> None:
    """Find the code and the passages that answer a question.

    Ask in plain words, give a name, or paste a bug report. "A phrase" must occur as written, and -word must not.
    """
    # The budget protects an agent's context. Whoever asks for more hits here is given room for them.
    budget = 2048 * limit if limit and limit > 5 else None
    results = searching.search(caller(), [" ".join(query)], limit=limit, budget=budget, **options)
    for note in results.notes if as_json else ():
        click.echo(note, err=True)
    rows = [
        {name: getattr(hit, name) for name in ("ref", "source", "origin", "heading", "snippet")}
        | {"rank": rank, "lines": [hit.first_line, hit.last_line] if _has_lines(hit) else None}
        for rank, hit in enumerate(results.hits, 1)
    ]
    reply(as_json, rows, results.text)


def _has_lines(hit: Hit) -> bool:
    """The lines of a document that was converted to Markdown are not those of its file."""
    return hits.is_of_project(hit) or not is_converted(hit.origin)

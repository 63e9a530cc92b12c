"""`memex index` and `memex search`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from memex.cli import common
from memex.index import Progress, is_converted
from memex.index import adding as indexing
from memex.index.source import hits
from memex.lookup import search as searching


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--source", "--label", metavar="NAME", help="A label to search by. Default: the path.")
@common.json_option
def index(paths: tuple[str, ...], source: str | None, as_json: bool) -> None:
    """Make files and folders searchable; - is standard input.

    It honours .gitignore, skips binaries, redoes only what changed and drops what was deleted.
    """
    if paths == ("-",):
        done = indexing.index_stream(common.caller(), sys.stdin.buffer, source=source)
    else:
        with _progress_bar() as progress:
            done = indexing.index_paths(common.caller(), paths, source=source, progress=progress)
    if as_json:
        common.say_json({"documents": done.documents, "sections": done.sections, "skipped": done.skipped})
    else:
        common.say(done.text)


@click.command(cls=common.QueryCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("--source", metavar="NAME", help="Search this source only.")
@click.option("--path", metavar="GLOB", help="Search only this folder, or the files that match.")
@click.option("--limit", type=click.IntRange(min=1), help="The most hits to give. Default: 5.")
@click.option("--scope", type=click.Choice(["project", "all"]), default="project", help="This project, or every one.")
@common.json_option
def search(
    query: tuple[str, ...], source: str | None, path: str | None, limit: int | None, scope: str, as_json: bool
) -> None:
    """Find the code and the passages that answer a question.

    Ask in plain words, give a name, or paste a bug report. "A phrase" must occur as written, and -word must not.
    """
    # The budget protects an agent's context. Whoever asks for more hits here is given room for them.
    budget = 2048 * limit if limit and limit > 5 else None
    results = searching.search(
        common.caller(), [" ".join(query)], source=source, path=path, limit=limit, scope=scope, budget=budget
    )
    if not as_json:
        common.say(results.text)
        return
    for note in results.notes:
        click.echo(note, err=True)
    common.say_json(
        [
            {name: getattr(hit, name) for name in ("ref", "source", "origin", "heading", "snippet")}
            | {
                "rank": rank,
                "lines": None
                if is_converted(hit.origin) and not hits.is_of_project(hit)
                else [hit.first_line, hit.last_line],
            }
            for rank, hit in enumerate(results.hits, 1)
        ]
    )


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Indexing", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)

"""`memex fetch`."""

import dataclasses
from collections.abc import Sequence

import click

from memex.cli import common
from memex.fetch import one_page as use_case


@click.command()
@click.argument("url")
@click.option("-q", "--question", "questions", multiple=True, help="Show the passages that answer this. May repeat.")
@click.option("--source", metavar="NAME", help="A label to search it by. The default is the site's name.")
@click.option("--crawl", "limit", type=click.IntRange(min=1), metavar="N", help="Index up to N pages of the manual.")
@common.json_option
def fetch(url: str, questions: Sequence[str], source: str | None, limit: int | None, as_json: bool) -> None:
    """Index a web page and answer questions from it."""
    if limit:
        fetched = _crawl(url, limit, questions, source)
    else:
        fetched = use_case.fetch(common.caller(), url, questions=questions, source=source)
    if as_json:
        common.say_json(dataclasses.asdict(fetched))
    else:
        common.say(fetched.text)


def _crawl(url: str, limit: int, questions: Sequence[str], source: str | None) -> use_case.Fetched:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from memex.fetch.crawl import crawl

    console = Console(stderr=True)
    columns = ("Fetching", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=limit)
        return crawl(
            common.caller(),
            url,
            limit,
            questions=questions,
            source=source,
            progress=lambda done, expected: bar.update(task, completed=done, total=expected),
        )

"""`memex fetch`."""

import dataclasses
from collections.abc import Sequence

import click

from memex.cli.common import caller, json_option, progress_bar, reply
from memex.fetch import one_page


@click.command()
@click.argument("url")
@click.option("-q", "--question", "questions", multiple=True, help="Show the passages that answer this. May repeat.")
@click.option("--source", metavar="NAME", help="A label to search it by. The default is the site's name.")
@click.option("--crawl", "limit", type=click.IntRange(min=1), metavar="N", help="Index up to N pages of the manual.")
@json_option
def fetch(url: str, questions: Sequence[str], source: str | None, limit: int | None, as_json: bool) -> None:
    """Index a web page and answer questions from it."""
    fetched: one_page.Fetched
    if limit:
        from memex.fetch.many_pages import crawl

        with progress_bar("Fetching") as progress:
            fetched = crawl(caller(), url, limit, questions=questions, source=source, progress=progress)
    else:
        fetched = one_page.fetch(caller(), url, questions=questions, source=source)
    reply(as_json, dataclasses.asdict(fetched), fetched.text)

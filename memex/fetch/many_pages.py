"""Index a whole manual."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from memex import config, index
from memex.caller import Caller
from memex.digest_settings import DigestSettings
from memex.fetch import answers, cache, urls
from memex.fetch.crawler import Crawler
from memex.fetch.errors import FetchError
from memex.fetch.one_page import Fetched, client_for, explained, named, store
from memex.fetch.settings import FetchSettings
from memex.lookup.search import search
from memex.text.budget import clip, plural, size

_SKIPS_SHOWN = 5
_LEAST_FOR_HITS = 512


@dataclass(frozen=True)
class Crawled(Fetched):
    """`ref` and `title` are the first page's; `sections` counts all."""

    pages: int
    skipped: int


def crawl(
    caller: Caller,
    url: str,
    limit: int,
    *,
    questions: Sequence[str] = (),
    source: str | None = None,
    progress: Callable[[int, int], None] = lambda done, expected: None,
) -> Crawled:
    """Index up to `limit` pages under one source, those likeliest to answer `questions` first.

    Each is stored as it comes, so an interruption loses none.
    """
    questions = [question for question in questions if question.strip()]
    settings = config.load(FetchSettings, caller.project.root)
    documents: list[index.Document] = []
    offline = ""
    try:
        with explained(caller, url):
            start = urls.parse(url)
            crawler = Crawler(client_for(caller, settings, start), caller.project.id, start, questions)
            for loaded in islice(crawler.pages(), limit):
                documents.append(store(caller, loaded, documents[0].source if documents else source))
                offline = offline or loaded.offline
                progress(len(documents), min(limit, len(documents) + len(crawler.frontier)))
            if not documents:
                raise FetchError(
                    crawler.stopped or "it lists no page of this site that could be read. Start from a page."
                )
    finally:
        cache.trim(settings.cache_bytes)
    first, sections = documents[0], sum(document.sections for document in documents)
    done = f"Indexed {plural(len(documents), 'page')} ({plural(sections, 'section')}) as source {first.source}."
    budget = config.load(DigestSettings, caller.project.root).budget
    # One site may hold many manuals, so the answer comes from these pages and not from all of the source.
    refs = [document.ref for document in documents]
    weak = answers.unanswered(index.Scope(projects=(first.project,), refs=refs), questions)
    doubt = f"These pages may hold no answer to {named(weak)}." if weak else ""
    text = clip("\n".join(filter(None, [done, offline, doubt, *_left_out(crawler, caller.shell)])), budget // 2) + "\n"
    if questions and budget - size(text) > _LEAST_FOR_HITS:
        text += "\n" + search(caller, questions, within=refs, budget=budget - size(text) - 1).text
    else:
        text += "Ask with `memex search QUESTION`.\n" if caller.shell else "Ask with memex_search.\n"
    return Crawled(text, first.ref, first.source, first.title, sections, len(documents), len(crawler.skipped))


def _left_out(crawler: Crawler, shell: bool) -> list[str]:
    frontier, lines = crawler.frontier, []
    if crawler.stopped:
        lines.append(f"Stopped early: {crawler.stopped}")
    elif frontier:
        option = "--crawl" if shell else "crawl"
        lines.append(f"{plural(len(frontier), 'more page')} found. Raise {option} to read them.")
    if outside := frontier.outside:
        lines.append(f"{plural(outside, 'page')} outside {frontier.folder} left out. Start higher up for those.")
    lines += [f"Skipped {url}: {why}" for url, why in crawler.skipped[:_SKIPS_SHOWN]]
    if len(crawler.skipped) > _SKIPS_SHOWN:
        lines.append(f"Skipped {len(crawler.skipped) - _SKIPS_SHOWN:,} more.")
    return lines

"""Fetch one page, index it, and answer from it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from memex import config, index
from memex.caller import Caller
from memex.digest_settings import DigestSettings
from memex.errors import MemexError, Refused
from memex.extract import Page
from memex.fetch import answers, cache, failed_urls, likely_links, loader, reply, urls
from memex.fetch.client import Client
from memex.fetch.settings import FetchSettings
from memex.text.budget import clip, plural


@dataclass(frozen=True)
class Fetched:
    text: str
    ref: str
    source: str
    title: str
    sections: int


def fetch(caller: Caller, url: str, *, questions: Sequence[str] = (), source: str | None = None) -> Fetched:
    settings = config.load(FetchSettings, caller.project.root)
    with explained(caller, url):
        target = urls.parse(url)
        loaded = loader.load(client_for(caller, settings, target), caller.project.id, target)
        document = store(caller, loaded, source)
    cache.trim(settings.cache_bytes)
    text = _answer(caller, document, loaded, target.fragment, [question for question in questions if question.strip()])
    return Fetched(text, document.ref, document.source, document.title, document.sections)


def client_for(caller: Caller, settings: FetchSettings, start: urls.Target) -> Client:
    """It requests no URL that the user's host would keep the agent from."""

    def check(url: str) -> None:
        if ruling := caller.permissions.url(url):
            raise Refused(replace(ruling, subject=urls.shown(url)).message)

    return Client(settings, check, start)


def store(caller: Caller, loaded: loader.Loaded, source: str | None) -> index.Document:
    """Without a source, a page keeps the one that it had, or takes its site's name."""
    page, earlier = loaded.page, index.find(caller.project.id, loaded.origin)
    source = (source or "").strip() or (earlier.source if earlier else loaded.origin.split("/")[2])
    meta = {"name": page.name} if page.name else {}
    title = page.title or loaded.origin
    return index.put(index.Draft(caller.project.id, loaded.origin, source, index.PAGE, title, page.markdown, meta))


@contextmanager
def explained(caller: Caller, url: str) -> Iterator[None]:
    """Name the URL in a failure, point to what is still stored, and let hooks know."""
    try:
        yield
    except MemexError as error:
        failed_urls.note_failure(url)
        raise type(error)(f"Cannot fetch {urls.shown(url)}: {error}{_earlier(caller, url)}") from None
    failed_urls.note_success(url)


def _earlier(caller: Caller, url: str) -> str:
    try:
        document = None if caller.permissions.url(url) else index.find(caller.project.id, urls.parse(url).origin)
    except MemexError:
        return ""
    return f" The earlier copy is still indexed as {document.ref}." if document else ""


def _answer(
    caller: Caller, document: index.Document, loaded: loader.Loaded, fragment: str, questions: Sequence[str]
) -> str:
    notes = [note for note in (loaded.offline, *loaded.page.gaps) if note]
    first = answers.for_fragment(document, loaded.page, fragment) if fragment else None
    if fragment and not first:
        notes.append(f"The page has no {clip(urls.shown(f'#{fragment}'), 60)}.")
    frame = reply.Frame(document, config.load(DigestSettings, caller.project.root).budget, caller.shell, notes)
    found, unmatched, weak = answers.for_questions(document, questions)
    frame = _with_leads(frame, loaded.page, unmatched, weak)
    if not first and (text := reply.whole(frame, loaded.page.markdown)):
        return text
    if first:
        is_long = len(first.text) > frame.room // 2
        found = [first, *(passage for passage in found if passage.ref != first.ref or is_long)]
    if found:
        return reply.passages(frame, found)
    return reply.outline(frame, index.outline(document.ref), loaded.page.markdown)


def _with_leads(frame: reply.Frame, page: Page, unmatched: Sequence[str], weak: Sequence[str]) -> reply.Frame:
    """Say which questions the page does not answer, and give the links that may."""
    if not (unanswered := [*unmatched, *weak]):
        return frame
    is_hub = likely_links.is_link_list(page.markdown)
    links = likely_links.likeliest(page, frame.document.origin, unanswered, is_hub=is_hub)
    if is_hub:
        notes = [f"This page is a list of links, and likely holds no answer to {named(unanswered)}."]
    else:
        notes = [f"Nothing on the page matches {named(unmatched)}."] if unmatched else []
        notes += [f"The page may hold no answer to {named(weak)}: its best match is weak."] if weak else []
    crawl = "add `--crawl 10`" if frame.shell else "call again with crawl=10"
    folder = frame.document.origin.rpartition("/")[0]
    if links:
        notes.append(f"Fetch one of the links below, or {crawl} to follow the likeliest first.")
    elif any(link.startswith(f"{folder}/") and link != frame.document.origin for link in page.links):
        notes.append(f"To look in the pages that it links to, {crawl}.")
    return replace(frame, notes=[*frame.notes, *notes], links=links)


def named(questions: Sequence[str]) -> str:
    others = f" and {plural(len(questions) - 1, 'other question')}" if len(questions) > 1 else ""
    return f"{clip(questions[0], 80)!r}{others}"

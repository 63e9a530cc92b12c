"""Reading a whole manual politely: one request at a time, with pauses, where robots.txt allows."""

import time
from collections import deque
from collections.abc import Iterator, Sequence

import httpx
from protego import Protego

from memex.errors import MemexError, Refused
from memex.fetch import loader, urls
from memex.fetch.client import AGENT, Client
from memex.fetch.deadline import Deadline
from memex.fetch.errors import FetchError, ServerError, Throttled, Unreachable
from memex.fetch.frontier import Frontier, is_listing

_SITEMAPS = 20
_ROBOTS_BYTES = 512_000
_FAILURES_IN_A_ROW = 20


class Crawler:
    def __init__(self, client: Client, project: str, start: urls.Target, questions: Sequence[str]) -> None:
        """Reads the start, and raises if that fails."""
        self.skipped: list[tuple[str, str]] = []
        """Each URL that gave no page, and why."""
        self.stopped = ""
        self._project, self._start, self._robots = project, start, Protego.parse("")
        self._client = client
        self.first = loader.load(self._client, project, start)
        # The origin is masked, so its query may be of no use for a request.
        home = urls.parse(self.first.origin).url.copy_with(query=None)
        self.frontier = Frontier(home, self.first.page.links, questions)
        self.frontier.describe(self.first.page.labels)
        self._user_check = client.check

    def pages(self) -> Iterator[loader.Loaded]:
        """The start, what llms.txt and sitemaps list, then whatever those pages link to."""
        is_list = is_listing(self._start.url)
        if not is_list or self._start.url.path.endswith("llms.txt"):
            yield self.first
        try:
            self._read_robots()
            self._client.check = self._check
            self._discover(is_list)
            yield from self._follow()
        except (Throttled, Unreachable) as error:
            self.stopped = str(error)

    def _follow(self) -> Iterator[loader.Loaded]:
        origins, failures = {self.first.origin}, 0
        while self.frontier:
            url = self.frontier.pop()
            try:
                loaded = self._load(url)
            except Throttled:
                raise
            except MemexError as error:
                self.skipped.append((urls.shown(str(url)), str(error)))
                failures += isinstance(error, FetchError)
                if failures >= _FAILURES_IN_A_ROW:
                    self.stopped = f"{failures} pages in a row failed."
                    return
                continue
            failures = 0
            self.frontier.add(loaded.page.links)
            if loaded.origin not in origins:
                origins.add(loaded.origin)
                yield loaded

    def _check(self, url: str) -> None:
        self._user_check(url)
        if not (on_site := self.frontier.on_site([url])):
            raise Refused("it leads to another site.")
        if not self._robots.can_fetch(str(on_site[0]), AGENT):
            raise Refused("robots.txt asks crawlers to keep out.")

    def _pause(self) -> None:
        delay = self._robots.crawl_delay(AGENT) or 0
        if delay > self._client.settings.timeout:
            raise Throttled(f"robots.txt asks for {delay:g} s between requests. Fetch single pages instead.")
        time.sleep(max(self._client.settings.crawl_delay, delay))

    def _load(self, url: httpx.URL) -> loader.Loaded:
        self._check(str(url))
        self._pause()
        loaded = loader.load(self._client, self._project, urls.Target(url, login=self._start.login))
        self.frontier.describe(loaded.page.labels)
        return loaded

    def _read_robots(self) -> None:
        self._pause()
        try:
            answer = self._client.get(self.frontier.start.join("/robots.txt"), Deadline(self._client.settings.timeout))
        except (Throttled, Unreachable):
            raise
        except ServerError as error:
            # RFC 9309 has a crawler take a failing robots.txt for one that forbids everything.
            raise Throttled(f"robots.txt cannot be read, as {error}") from None
        except MemexError:
            return
        self._robots = Protego.parse(answer.body[:_ROBOTS_BYTES].decode("utf-8-sig", "replace"))

    def _discover(self, from_list: bool) -> None:
        links = self.first.page.links
        if from_list:
            self._read_listings(links, anywhere=True)
            return
        folders = [str(self.frontier.start.copy_with(path=path)) for path in dict.fromkeys((self.frontier.folder, "/"))]
        self._read_listings([f"{folder}llms.txt" for folder in folders])
        self.frontier.add(links)
        self._read_listings([*self._robots.sitemaps, *(f"{folder}sitemap.xml" for folder in folders)])

    def _read_listings(self, links: Sequence[str], *, anywhere: bool = False) -> None:
        pending, read = deque(self.frontier.on_site(links)), 0
        while pending:
            url = pending.popleft()
            if not (is_listing(url) or str(url) in self._robots.sitemaps or url.path.endswith((".xml", ".xml.gz"))):
                self.frontier.add([str(url)], anywhere=anywhere)
            elif self.frontier.is_new(url) and (read := read + 1) <= _SITEMAPS:
                try:
                    pending.extend(self.frontier.on_site(self._load(url).page.links))
                except Throttled:
                    raise
                except MemexError:
                    continue  # most sites have no such list

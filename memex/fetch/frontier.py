"""Which pages belong to a manual, and which of them to read next."""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence

import httpx

from memex.errors import BadInput
from memex.fetch import likely_links, urls

_NOT_A_PAGE = re.compile(
    r"\.(png|jpe?g|gif|svg|webp|avif|ico|css|m?js|map|woff2?|ttf|mp[34]|webm|zip|gz|tgz|bz2|xz|zst|tar|jar|whl"
    r"|epub|exe|msi|dmg|deb|rpm|inv)$|/_sources/|/(log|sign)[_-]?(out|in)/?$|/llms-full\.txt$",
    re.I,
)
_REPEATS_OTHERS = re.compile(r"/(genindex[^/]*|search|print|all|index-all)\.html$|/(_modules|src|src-html|class-use)/")


def is_listing(url: httpx.URL) -> bool:
    return bool(re.search(r"/(llms\.txt|[^/]*sitemap[^/]*\.(xml|txt)(\.gz)?)$", url.path))


class Frontier:
    """The pages on the start's server that are in its folder or below."""

    def __init__(self, start: httpx.URL, links: Iterable[str], questions: Sequence[str] = ()) -> None:
        self.start, self._questions = start, deque(questions)
        self.folder = start.path[: start.path.rfind("/") + 1]
        if self.folder == "/" and any(link.startswith(f"{start}/") for link in links):
            self.folder = f"{start.path}/"  # /docs, on a site that leaves out the last slash
        self.outside = 0
        self._labels: dict[tuple[str, bytes], dict[str, None]] = {}
        self._seen = {_page(start)}
        self._soon: deque[httpx.URL] = deque()
        self._last: deque[httpx.URL] = deque()

    def __len__(self) -> int:
        return len(self._soon) + len(self._last)

    def on_site(self, links: Iterable[str]) -> list[httpx.URL]:
        found = []
        for link in links:
            try:
                url = urls.parse(link).url
            except BadInput:
                continue
            if (url.host, url.port) == (self.start.host, self.start.port):
                found.append(url.copy_with(scheme=self.start.scheme))
        return found

    def add(self, links: Iterable[str], *, anywhere: bool = False) -> None:
        for url in self.on_site(links):
            if _NOT_A_PAGE.search(url.path) or not self.is_new(url):
                continue
            if anywhere or url.path.startswith(self.folder):
                (self._last if url.query or _REPEATS_OTHERS.search(url.path) else self._soon).append(url)
            else:
                self.outside += 1

    def is_new(self, url: httpx.URL) -> bool:
        """True the first time that it is asked about a page."""
        known = len(self._seen)
        self._seen.add(_page(url))
        return len(self._seen) > known

    def describe(self, labels: Mapping[str, str]) -> None:
        """Note what a page calls its links."""
        for link, label in labels.items() if self._questions else ():
            for url in self.on_site([link]):
                self._labels.setdefault(_page(url), {})[label] = None

    def pop(self) -> httpx.URL:
        """The page likeliest to answer, for each question in turn. Otherwise the first that was found."""
        queue = self._soon or self._last
        for _ in range(len(self._questions)):
            self._questions.rotate(-1)
            labels = {str(url): " ".join(self._labels.get(_page(url), ())) for url in queue}
            if links := likely_links.ranked(labels, [self._questions[-1]]):
                queue.remove(url := httpx.URL(links[0]))
                return url
        return queue.popleft()


def _page(url: httpx.URL) -> tuple[str, bytes]:
    """One name for guide, guide/, guide/index.html and guide.md."""
    return re.sub(r"(/index)?(\.html?)?(\.md)?/?$", "", url.path, count=1), url.query

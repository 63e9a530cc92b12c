"""Downloading a URL, converting it, masking its secrets and caching the result."""

import re
import time
from dataclasses import dataclass

from memex.errors import BadInput
from memex.extract import child, convert, is_document
from memex.extract.page import Page
from memex.fetch import cache, urls
from memex.fetch.client import Answer, Client, redirected
from memex.fetch.deadline import Deadline
from memex.fetch.errors import FetchError, Unreachable
from memex.search import dates
from memex.text.secrets import mask

_OBSTACLES = {
    "login": "it is a login page. Use a tool that is signed in, or save the page from a browser and index the file.",
    "script": (
        "it is an empty shell that JavaScript fills in. "
        "Try the site's /llms.txt, its API or its source repository, or use a browser tool."
    ),
    "robot": "the site checks for a real browser. Save the page from a browser and index the file.",
    "refresh": "its redirects go round in a loop. Open it in a browser.",
}
_LOGIN_PATH = re.compile(r"/(log-?in|sign[_-]?in|sso|saml2?|authorize)(?![\w-])", re.I)
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_REFRESHES = 3
_LIGHT_BYTES = 4096
"""A text this small is converted sooner than a child process starts."""


@dataclass(frozen=True)
class Loaded:
    origin: str
    page: Page
    offline: str = ""
    """Why this is an earlier copy, and how old it is."""


def load(client: Client, project: str, target: urls.Target) -> Loaded:
    key = f"{target.url} {target.login}"
    earlier = cache.load(project, key)
    try:
        copy, may_keep = _download(client, target, earlier)
    except Unreachable as error:
        if not earlier:
            raise
        client.check(earlier.url)
        cause = re.split(r"\. [A-Z]", str(error))[0]
        note = f"Offline: {cause}. This is the cached copy from {dates.age(time.time() - earlier.checked)}."
        return Loaded(_origin(target, earlier.url), earlier.page, note)
    if may_keep:
        cache.save(project, key, copy)
    return Loaded(_origin(target, copy.url), copy.page)


def _origin(target: urls.Target, final: str) -> str:
    """A page is stored under the URL where its redirects end, so that two ways to it give one document.

    That fails for a signed URL, which differs each time, and for GitHub's raw files, which have no anchors.
    """
    return target.origin if "?" in final or urls.raw_file(target.url) != target.url else final


def _download(client: Client, target: urls.Target, earlier: cache.Copy | None) -> tuple[cache.Copy, bool]:
    deadline, url = Deadline(client.settings.timeout), target.url
    for _ in range(min(_REFRESHES, client.settings.redirects) + 1):
        answer = client.get(url, deadline, earlier)
        if answer.unchanged and earlier:
            return earlier._replace(checked=time.time()), True
        page = _converted(answer, deadline)
        if page.obstacle != "refresh":
            break
        url = redirected(answer.url, page.links[0])
    _require_content(page, target, answer)
    found = {ask: answer.headers.get(told, "") for told, ask in _VALIDATORS.items()}
    usable = {ask: value for ask, value in found.items() if value and value.isascii()}
    secrets = target.secrets + urls.Target(answer.url).secrets
    copy = cache.Copy(urls.masked(str(answer.url)), _masked(page, secrets), time.time(), usable)
    return copy, "no-store" not in answer.headers.get("cache-control", "").lower()


def _converted(answer: Answer, deadline: Deadline) -> Page:
    name = answer.url.path.rstrip("/").rpartition("/")[2]
    request = (answer.body, name, answer.headers.get("content-type", ""), str(answer.url))
    is_light = len(answer.body) <= _LIGHT_BYTES and not is_document(answer.body)
    try:
        page = convert(*request) if is_light else child.run(deadline.left, convert, *request)
    except TimeoutError:
        raise deadline.passed("its text was being extracted") from None
    except (BadInput, child.Stopped, RecursionError, ValueError) as error:
        reason = error if isinstance(error, BadInput) else "its content could not be read"
        raise FetchError(f"{reason}. Save it with `curl -o FILE` and open it with another tool.") from None
    return page._replace(title=page.title or name or answer.url.netloc.decode())


def _require_content(page: Page, target: urls.Target, answer: Answer) -> None:
    sent_to_login = _LOGIN_PATH.search(answer.url.path) and not _LOGIN_PATH.search(target.url.path)
    if obstacle := "login" if sent_to_login and len(page.markdown) < 1500 else page.obstacle:
        raise FetchError(_OBSTACLES[obstacle])
    if not page.markdown.strip():
        raise FetchError("the page has no text. Check the URL, or open it in a browser.")


def _masked(page: Page, secrets: list[str]) -> Page:
    markdown = mask(urls.without(page.markdown, secrets))
    # A label or the opening words of a place may end in the middle of a secret, where no pattern would know it.
    has_secrets = markdown != page.markdown
    links = [link for link in page.links if urls.masked(urls.without(link, secrets)) == link]
    safe = set(links)
    labels = {
        link: mask(urls.without(label, secrets)) if not has_secrets or label in markdown else ""
        for link, label in page.labels.items()
        if link.partition("#")[0] in safe and "=" not in link.partition("#")[2]
    }
    return page._replace(
        labels=labels,
        title=mask(urls.without(page.title, secrets)),
        name=mask(page.name),
        markdown=markdown,
        links=links,
        places={name: (anchor, "" if has_secrets else words) for name, (anchor, words) in page.places.items()},
    )

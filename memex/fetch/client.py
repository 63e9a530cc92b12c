"""A GET with its redirects and retries, each hop checked before it is made."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import httpx
import urllib3

from memex import __version__
from memex.errors import BadInput, Refused
from memex.fetch import addresses, cache, compression, transport, urls
from memex.fetch.deadline import Deadline
from memex.fetch.errors import FetchError, ServerError, Throttled
from memex.fetch.settings import FetchSettings
from memex.text.budget import clip
from memex.text.secrets import mask

AGENT = "memex"
_HEADERS = {
    "User-Agent": f"{AGENT}/{__version__}",
    "Accept": "text/markdown, text/html;q=0.9, application/json;q=0.8, text/plain;q=0.8, */*;q=0.5",
    "Accept-Encoding": compression.ACCEPTED,
}
_RETRIES = 2


@dataclass(frozen=True)
class Answer:
    url: httpx.URL
    """Where the redirects ended."""
    headers: httpx.Headers
    body: bytes
    unchanged: bool = False


class Client:
    """For one fetch or one crawl. Once it has been to a public address, it goes to no private one."""

    def __init__(self, settings: FetchSettings, check: Callable[[str], None], start: urls.Target) -> None:
        """`check` raises if a URL must not be requested. The login of `start` goes to that server alone."""
        self.settings = settings
        self.check = check
        self._start = start
        self._cookies = httpx.Cookies()
        self._public_only = False

    def get(self, url: httpx.URL, deadline: Deadline, earlier: cache.Copy | None = None) -> Answer:
        self.check(str(url))
        url = urls.raw_file(url)
        visited: list[httpx.URL] = []
        # A site may redirect back to the same URL once, after setting a cookie.
        while visited.count(url) < 2:
            if len(visited) > self.settings.redirects:
                raise Refused(
                    f"it redirects more than the limit of {self.settings.redirects} times. "
                    "Use the final URL, or raise `redirects` under [fetch]."
                )
            visited.append(url)
            conditions = earlier.validators if earlier and earlier.url == urls.masked(str(url)) else {}
            for retries in range(_RETRIES, -1, -1):
                response, body = self._send(url, conditions, deadline)
                if not retries or (pause := _retry_after(response)) is None or pause + 0.5 > deadline.left:
                    break
                time.sleep(pause)
            if response.is_success or (response.status_code == 304 and conditions):
                return Answer(url, response.headers, body, unchanged=response.status_code == 304)
            if not response.has_redirect_location:
                raise _status_error(response, self._quoted(body, url))
            url = redirected(url, response.headers["location"])
        raise FetchError("its redirects go round in a loop. It may need a login: open it in a browser.")

    def _quoted(self, body: bytes, url: httpx.URL) -> str:
        secrets = self._start.secrets + urls.Target(url).secrets
        text = urls.without(" ".join(body.decode(errors="replace").split()), secrets)
        return f", and said (quoted) {clip(mask(text), 240)!r}" if text else ""

    def _send(self, url: httpx.URL, conditions: Mapping[str, str], deadline: Deadline) -> tuple[httpx.Response, bytes]:
        self.check(str(url))
        if not deadline.left:
            raise deadline.passed("following redirects")
        route = addresses.route(url, public_only=self._public_only, seconds=deadline.left)
        self._public_only |= route.public
        request = httpx.Request("GET", url, headers={**_HEADERS, **conditions}, cookies=self._cookies)
        if self._start.login and urls.same_server(self._start.url, url):
            request = next(httpx.BasicAuth(*self._start.login).auth_flow(request))
        response, body = transport.send(request, route, self.settings, deadline)
        response.request = request
        self._cookies.extract_cookies(response)
        return response, body


def redirected(url: httpx.URL, location: str) -> httpx.URL:
    try:
        return urls.parse(str(url.join(location))).url
    except (BadInput, httpx.InvalidURL, ValueError):
        raise Refused("it redirects to something that is not an http or https URL. Open it in a browser.") from None


def _retry_after(response: httpx.Response) -> float | None:
    with suppress(urllib3.exceptions.InvalidHeader, OverflowError, ValueError):
        if response.status_code in (429, 503):
            return urllib3.Retry().parse_retry_after(response.headers.get("retry-after", ""))
    return None


def _status_error(response: httpx.Response, said: str) -> FetchError:
    status = response.status_code
    answered = f"the server answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip() + said
    pause = _retry_after(response)
    if status == 429 or pause is not None:
        return Throttled(f"{answered}. Try again {f'in {pause:.0f} s' if pause else 'later'}.")
    if response.is_server_error:
        return ServerError(f"{answered}. Try again later.")
    advice = {
        401: "The page needs a login: use a tool that has one, or save the page from a browser and index the file.",
        403: "The page needs a login or turns programs away: save it from a browser and index the file.",
        404: "Check the URL, or fetch the site's index to find where the page is.",
        407: "Put the proxy's login in the proxy variable.",
        410: "Fetch the site's index to find what replaced the page.",
    }
    return FetchError(f"{answered}. {advice.get(status, 'Check the URL.')}")

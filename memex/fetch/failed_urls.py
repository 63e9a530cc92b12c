"""URLs that memex could not fetch in the last hour, so that a hook lets the agent try another way."""

from memex.session import marks

REMEMBERED_SECONDS = 3600
_GROUP = "failed fetches"


def recently_failed(url: str) -> bool:
    return marks.age(_GROUP, _page(url)) < REMEMBERED_SECONDS


def note_failure(url: str) -> None:
    marks.renew(_GROUP, _page(url))


def note_success(url: str) -> None:
    marks.take(_GROUP, _page(url))


def clear() -> None:
    marks.clear(_GROUP)


def _page(url: str) -> str:
    """`curl example.com` and the https://example.com/ that memex tried are one page."""
    return url.strip().partition("#")[0].split("://", 1)[-1].rstrip("/")

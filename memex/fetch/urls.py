"""URLs as people and agents write them."""

import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

import httpx

from memex.errors import BadInput
from memex.text.budget import clip, utf8
from memex.text.secrets import mask

_GITHUB_BLOB = re.compile(r"(https?)://(?:www\.)?github\.com/([^/]+/[^/]+)/(?:blob|raw)/([^?]+)")
_SECRET_PARAMETER = re.compile(
    r"([?&;#](?:[\w.-]{0,40}(?:token|secret|password|passwd|signature|credential|(?:api|access)[_-]?key)"
    r"|sig|pwd|pass|auth|jwt|j?session_?id|(?:key|code)(?==[\w%.~-]{20}))=)([^&#\s]+)",
    re.I,
)
_LOCAL = re.compile(r"(localhost|[\d.]+|\[[\da-f:]+\])(:\d+)?(/|$)|[\w-]+:\d+(/|$)", re.I)


@dataclass(frozen=True)
class Target:
    url: httpx.URL = field(repr=False)
    """Without its login and its fragment."""
    fragment: str = ""
    login: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def origin(self) -> str:
        """The URL as it is stored and shown."""
        return masked(str(self.url))

    @property
    def secrets(self) -> list[str]:
        """What a page might echo from this URL. A short value would match ordinary words."""
        values = [match[2] for match in _SECRET_PARAMETER.finditer(str(self.url))] + list((self.login or ())[1:])
        return [form for value in values if len(value) >= 8 for form in dict.fromkeys((value, unquote(value)))]


def masked(url: str) -> str:
    """`url` without its login, and with the value of any parameter such as `token` masked, whatever it looks like."""

    def hide(parameter: re.Match[str]) -> str:
        # Two pages of one listing must stay two origins.
        is_position = re.search("page|next|cursor|continu", parameter[1], re.I) and parameter[2][0] != "["
        return f"{parameter[1]}[masked{f'-{zlib.crc32(utf8(parameter[2])):x}' if is_position else ''}]"

    return mask(_SECRET_PARAMETER.sub(hide, re.sub(r"(^|//)[^/?#\s]*@", r"\1", url)))


def shown(text: str) -> str:
    """Any text given as a URL, made fit for a message."""
    return clip(" ".join(masked(re.sub(r"//[^/:@]*:(?!\d+[/?#])\S*@", "//", text[:4000].strip())).split()), 200)


def parse(text: str) -> Target:
    text = text.strip().removeprefix("<").removesuffix(">")
    with suppress(UnicodeError):
        text = text.encode("utf-8", "surrogateescape").decode()  # as an argument arrives in an ASCII locale
    if not re.match(r"[a-z][a-z\d+.-]*:(?!\d+(/|$))", text, re.I) and re.match(r"[\w\[]", text):
        text = f"{'http' if _LOCAL.match(text) else 'https'}://{text}"
    try:
        url = httpx.URL(text)
        is_valid = bool(url.host) and (url.port or 0) < 65_536 and "%" not in url.host.partition(":")[0]
    except (httpx.InvalidURL, ValueError):
        raise BadInput("this is not a URL. Give one such as https://example.com/docs.") from None
    if url.scheme not in ("http", "https"):
        raise BadInput("only http and https URLs can be fetched. For a local file, use memex's index.")
    if not is_valid:
        raise BadInput("this URL has no valid host. Give one such as https://example.com/docs.")
    login = (url.username, url.password) if url.userinfo else None
    bare = url.copy_with(userinfo=b"", fragment=None, raw_path=url.raw_path)
    return Target(bare, unquote(text.partition("#")[2]), login)


def raw_file(url: httpx.URL) -> httpx.URL:
    """Where the file itself is, if `url` is GitHub's page about a file."""
    if blob := _GITHUB_BLOB.match(str(url)):
        return httpx.URL(f"{blob[1]}://raw.githubusercontent.com/{blob[2]}/{blob[3]}")
    return url


def same_server(one: httpx.URL, other: httpx.URL) -> bool:
    """Whether a login meant for `one` may go to `other`."""
    is_upgrade = (one.scheme, other.scheme) == ("http", "https") and one.port is None
    return (one.host, one.port) == (other.host, other.port) and (one.scheme == other.scheme or is_upgrade)


def without(text: str, secrets: list[str]) -> str:
    """`text` with a URL's secrets masked, wherever a server has repeated them."""
    for secret in secrets:
        text = text.replace(secret, "[masked]")
    return text

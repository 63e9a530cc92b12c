"""Reading a body as what it is."""

import html
import re
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit

from memex.errors import BadInput
from memex.extract import html_to_markdown, pdf
from memex.extract.json_sections import json_to_markdown
from memex.extract.page import Page
from memex.fetch import charsets
from memex.fetch.errors import FetchError
from memex.text import encoding

_MARKDOWN_NAME = re.compile(r".*\.(md|mdx|markdown)|llms(-\w+)?\.txt", re.I)
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)\b", re.I | re.S
)
_UNSPECIFIC = ("", "application/octet-stream", "binary/octet-stream", "application/gzip", "application/x-gzip")
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
_MEDIA = {"image": "an image", "audio": "a sound file", "video": "a video", "font": "a font"}
_ALSO_TYPESCRIPT = "video/mp2t"
"""What most servers call a file that ends in .ts."""


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _not_text(what: str) -> FetchError:
    return FetchError(f"it is {what}, which has no text to index. Save it with `curl -o FILE` and open the file.")


def refuse_media(content_type: str) -> None:
    """Spare the download when the header already tells."""
    kind = _media_type(content_type)
    if kind != _ALSO_TYPESCRIPT and (what := _MEDIA.get(kind.partition("/")[0])):
        raise _not_text(what)


def is_pdf(body: bytes) -> bool:
    return body[:1024].lstrip().startswith(b"%PDF-")


def read(body: bytes, content_type: str, url: str) -> Page:
    address = urlsplit(url)
    name = PurePosixPath(unquote(address.path)).name or address.netloc
    kind = _media_type(content_type)
    if is_pdf(body):
        return _pdf(body, name)
    if body.startswith(_PICTURES):
        raise _not_text("an image")
    if encoding.is_binary(body) and body[:8192].count(0) > (2 if kind.startswith("text/") else 0):
        raise _not_text("a binary file")
    text = charsets.decode(body, content_type)
    if text.lstrip()[:1] in ("{", "[") and (markdown := json_to_markdown(text)):
        return Page(name, markdown)
    if _is_html(text, kind, name):
        return html_to_markdown(text, url)
    if "markdown" in kind or _MARKDOWN_NAME.fullmatch(name):
        return _markdown(text, name, url)
    if kind.endswith("xml") or text.lstrip().startswith("<?xml"):
        return _xml(text, name)
    return Page(name, text, name=name if "." in name.strip(".") and address.path.strip("/") else "page.txt")


def _pdf(body: bytes, name: str) -> Page:
    try:
        title, text = pdf.extract(body)
    except BadInput as error:
        raise FetchError(f"{error}. Save it with `curl -o FILE` and open it with another tool.") from None
    return Page(title or name, text)


def _is_html(text: str, kind: str, name: str) -> bool:
    if kind in ("text/html", "application/xhtml+xml"):
        # Many servers give this type to whatever they send.
        return bool(re.search(r"<[a-zA-Z!]|&#?\w+;", text))
    if kind in _UNSPECIFIC and name.lower().endswith((".html", ".htm")):
        return True
    # As plain text, a file such as index.html is being shown as source.
    may_be = kind in _UNSPECIFIC or kind.endswith("xml") or (kind == "text/plain" and "." not in name)
    return may_be and bool(_HTML_START.match(text[:4096]))


def _markdown(text: str, name: str, url: str) -> Page:
    from memex.extract.sections import front_matter

    links = []
    for inline, bare in re.findall(r"\]\(<?([^\s()<>]+)|(https?://[^\s()<>]+)", text):
        with suppress(ValueError):
            links.append(urljoin(url, inline or bare).partition("#")[0])
    heading = re.search(r"(?m)^# +(.+?)(?: \{#\S+\})?$", text[:4000].partition("```")[0])
    return Page(front_matter(text).get("title") or (heading[1] if heading else name), text, tuple(dict.fromkeys(links)))


def _xml(text: str, name: str) -> Page:
    from lxml import etree

    is_sitemap = re.search(r"<(?:urlset|sitemapindex)\b", text[:2000])
    links = re.findall(r"<loc>\s*(?:<!\[CDATA\[)?([^<\s]+?)(?:\]\]>)?\s*</loc>", text) if is_sitemap else []
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, strip_cdata=False)
    with suppress(etree.XMLSyntaxError):
        tree = etree.fromstring(text.lstrip().encode(), parser).getroottree()
        text = etree.tostring(tree, encoding="unicode", pretty_print=True)
    return Page(name, text, tuple(map(html.unescape, links)), name="page.xml")

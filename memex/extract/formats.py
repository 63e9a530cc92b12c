"""The one converter: a file's or a response's bytes to a Page, by what they are."""

import html
import json
import re
from contextlib import suppress
from urllib.parse import urljoin

from memex.errors import BadInput
from memex.extract import notebook, openapi, pdf
from memex.extract.json_sections import json_to_markdown
from memex.extract.page import LONGEST_LABEL, Page
from memex.extract.sections import front_matter
from memex.text import encoding, lines, markdown

HTML = (".html", ".htm", ".xhtml")
NOTEBOOK = ".ipynb"
OFFICE = (".docx", ".docm", ".dotx", ".xlsx", ".xlsm", ".xltx", ".pptx", ".pptm", ".ppsx", ".potx")
DOCUMENTS = (".pdf", *OFFICE)
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
"""How Office's old formats begin, and an encrypted file in the new ones."""
_OFFICE_ZIP = re.compile(rb"PK\x03\x04.{26}(?:\[Content_Types\]|(?:_rels|docProps|customXml|word|xl|ppt)/)", re.S)
_OUTPUT = (".log", ".out", ".err")
_MARKDOWN_NAME = re.compile(r".*\.(md|mdx|markdown)|llms(-\w+)?\.txt", re.I)
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)\b", re.I | re.S
)
_UNSPECIFIC = ("", "application/octet-stream", "binary/octet-stream", "application/gzip", "application/x-gzip")
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
_CONTROL = re.compile(rb"[\x01-\x06\x0e-\x1a]")
_LINKED_CHARACTERS = 4_000_000
"""Links to follow are looked for this far, so that a whole manual in one file is read within the time limit."""
_ENTRY = re.compile(r"[^\n)]*\)((?::| [-–—]) [^\n\[]*)")
_ESCAPED = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")


def is_document(start: bytes) -> bool:
    """Whether data that begins so needs a parser that may be slow."""
    return _is_pdf(start) or start.startswith(COMPOUND_FILE) or bool(_OFFICE_ZIP.match(start))


def is_binary(start: bytes) -> bool:
    """Whether data that begins so is not text. A stray NUL, or the output of `find -print0`, still is."""
    return encoding.is_binary(start) and (start.count(0) * 5 > len(start) or bool(_CONTROL.search(start)))


def convert(data: bytes, name: str, content_type: str = "", url: str = "") -> Page:
    """Raises BadInput with a reason such as "it is an image". With no `url`, `data` is a local file."""
    if _is_pdf(start := data[: encoding.SAMPLE_BYTES]):
        return pdf.convert(data)
    # Under an Office name, a web server may send a viewer or a login page.
    is_office = name.lower().endswith(OFFICE) and (not url or data.startswith(b"PK") or is_binary(start))
    if is_office or is_document(start):
        from memex.extract import office

        return office.convert(data)
    if data.startswith(_PICTURES):
        raise BadInput("it is an image")
    if is_binary(start):
        raise BadInput("it is binary")
    if url or name.lower().endswith(HTML):
        text = _labelled_text(data, content_type)
    else:
        text = lines.text_of(data) if name.lower().endswith(_OUTPUT) else encoding.decode(data)
    # A static library or an installer opens like text and goes on as something else.
    if text.count("\0") * 20 > len(text) and _CONTROL.search(text.encode("ascii", "ignore")):
        raise BadInput("it is binary")
    if name.lower().endswith(NOTEBOOK) and (page := notebook.to_markdown(text)):
        return page
    return _fetched(text, name, media_type(content_type), url) if url else _local(text, name)


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def html_to_markdown(text: str, url: str = "") -> Page:
    """The content of an HTML page without its navigation. Links are resolved against `url`."""
    from memex.extract.html.convert import convert

    return convert(text, url)


def _is_pdf(start: bytes) -> bool:
    return start[:1024].lstrip().startswith(b"%PDF-")


def _labelled_text(data: bytes, content_type: str) -> str:
    from chardet.registry import lookup_encoding
    from w3lib import encoding as web

    # Many servers call everything Latin-1 or UTF-8. So a label is only a candidate, beside Unicode and the page's own.
    sent = web.http_content_type_encoding(content_type)
    labels = [sent, web.html_body_declared_encoding(data[:16_384])] if sent in (None, "utf-8", "cp1252") else [sent]
    named = tuple(label for label in labels if label and lookup_encoding(label))
    return re.sub(r"\r\n?", "\n", encoding.decode(data, named))


def _local(text: str, name: str) -> Page:
    """Other than HTML, a local file keeps its own lines, since an agent goes on to read and edit it."""
    # A template or an application's shell has no content but its markup.
    if name.lower().endswith(HTML) and (page := html_to_markdown(text)).markdown.strip():
        return page
    if name.lower().endswith((".json", ".jsonl", ".ndjson", ".jsonc")) and "\\u" in text:
        text = _ESCAPED.sub(lambda found: found[0] if found[0] == "\\\\" else json.loads(f'"{found[0]}"'), text)
    return Page("", text, name=name)


def _fetched(text: str, name: str, kind: str, url: str) -> Page:
    if page := openapi.to_markdown(text):
        return page
    if text.lstrip()[:1] in ("{", "[") and (laid_out := json_to_markdown(text)):
        return Page("", laid_out)
    if _is_html(text, kind, name):
        return html_to_markdown(text, url)
    if "markdown" in kind or _MARKDOWN_NAME.fullmatch(name):
        return _markdown(text, url)
    if kind.endswith("xml") or text.lstrip().startswith("<?xml"):
        return _xml(text)
    return Page("", text, name=name if "." in name.strip(".") else "page.txt")


def _is_html(text: str, kind: str, name: str) -> bool:
    if kind in ("text/html", "application/xhtml+xml"):
        # Many servers give this type to whatever they send.
        return bool(re.search(r"<[a-zA-Z!]|&#?\w+;", text))
    if kind in _UNSPECIFIC and name.lower().endswith(HTML):
        return True
    # As plain text, a file such as index.html is being shown as source.
    may_be = kind in _UNSPECIFIC or kind.endswith("xml") or (kind == "text/plain" and "." not in name)
    return may_be and bool(_HTML_START.match(text[:4096]))


def _markdown(text: str, url: str) -> Page:
    linked = text[:_LINKED_CHARACTERS]
    found = [(link.target, link.start, link.label) for link in markdown.links(linked) if link.kind != "image"]
    found += [(bare[0], bare.start(), "") for bare in re.finditer(r"(?<![(<])https?://[^\s()<>]+", linked)]
    labels: dict[str, str] = {}
    for target, start, label in found:
        # In llms.txt, a description follows each link.
        entry = _ENTRY.match(text, start, start + 2 * LONGEST_LABEL)
        with suppress(ValueError):
            labels.setdefault(urljoin(url, target), " ".join(f"{label}{entry[1] if entry else ''}".split()))
    links = tuple(dict.fromkeys(link.partition("#")[0] for link in labels))
    heading = next((heading.title for heading in markdown.headings(text[:4000]) if heading.level == 1), "")
    return Page(front_matter(text).get("title") or heading, text, links, labels=labels)


def _xml(text: str) -> Page:
    from lxml import etree

    is_sitemap = re.search(r"<(?:urlset|sitemapindex)\b", text[:2000])
    links = re.findall(r"<loc>\s*(?:<!\[CDATA\[)?([^<\s]+?)(?:\]\]>)?\s*</loc>", text) if is_sitemap else []
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, strip_cdata=False)
    with suppress(etree.XMLSyntaxError):
        tree = etree.fromstring(text.lstrip().encode(), parser).getroottree()
        text = etree.tostring(tree, encoding="unicode", pretty_print=True)
    return Page("", text, tuple(map(html.unescape, links)), name="page.xml")

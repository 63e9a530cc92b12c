"""A body's text, by what the server and the page say about its encoding, where the bytes bear that out."""

import codecs
import re

from memex.text import encoding

# On the web these labels mean their larger successors.
_AS_BROWSERS_READ = {
    "iso8859-1": "cp1252",
    "ascii": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
}
_UNKNOWN_TO_PYTHON = {"windows-31j": "cp932", "x-sjis": "cp932", "windows-874": "cp874", "x-gbk": "gbk"}
_IN_HEADER = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.I)
_IN_PAGE = re.compile(rb"(?:<meta\s[^>]{0,200}?charset|<\?xml\s[^>]{0,200}?encoding)\s*=\s*[\"']?\s*([\w.:-]+)", re.I)


def decode(body: bytes, content_type: str) -> str:
    return re.sub(r"\r\n?", "\n", encoding.decode(body, _codec(body, content_type)).removeprefix("\ufeff"))


def _codec(body: bytes, content_type: str) -> str | None:
    in_header, in_page = _IN_HEADER.search(content_type), _IN_PAGE.search(body[:16_384])
    stated = _known(in_header[1]) if in_header else None
    if b"\0" in body[:200] and ((wide := encoding.detect(body)).startswith(("utf-16", "utf-32"))):
        return wide
    if stated and stated.startswith(("utf-16", "utf-32")) and b"\0" in body:
        return "utf-16-le" if stated == "utf-16" else stated
    embedded = _known(in_page[1].decode()) if in_page else None
    # Many servers call everything Latin-1, and any bytes pass for it. Other text is hardly ever valid UTF-8 by chance.
    candidates = [
        None if body.isascii() else "utf-8",
        *((embedded, stated) if stated == "cp1252" else (stated, embedded)),
    ]
    declared = [codec for codec in candidates if codec and not codec.startswith(("utf-16", "utf-32"))]
    for codec in declared:
        if _fits(body, codec):
            return codec
    # Detection looks at a sample, which must not be all markup.
    return encoding.detect(
        b"\n".join(re.findall(rb"(?:[^\x80-\xff<>\n]{0,80}+[\x80-\xff])++[^<>\n]{0,80}", body[: 2**20])) or body
    )


def _fits(body: bytes, codec: str) -> bool:
    text = body.decode(codec, "replace")
    return text.count("\ufffd") * 50 <= len(text) - len(text.encode("ascii", "ignore"))


def _known(label: str) -> str | None:
    try:
        name = codecs.lookup(_UNKNOWN_TO_PYTHON.get(label.lower(), label)).name
        b"\xffa".decode(name, "replace")
    except (LookupError, ValueError):
        return None
    return _AS_BROWSERS_READ.get(name, name)

"""Measuring and cutting text."""

import re
from collections.abc import Iterable

_CJK = re.compile("[\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")


def utf8(text: str) -> bytes:
    """`text` as valid UTF-8, even with the half emoji that JSON from a host can carry."""
    return text.encode("utf-8", "replace")


def size(text: str) -> int:
    return len(utf8(text))


def clip(text: str, limit: int, mark: str = "…") -> str:
    """`text` in at most `limit` bytes, cut between characters and ending in `mark` if it was cut."""
    data = utf8(text)
    if len(data) <= limit:
        return data.decode()
    room = limit - size(mark)
    return data[:room].decode("utf-8", "ignore") + mark if room >= 0 else ""


def fitting(rows: Iterable[str], room: int) -> list[str]:
    """The first of `rows` that fit in `room` bytes, each with a line end. It takes at most one more from `rows`."""
    kept = []
    for row in rows:
        if (room := room - size(row) - 1) < 0:
            break
        kept.append(row)
    return kept


def estimate_tokens(text: str) -> int:
    """About four ASCII characters, one CJK character or two of another script to a token."""
    plain = len(text.encode("ascii", "ignore"))
    cjk = 0 if plain == len(text) else len(_CJK.findall(text))
    other = len(text) - plain - cjk
    return (plain + 4 * cjk + 2 * other + 3) // 4


def human_size(count: float) -> str:
    for unit in ("B", "KB", "MB"):
        if abs(count) < 1000:
            return f"{count:.0f} B" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"

"""Which lines say the same thing with other numbers or names."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

_NUMBER = re.compile(r"\d[\da-f]*(?:[.,:-][\da-f]+)*")
_QUOTED = re.compile(r"\"[^\"]{0,80}\"|(?<!\w)['`‘][^'`’]{0,80}['`’]")
_NAME = re.compile(r"[/\\_]|::|\w\.\w|[a-f]#")
_ACCIDENT = re.compile(r"0x[0-9a-f]{6,}|/(?:tmp|var/folders)/\S+|(?<=\w)\.\w+:\d+|[\d.]+ ?m?s\b|\d\d:\d\d:[\d.]+")
_STATUS = r"(?:(?<=\" )|(?<=-> )|(?<=HTTP )|(?<=\| ))[1-5]\d\d(?= |$)"
_OUTCOME = re.compile(
    rf"(?<![\w/.-])(?:{_STATUS}|(?:\w+[._])?(?:status|(?:status_?)?[cC]ode|exit|rc|result|outcome|state|level|ok|success)"
    r"(?:\"?[=:] ?\"?\w+| -?\d+)"
    r"|(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|OK|ok|(?i:passed|failed|skipped|succeeded))\b)"
)
_REQUEST = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) +/\S* +([1-5]\d\d)\b")
_BAD_STATUS = re.compile(r"\b[45]\d\d$|WARN|warn")
_WIDTH, _WORDS = 400, 16
_CROWD = 6


def form(text: str) -> str:
    """`text` with its numbers masked."""
    return _NUMBER.sub("#", text[:_WIDTH]).strip()


def without_accidents(text: str) -> str:
    """`text` without what differs from run to run: addresses, temporary paths, line numbers and times."""
    return _ACCIDENT.sub("#", text[:_WIDTH]).strip()


def without_values(text: str) -> str:
    """`text` with its numbers and what it quotes masked."""
    return _QUOTED.sub("*", form(without_accidents(text)))


def outcome(text: str) -> str:
    """The words of a line that say how a thing went: its level, its status or its verdict."""
    return " ".join(_OUTCOME.findall(text, 0, _WIDTH) + _REQUEST.findall(text, 0, _WIDTH))


def outcome_places(text: str) -> list[int]:
    """Which of the line's words those are, counted from 0."""
    found = [*_OUTCOME.finditer(text, 0, _WIDTH), *_REQUEST.finditer(text, 0, _WIDTH)]
    return [len(text[: each.end()].split()) - 1 for each in found]


def is_bad(text: str) -> bool:
    return any(map(_BAD_STATUS.search, outcome(text).split()))


def families(forms: Sequence[str]) -> list[str]:
    """For each form, a key that it shares with those that differ from it only in names."""
    mask = cache(lambda word: "*" if _NAME.search(word) else word)
    words = {form: list(map(mask, _QUOTED.sub("*", form).split()[:_WORDS])) for form in dict.fromkeys(forms)}
    crowds = defaultdict(list)
    for form, masked in words.items():
        crowds[masked[0] if masked else "", len(masked)].append(form)
    keys: dict[str, str] = {}
    for crowd in crowds.values():
        keys.update(zip(crowd, _templates([words[form] for form in crowd]), strict=True))
    return [keys[form] for form in forms]


def _templates(rows: list[list[str]]) -> list[str]:
    """Among lines of one length and opening, a word that few have in its place is a name."""
    if len(rows) < _CROWD:
        return [" ".join(row) for row in rows]
    usual = max(3, min(len(rows) // 10, 200))
    columns = [Counter(column) for column in zip(*rows, strict=True)]
    templates = []
    for row in rows:
        kept = [word if column[word] >= usual else "" for word, column in zip(row, columns, strict=True)]
        templates.append(" ".join(word or "*" for word in kept) if kept.count("") * 2 <= len(row) else " ".join(row))
    return templates

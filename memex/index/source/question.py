"""What a query asks of a project's files: a few words, or a whole bug report."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from memex.index.source.roles import Role
from memex.search import fts, query, terms, words
from memex.text.budget import utf8

_LONGEST_QUESTION = 300
_LONGEST_REPORT = 200_000
_MOST_WORDS, _MOST_NAMES = 250, 120
_TITLE = 3.0
"""What a word gains by standing in a report's first line."""

_IDENTIFIER = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]{1,80}+(?![\w$])", re.ASCII)
_IN_CODE = re.compile(r"(?:[.`]|::|->|, in )([A-Za-z_]\w{2,80}+)|\b([A-Za-z_]\w{2,80}+)[(`]", re.ASCII)
_PATH = re.compile(r"(?<![\w./\\-])([\w./\\-]{3,300}+)(?:\", line (\d{1,7})|(?::|#L|\()(\d{1,7}))?")
_ADDRESS = re.compile(r"https?://\S+")
_COMMENT = re.compile(r"<!--.{0,2000}?-->", re.DOTALL)
# The word alone is often the subject, as in "the test client" or "how docs are generated".
_ASKING_FOR = (
    r"(?i:\b(?:{0}) (?:for|of|on|about|that|which|cover\w*)\b|\b(?:which|what|in the|unit) (?:{0})\b|\b(?:{1})$)"
)
_ROLE_WORDS = {
    Role.TEST: re.compile(
        _ASKING_FOR.format("tests?|specs|test cases?", r"tests|tested\??") + r"|\btest_|[a-z]Tests?\b"
    ),
    Role.EXAMPLE: re.compile(_ASKING_FOR.format("examples?|demos?|benchmarks?", "examples?")),
    Role.DOCS: re.compile(
        _ASKING_FOR.format("docs?|documentation|guide", "docs") + r"|(?i:readme|changelog|documented)"
    ),
    Role.OTHER: re.compile(r"(?i)\b(?:dockerfile|makefile|github actions|ci)\b"),
    Role.VENDORED: re.compile(r"(?i)\b(?:vendored|generated code)\b"),
}


class Term(NamedTuple):
    expression: str
    """For FTS5."""
    stems: tuple[str, ...]
    weight: float
    in_title: bool


class Place(NamedTuple):
    """A path or a module that the query names."""

    parts: tuple[str, ...]
    line: int | None
    weight: float


@dataclass(frozen=True)
class Question:
    is_report: bool
    terms: list[Term]
    names: dict[str, float]
    """What is written like an identifier, with its weight."""
    places: list[Place]
    roles: frozenset[Role]
    """The kinds of file that it asks for."""
    required: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()


def parse(text: str) -> Question:
    text = utf8(text[:_LONGEST_REPORT]).decode().replace("\0", " ").strip()
    return _report(text) if "\n" in text or len(text) > _LONGEST_QUESTION else _question(text)


def _question(text: str) -> Question:
    parsed = query.parse(text)
    found = [Term(term.expression, tuple(words.stems(term.text)), term.weight, True) for term in parsed.terms]
    names = {name: 1.0 for name in _IDENTIFIER.findall(text) if name.lower() not in words.FILLER}
    names = {name: 1.0 if _is_compound(name) or len(names) == 1 else 0.3 for name in names}
    return Question(
        is_report=False,
        terms=found,
        names=names,
        places=_places(text),
        roles=frozenset(role for role, asking in _ROLE_WORDS.items() if asking.search(text)),
        required=tuple(term.expression for term in parsed.required),
        excluded=tuple(term.expression for term in parsed.excluded),
    )


def _report(text: str) -> Question:
    """Quotes and dashes are part of the text here, and no operators."""
    text = _COMMENT.sub(" ", text)
    places = _places(text)
    text = _ADDRESS.sub(" ", text)
    title = text.partition("\n")[0][:_LONGEST_QUESTION]
    titled = set(words.stems(title))
    written = [word for word in words.split(text) if word not in words.FILLER and len(word) > 1 and not word.isdigit()]
    spelling = {words.stem(word): word for word in written}
    stems = {stem: _weight(count, stem in titled) for stem, count in Counter(map(words.stem, written)).items()}
    found = [
        Term(fts.quoted(spelling[stem]), (stem,), weight, stem in titled)
        for stem, weight in _heaviest(stems, _MOST_WORDS).items()
    ]
    counts = Counter(_IDENTIFIER.findall(text))
    in_code = {one or other for one, other in _IN_CODE.findall(text)}
    title_names = set(_IDENTIFIER.findall(title))
    names = {
        name: _weight(count, name in title_names)
        for name, count in counts.items()
        if _is_compound(name) or name in in_code
    }
    names = _heaviest(names, _MOST_NAMES)
    snakes = [
        Term(fts.quoted(name), tuple(words.stems(name)), weight, name in title_names)
        for name, weight in names.items()
        if "_" in name.strip("_")
    ]
    return Question(True, found + snakes, names, places, frozenset())


def _weight(count: int, in_title: bool) -> float:
    return 1 + math.log(count) + _TITLE * in_title


def _heaviest(weights: dict[str, float], most: int) -> dict[str, float]:
    """Among equals, those nearest the start or the end, where a report has its summary and its traceback."""
    order = sorted(enumerate(weights), key=lambda item: (-weights[item[1]], min(item[0], len(weights) - item[0])))
    return {key: weights[key] for _, key in order[:most]}


def _is_compound(name: str) -> bool:
    return "_" in name or len(terms.parts(name)) > 1


def _places(text: str) -> list[Place]:
    found, title_end = [], text.find("\n")
    for match in _PATH.finditer(text):
        parts = tuple(filter(None, re.split(r"[./\\]", match[1])))
        if len(parts) > 1:
            line = int(number) if (number := match[2] or match[3]) else None
            found.append(Place(parts, line, 2.0 if match.start() < title_end else 1.0))
    return found[:20] + found[20:][-400:]

"""How text becomes index terms.

FTS5 splits words, folds case and Latin accents, and stems English. This adds what it lacks: other
scripts' accents, scripts written without spaces, the parts of camelCase names, and `C++`.
"""

import os
import re
import unicodedata
from functools import lru_cache

HEADING_SEPARATOR = " > "
CUT = "…"
"""Stands for whatever a snippet leaves out."""
IDEOGRAPHS = "\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
HANGUL = "\uac00-\ud7a3"
THAI_LIKE = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
"""Thai, Lao, Burmese and Khmer."""
UNSPACED_LETTERS = IDEOGRAPHS + HANGUL + THAI_LIKE
VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"
"""The Indic scripts, whose vowel signs `\\w` leaves out."""
WORD = f"(?:(?!_)[\\w{VOWEL_SIGNS}{THAI_LIKE}])+"

UNSPACED = re.compile(f"[{UNSPACED_LETTERS}]+")
_SIGNS = "\u0e30-\u0e3a\u0e47-\u0e4e\u0eb0-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b6-\u17d3"
_CLUSTER = re.compile(f"[\u0e40-\u0e44\u0ec0-\u0ec4]?.[{_SIGNS}]*")
_NOT_ASCII = re.compile("[^\x00-\x7f]+")
_MARKS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u093c\u200b-\u200f\ufe0f\ufeff]")
_LOOKALIKES = str.maketrans(
    dict(zip("ıłøđðς’ىةँ٠١٢٣٤٥٦٧٨٩०१२३४५६७८९๐๑๒๓๔๕๖๗๘๙", "iloddσ'يهं012345678901234567890123456789", strict=True))
    | {"ß": "ss", "æ": "ae", "œ": "oe", "Ł": "L", "Ø": "O", "Đ": "D", "Æ": "AE", "Œ": "OE"}
)
_ARABIC_ARTICLE = re.compile("^(?:[وف]?(?:[بك]?ال|لل)(?=..)|و(?=....))")
_HUMP = re.compile(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z0-9]{2}")
_CASES = bytes(ord("A" if char.isupper() else "a" if char.isalnum() else " ") for char in map(chr, range(256)))
_LONGEST_NAME = 60
_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_SHARP = re.compile("#(?<=[CcFf]#)")
_SIGNED = re.compile(r"\b([A-Za-z]{1,5}\+\+|[CcFf]#)(?![A-Za-z+#])")


def fold(text: str) -> str:
    """`text` in lower case and without accents: the form in which a query and a passage are compared."""
    return unaccent(text).lower()


def unaccent(text: str) -> str:
    return text if text.isascii() else _NOT_ASCII.sub(lambda run: _unaccent_run(run[0]), text)


def compose(text: str) -> str:
    """`text` with accents joined to their letters, and without the marks that would split a word."""
    return _MARKS.sub("", unicodedata.normalize("NFKC", text))


def index_text(text: str) -> str:
    """What FTS5 is given for `text`."""
    extra = [*_camel_parts(text), *signed_names(text).values()]
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _index_run(run[0]), text)
    return f"{text}\n{' '.join(extra)}" if extra else text


def phrase_text(text: str) -> str:
    """The terms that stand side by side in the index wherever `text` does."""
    text = fold(text).strip()
    spaced = UNSPACED.sub(lambda run: _spaced(run[0]), text)
    # In a passage the last run may go on, and then no lone character closes it.
    last = UNSPACED.findall(text)[-1] if UNSPACED.match(text[-1:]) else ""
    return spaced.rsplit(maxsplit=1)[0] if len(characters(last)) > 1 else spaced


def shared_start(one: str, other: str) -> int:
    """How many characters two words begin with in common."""
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071


def density(text: str) -> float:
    """How many characters of English one character of `text` is worth."""
    return 3.0 if len(text.encode()) > 2 * len(text) and re.search(f"[{IDEOGRAPHS}]", text) else 1.0


def characters(run: str) -> list[str]:
    """The units of unspaced text: characters, each with the vowel signs and tone marks that belong to it."""
    return _CLUSTER.findall(run) if run < "\u3000" else list(run)


def pairs(run: str) -> list[str]:
    units = characters(run)
    return list(map(str.__add__, units, units[1:]))


def parts(name: str) -> list[str]:
    """`getHTTPResponse` as get, HTTP, Response."""
    return _PART.findall(name) if name.isascii() and _HUMP.search(name) else [name]


def signed_names(text: str) -> dict[str, str]:
    """A term for each name such as `C++` or `C#`, whose signs FTS5 would drop."""
    if not ("+" in text and "++" in text) and not ("#" in text and _SHARP.search(text)):
        return {}
    return {name: name.lower().replace("++", "plusplus").replace("#", "sharp") for name in _SIGNED.findall(text)}


def _camel_parts(text: str) -> list[str]:
    # Looking for a hump in a map of letter cases is ten times quicker than any pattern.
    data = text.encode("ascii", "replace")
    cases = data.translate(_CASES)
    names: dict[bytes, None] = {}
    for hump in (b"aA", b"AAaa"):
        end = 0
        while (found := cases.find(hump, end)) >= 0:
            start, end = cases.rfind(b" ", 0, found) + 1, cases.find(b" ", found)
            end = len(data) if end < 0 else end
            if end - start <= _LONGEST_NAME:
                names[data[start:end]] = None
    return list(map(_spaced_parts, names))


@lru_cache(maxsize=8192)
def _spaced_parts(name: bytes) -> str:
    return " ".join(_PART.findall(name.decode()))


def _spaced(run: str) -> str:
    # With the last character too, every character starts a term, and a prefix query finds it.
    return f" {' '.join(pairs(run))} {characters(run)[-1]} "


def _index_run(run: str) -> str:
    return UNSPACED.sub(lambda found: _spaced(found[0]), _unaccent_run(run))


def _unaccent_run(run: str) -> str:
    return _unaccent_word(run) if len(run) < 24 else _unaccent_word.__wrapped__(run)


@lru_cache(maxsize=16384)
def _unaccent_word(run: str) -> str:
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", run.replace("™", " ")))
    return _ARABIC_ARTICLE.sub("", unicodedata.normalize("NFC", bare).translate(_LOOKALIKES))

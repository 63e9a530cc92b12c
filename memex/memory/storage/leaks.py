"""What must not leave a project: the words on a deny-list, however they are spelt, and secrets."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from memex import config
from memex.errors import ConfigError
from memex.memory.storage import front_matter
from memex.memory.storage.bank_folder import MANIFEST, Bank
from memex.text import secrets

_KEY = "deny_words"
_LETTER = "[a-z\u00c0-\u0dff]"
_SPACED_SCRIPTS_END = "\u0e00"
_LOOKALIKES = str.maketrans(dict(zip("ıłøđðаеорсухіјѕοαν", "iloddaeopcyxijsoav", strict=True)) | {"æ": "ae", "œ": "oe"})
_STARTS_A_WORD, _INSIDE_A_WORD = 4, 6
"""From these lengths, a name counts at the start of a longer word, and anywhere in one."""


@dataclass(frozen=True)
class DenyWords(config.Section):
    """The one key of [gates] that memory reads too."""

    table = "gates"

    deny_words: tuple[str, ...] = ()


class Leak(NamedTuple):
    what: str
    """The word as the deny-list spells it, or the kind of secret. Never the secret."""
    is_secret: bool = False

    def __str__(self) -> str:
        return f"a secret ({self.what})" if self.is_secret else f"the deny-listed word {self.what!r}"


def found_in(text: str, words: Sequence[str]) -> list[Leak]:
    return [*map(Leak, denied(text, words)), *(Leak(kind, is_secret=True) for kind in secrets.find(text))]


def denied(text: str, words: Sequence[str]) -> list[str]:
    """Those of `words` that are in `text`, whatever the case, the accents and the separators."""
    if not words:
        return []
    plain = _unaccented(text)
    spellings = {_folded(plain), _folded(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", plain))}
    return [word for word in words if (pattern := _pattern(word)) and any(map(pattern.search, spellings))]


def deny_list(banks: Iterable[Bank]) -> tuple[str, ...]:
    """The user's words and those of these banks. To guard the general bank, give every bank."""
    listed = [*config.load(DenyWords).deny_words, *(word for bank in banks for word in words_of(bank))]
    return tuple(dict.fromkeys(word.strip() for word in listed if word.strip()))


def words_of(bank: Bank) -> list[str]:
    """`deny_words` in the bank's manifest. A merge can leave the key twice, and both count."""
    stated = [front_matter.fields(part).get(_KEY) for part in re.split(f"(?m)^(?={_KEY})", bank.text(MANIFEST))]
    return [word for value in stated if value for word in _listed(value, bank)]


def _listed(value: str, bank: Bank) -> list[str]:
    import yaml

    try:
        parsed = yaml.load(f"{_KEY}: {value.expandtabs(2)}", yaml.BaseLoader)[_KEY]
    except yaml.YAMLError:
        parsed = None
    words = parsed.split(",") if isinstance(parsed, str) else parsed
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ConfigError(f"{bank.path / MANIFEST}: {_KEY} is not a list of words. Write it as [first, second].")
    return words


@lru_cache(maxsize=4096)
def _pattern(word: str) -> re.Pattern[str] | None:
    if not (letters := re.sub(r"[\W_]", "", _folded(_unaccented(word)))):
        return None
    spread = r"[\W_]{0,8}".join(letters)
    if max(letters) >= _SPACED_SCRIPTS_END:
        return re.compile(spread)
    start, end = (r"(?<!\d)", r"(?!\d)") if letters.isdecimal() else (f"(?<!{_LETTER})", f"s?(?!{_LETTER})")
    forms = [start + spread + end]
    if len(letters) >= _STARTS_A_WORD and not letters.isdecimal():
        as_listed = r"[\W_]{0,8}".join(re.findall(r"[^\W_]+", _folded(_unaccented(word))))
        forms.append(as_listed if len(letters) >= _INSIDE_A_WORD else start + as_listed)
    return re.compile("|".join(forms))


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKD", text) if unicodedata.category(c) not in ("Mn", "Cf"))


def _folded(text: str) -> str:
    # A page keeps a line break as <br>, and a URL a space as %20.
    return re.sub(r"\s+|<br>|%20", " ", text.casefold().translate(_LOOKALIKES))

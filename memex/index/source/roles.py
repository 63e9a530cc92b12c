"""What a file is for, as its path shows."""

import os
import re
from enum import IntEnum
from functools import lru_cache

from memex.code.languages import language_of


class Role(IntEnum):
    """In the order in which files are indexed and references are listed."""

    SOURCE = 0
    EXAMPLE = 1
    TEST = 2
    DOCS = 3
    OTHER = 4
    """Settings, templates and data."""
    VENDORED = 5
    """Others' code, and what a tool has written."""


_UNPARSED_SOURCE = re.compile(
    r"\.(?:scala|sc|exs?|erl|hrl|l?hs|lua|zig|dart|mm?|p[lm]|r|jl|nim|mli?|fsx?|clj[sc]?|el|elm|groovy|vue|svelte|astro"
    r"|sql|proto|graphql|sol|ps1|pyx|pxd|f90|vb|tf|nix|cr|gleam|rkt|lisp|v|sv|vhd|fish)"
)
_PROSE = re.compile(r"\.(?:md[xc]?|markdown|[qr]md|re?st|txt|adoc|asciidoc|rdoc|org|tex)")
_NOT_TEXT = re.compile(
    r"(?:\.(?:png|jpe?g|gif|ico|webp|svg|bmp|tiff?|eps|ps|pdf|docx?|xlsx?|pptx?|zip|gz|bz2|xz|zst|tar|jar|whl|woff2?|ttf"
    r"|otf|eot|afm|mp[34]|wav|so|dll|dylib|exe|[ao]|class|pyc|wasm|bin|npy|npz|pkl|parquet|sqlite3?|db|mo|pot?|map|lock)"
    r"|[.-]min\.(?:js|css)|-lock\.(?:json|yaml)|/go\.sum)$"
)
_VENDORED = re.compile(
    r"/(?:_?vendor(?:ed|s)?|third[_-]?party|3rdparty|c?extern(?:als?)?|deps|dist|generated|__generated__|site-packages)/"
    r"|(?:\.pb|_pb2(?:_grpc)?|[._]generated|\.gen|\.g|\.designer)\.\w+$"
)
_TEST = re.compile(
    r"/(?:tests|specs?|__tests__|__mocks__|test[_-]?data|e2e|[\w.]+[._-][Tt]ests?|\w*[a-z]Tests?|Tests?|fixtures)/"
    r"|^/(?:test|testing)/|/test/(?!.*\.py$)"
    r"|/(?:test[_-][^/]*|tests?|conftest|[^/]*[._-](?:tests?|spec|unittest)|[^/]*[a-z0-9](?:Tests?|Spec))\.\w+$"
)
_EXAMPLE = re.compile(
    r"(?i)/(?:_?examples?|samples?|demos?|tutorials?|galleries|docs?|www|(?:\w+[_-])?bench(?:es|marks?)?)/"
)
_PLACES = ((Role.VENDORED, _VENDORED), (Role.TEST, _TEST), (Role.EXAMPLE, _EXAMPLE))
_PACKAGE_PATH = re.compile(r"(/src/main/)(?:.*/)?")


def is_readable_text(path: str) -> bool:
    """False for images, archives, lock files, translations and the like, in which nobody looks for code."""
    return not _NOT_TEXT.search(f"/{path.lower()}")


@lru_cache(maxsize=65_536)
def is_code(path: str) -> bool:
    return bool(language_of(path) or _UNPARSED_SOURCE.fullmatch(os.path.splitext(path)[1].lower()))


@lru_cache(maxsize=65_536)
def role_of(path: str) -> Role:
    """`path` starts at the project's root."""
    if is_code(path):
        return role_of_code(path)
    if _VENDORED.search(f"/{path}"):
        return Role.VENDORED
    return Role.DOCS if _PROSE.fullmatch(os.path.splitext(path)[1].lower()) else Role.OTHER


def role_of_code(path: str) -> Role:
    # Below src/main, folders are a Java package's name, which often holds `example`.
    place = _PACKAGE_PATH.sub(r"\1", f"/{path}")
    return next((role for role, pattern in _PLACES if pattern.search(place)), Role.SOURCE)


def largest_indexed(path: str) -> int:
    """A larger file is nearly always data or generated code. It is not ranked, but references look through it."""
    return {Role.OTHER: 256 * 2**10, Role.VENDORED: 512 * 2**10}.get(role_of(path), 2 * 2**20)

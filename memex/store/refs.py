"""Refs: short names for stored bulk, never used twice.

A ref is a letter for its kind and seven random characters. Up to four more characters name one
section of it. Only a string that passes `parse` is ever joined to a path.
"""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from memex import files, paths
from memex.errors import BadInput

RUN, DOCUMENT = "r", "d"
LENGTH = 8
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def allocate(kind: str, claim: Callable[[str], object]) -> str:
    """A new ref. `claim` creates its file or folder, and raises FileExistsError if that is taken."""
    while True:
        ref = kind + "".join(_DIGITS[byte % 36] for byte in os.urandom(LENGTH - 1))
        if not is_retired(ref):
            with suppress(FileExistsError):
                claim(ref)
                return ref


def parse(text: str) -> tuple[str, int | None]:
    """The ref of the whole, and the section's number if `text` names a section."""
    ref = text.strip().lower()
    if not re.fullmatch(r"[a-z0-9]{6,12}", ref):
        raise BadInput(f"{text[:40]!r} is not a ref: a ref is 6 to 12 letters and digits. Copy it from the reply.")
    return ref[:LENGTH], int(ref[LENGTH:], 36) if len(ref) > LENGTH else None


def section_ref(ref: str, number: int) -> str:
    digits = ""
    while True:
        number, digit = divmod(number, 36)
        digits = _DIGITS[digit] + digits
        if not number:
            return ref + digits


def retire(refs: Iterable[str]) -> None:
    """Note that what these refs named is being deleted. A full disk must not stop the deleting."""
    with suppress(OSError):
        folder = paths.private_dir("retired")
        for ref in refs:
            files.append_private(folder / ref[1], f"{ref}\n".encode())


def is_retired(ref: str) -> bool:
    try:
        return f"{ref}\n".encode() in (paths.data_dir() / "retired" / ref[1]).read_bytes()
    except OSError:
        return False

"""The names and values that JSON5 adds to JSON with comments. Each function gives one, and where it ends."""

import json
import re
from typing import Any

_STRING = r""""(?:[^"\\\r\n]|\\\r\n|\\[\s\S])*+"|'(?:[^'\\\r\n]|\\\r\n|\\[\s\S])*+'"""
_NAME = r"(?!\d)(?:[\w$]|\\u[0-9a-fA-F]{4})+"
_NUMBER = r"[+-]?(?:0[xX][0-9a-fA-F]+|Infinity|NaN|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"
_WORDS = {"true": True, "false": False, "null": None}
_ESCAPES = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | dict.fromkeys(["\r\n", *"\r\n\u2028\u2029"], "")


def name(text: str, start: int) -> tuple[str, int]:
    if found := re.compile(f"({_STRING})|{_NAME}").match(text, start):
        return _unescaped(found[0][1:-1] if found[1] else found[0]), found.end()
    raise json.JSONDecodeError("Expecting a name", text, start)


def scalar(text: str, start: int) -> tuple[Any, int]:
    if not (found := re.compile(f"({_STRING})|({_NUMBER})|{'|'.join(_WORDS)}").match(text, start)):
        raise json.JSONDecodeError("Expecting value", text, start)
    return _unescaped(found[1][1:-1]) if found[1] else _number(found[2]) if found[2] else _WORDS[found[0]], found.end()


def _number(text: str) -> float:
    return int(text, 16) if "x" in text.lower() else int(text) if text.lstrip("+-").isdigit() else float(text)


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    text = re.sub(r"\\(?:(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})|(\r\n|[\s\S]))", character, text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

"""Requests made by code that is given in the command itself, as in `python -c` or a heredoc."""

import re
from collections.abc import Iterator

from memex.routing.call import Call

_MAX_CODE = 20_000
_TEXT = re.compile(r"""(f?)("{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|"[^"\n]*"|'[^'\n]*')|(?:^|\s)(?:#|//\s).*""", re.M)
_CLIENT = re.compile(
    r"\b(requests|httpx|urllib3|aiohttp|axios|got|undici)\b|['\"](node:)?https?['\"]|\b(https?\.|Net::HTTP)"
)
_REQUEST = re.compile(r"\b(get|post|put|patch|delete|request|stream|axios|got|get_response)\s*\(")
_REQUEST_ALONE = re.compile(r"\b(urlopen|HTTPS?Connection|URI\.open)\s*\(|\bfile_get_contents\(.https?:")
_FETCH = re.compile(r"(?<![\w.])(?<!function )fetch\s*\(")
_PRINT = re.compile(r"\b(?:p?print|puts|pp|echo|stdout(?:\.write)?|console\.\w+)\b(\(?)")
_SMALL = re.compile(
    r"""\s*(["'].*["']|len\(.*\)|\w+=.*|.*\.(status(_code)?|ok|length|url|getcode\(\))|.*\[(:\d{1,3}|["'].*["'])\])?\s*"""
)


def prints_a_response(call: Call) -> bool:
    """Whether the code makes a request and prints more than a status, a length or one field."""
    code = _TEXT.sub(_shorten, "\n".join(_sources(call))[:_MAX_CODE])
    requests = _REQUEST_ALONE.search(code) or (_CLIENT.search(code) and _REQUEST.search(code))
    if not requests and (call.program in ("python", "pypy") or not _FETCH.search(code)):
        return False
    return call.has("-p", "--print") or not all(map(_SMALL.fullmatch, _printed(code)))


def _sources(call: Call) -> list[str]:
    sources = call.values("-c", "-e", "--eval", "-p", "--print", "-r")
    if call.operands[:1] == ("eval",):
        sources += call.operands[1:]
    if call.operands[:1] in ((), ("-",)) and call.segment.stdin:
        sources.append(call.segment.stdin)
    return sources


def _shorten(text: re.Match[str]) -> str:
    """Drop comments and long strings, which only look like code. Keep short strings, and the code in an f-string."""
    if text[1]:
        return ", ".join(re.findall(r"\{([^{}]*)\}", text[2])) or '""'
    return re.sub(r"[,()\n]", "", text[2] if len(text[2]) < 13 else f'"{text[2][1:7]}"') if text[2] else ""


def _printed(code: str) -> Iterator[str]:
    """Each argument of each print. One that is passed on uncalled, as in `.then(console.log)`, prints everything."""
    for found in _PRINT.finditer(code):
        depth, argument = 0, ""
        for character in code[found.end() : found.end() + 300] if found[1] else "everything":
            depth += (character in "([{") - (character in ")]}")
            if depth < 0:
                break
            if character == "," and not depth:
                yield argument
                argument = ""
            else:
                argument += character
        yield argument

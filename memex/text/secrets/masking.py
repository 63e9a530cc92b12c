"""Finding and masking keys, tokens, passwords and private keys.

Masking runs on everything that is indexed, so a pattern is tried only where a quick scan has found
its start, and on every session's end, so none is compiled before that. It keeps the number of lines,
and leaves placeholders and ordinary code as they are.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memex.text.secrets import rules, values


class _Secret(NamedTuple):
    start: int
    end: int
    kind: str


_TOKEN_CHARACTERS = bytes(ord("x" if char.isalnum() or char in "_.-" else " ") for char in map(chr, range(256)))
_MID_WORD = r"(?<!\\)(?<!%\d)(?<!\d(?=m))[a-z]\Z"  # an escape such as \n, %3D or a colour code is no word

# Each pattern is matched in lower case, right after the text that it comes with.
_PRIVATE_KEY = (
    "-----begin ",
    r"[a-z0-9 ]{0,20}private key(?: block)?-----"
    r"((?:[\s\"',>#*+]|\\[nr]|(?:proc-type|dek-info|version|comment):[^\n\\]*+|[a-z0-9+/=]{16,}+"
    r"|[a-z0-9+/=]++(?=(?:[\s\"',>#*]|\\[nr]){0,40}(?:-----end|=[a-z0-9+/]{4}\s)))++)",
)
_KEY_USES = ("api", "access", "account", "private", "signing", "encryption", "master")
_NAMES = (
    ("password", "pass", r"(?:word|wd|phrase|(?<=_pass))"),
    ("password", "pwd", r"(?<=[_;]pwd)"),
    ("password", "_pw", ""),
    ("secret", "secret", r"(?:[_-]?key(?:_base)?)?"),
    ("token", "token", ""),
    ("api-key", "key", "(?:(?<=_key)|" + "|".join(f"(?<={use}key)|(?<={use}.key)" for use in _KEY_USES) + ")"),
    ("token", "_auth", ""),
    ("signature", "sig", r"(?:(?<=[?&]sig)|nature(?<=-signature))"),
)
# A name and a value that only stand side by side: in a call, an XML element, Markdown or a list of variables.
_BESIDE = r"(?P<beside>(?:, ?|\()(?=[\"'])|>(?=[^<\s]++</)| value=|\s++value: | ++\| ++|(?::\*\*|\*\*:|`:) )"
_VALUE = (
    rf"(?:\\?[\"'])?\]?(?P<sign>{_BESIDE}|"
    r"(?:: str)?[ \t]{0,20}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,20}| is | (?=\S))"
    r"(?:\\?(?P<quote>[\"'`])(?P<quoted>[^\"'`\s\\,)][^\"'`\n\\]{3,4000}+)\\?(?P=quote)"
    r"|(?P<bare>(?:[^\s\"'`,;&<>\\]|&(?![\w.%\[\]-]*[=;]|[&\s]|$)){4,4000}+))"
)

_QUALIFIER = (
    r"(?P<qualifier>_(?!id|name|url|uri|arn|file|path|hash|sha|type|version|prefix|pattern|re\b|regex)[a-z0-9]{1,12})?"
)
_ARGUMENT = r"""("[^"\n]*"|'[^'\n]*'|(?:\\.|[^\s"'|;&<>\\])+)"""
_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def mask(text: str, *, is_source: bool = False) -> str:
    """`text` with each secret replaced by `[masked KIND]`. In source code, a word outside quotes is an identifier."""
    return _replaced(text, _secrets(text, is_source))


def mask_command(command: str) -> str:
    """As `mask`, and with any value at all that a password's option or variable is given."""
    arguments = [
        _Secret(*match.span(1), "password")
        for rule in rules.entries("argument")
        for match in re.finditer(rule["pattern"] + _ARGUMENT, command, re.IGNORECASE)
        if not re.fullmatch(r'"?\$\{?\w+\}?"?|\[masked', match[1])
    ]
    return _replaced(command, _merged([*_secrets(command), *arguments]))


def find(text: str) -> list[str]:
    """The kinds of secret in `text`, each once, in order of appearance."""
    return list(dict.fromkeys(secret.kind for secret in _secrets(text)))


def _replaced(text: str, secrets: list[_Secret]) -> str:
    pieces, done = [], 0
    for start, end, kind in secrets:
        pieces += [text[done:start], f"[masked {kind}]", "\n" * text.count("\n", start, end)]
        done = end
    return "".join([*pieces, text[done:]]) if pieces else text


def _secrets(text: str, is_source: bool = False) -> list[_Secret]:
    lower = text.lower()
    if len(lower) != len(text):  # İ becomes two characters
        lower = text.translate(_LOWER)
    return _merged([*_shaped(text, lower), *_named(text, lower, is_source)])


def _merged(secrets: list[_Secret]) -> list[_Secret]:
    found: list[_Secret] = []
    for secret in sorted(secrets, key=lambda secret: secret.start):
        if found and secret.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(secret.end, found[-1].end))
        else:
            found.append(secret)
    return found


def _shaped(text: str, lower: str) -> Iterator[_Secret]:
    """Secrets known by their own form, or by the syntax around them."""
    for start, end in _long_words(lower):
        for match in _any_token().finditer(lower, start, end):
            if not re.search(_MID_WORD, lower[max(0, match.start() - 3) : match.start()]) and "x" * 12 not in match[0]:
                yield _Secret(*match.span(), rules.entries("token")[(match.lastindex or 1) - 1]["kind"])
    for match in _matches(lower, *_PRIVATE_KEY):
        if body := re.search(r"(?s)(?<!\\)[a-z0-9+/=-]{8}.*(?<!\\)[a-z0-9+/=]", match[1]):
            yield _Secret(match.start(1) + body.start(), match.start(1) + body.end(), "private-key")
    for rule in rules.entries("place"):
        for match in (match for lead in rule["after"] for match in _matches(lower, lead, rule["pattern"])):
            value, kind = text[match.start(1) : match.end(1)], rule["kind"]
            if value == "secret" or (not values.is_placeholder(value) and (kind != "token" or values.is_random(value))):
                yield _Secret(*match.span(1), kind)


def _named(text: str, lower: str, is_source: bool) -> Iterator[_Secret]:
    """Values given to a name such as `password` or `API_KEY`."""
    for kind, lead, ending in _NAMES:
        for match in _matches(lower, lead, ending + _QUALIFIER + _VALUE):
            start, end = match.span("quoted" if match["quote"] else "bare")
            value = text[start:end] if match["quote"] else text[start:end].rstrip(".)]}:*")
            end = start + len(value)
            before = text[max(0, match.start() - 40) : match.start("sign")].rstrip("\\\"']")
            name = re.split(r"[^\w-]", re.sub(r"(?i) (?=key$)", "_", before))[-1]
            given = values.Given(kind, name, match["sign"], value, bool(match["quote"]), text[end : end + 1])
            is_doubtful = (
                match["beside"]
                or match["qualifier"]
                or (is_source and not (given.is_quoted or (given.is_variable and given.sign == "=")))
            )
            if (not is_doubtful or values.is_noise(value)) and values.is_secret(given):
                yield _Secret(start, end, kind)


def _matches(lower: str, lead: str, pattern: str) -> Iterator[re.Match[str]]:
    position = lower.find(lead)
    while position >= 0:
        position += len(lead)
        if match := re.compile(pattern).match(lower, position):
            yield match
        position = lower.find(lead, max(position, match.end() - 100 if match else 0))


def _long_words(lower: str) -> Iterator[tuple[int, int]]:
    """Where there are at least as many letters and digits in a row as the shortest token has."""
    shapes, end = lower.encode("ascii", "replace").translate(_TOKEN_CHARACTERS) + b" ", 0
    while (start := shapes.find(b"x" * 19, end)) >= 0:
        end = shapes.find(b" ", start)
        yield start, end


@cache
def _any_token() -> re.Pattern[str]:
    return re.compile("|".join(f"({rule['pattern']})" for rule in rules.entries("token")))

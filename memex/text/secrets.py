"""Finding and masking keys, tokens, passwords and private keys.

Masking runs on everything that is indexed, so a pattern is tried only where a quick scan has found
its start. It keeps the number of lines, and leaves placeholders and ordinary code as they are.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class _Secret(NamedTuple):
    start: int
    end: int
    kind: str


# Patterns are matched against the text in lower case; group 1, where there is one, is the secret.
_TOKENS = (
    ("aws-key", r"akia[a-z0-9]{16}\b"),
    ("aws-key", r"asia(?=[a-z]*\d)[a-z0-9]{16}\b"),
    ("github-token", r"gh[pousr]_[a-z0-9]{20,}|github_pat_\w{22,}"),
    ("gitlab-token", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}"),
    ("slack-token", r"xox[abeoprs]-[a-z0-9-]{10,}|xapp-\d-[a-z0-9-]{20,}"),
    ("api-key", r"sk-(?=[\w-]{0,200}?[a-z0-9]{16})[\w-]{20,}|sk_(?:live|test)_[a-z0-9]{16,}"),
    ("api-key", r"rk_(?:live|test)_[a-z0-9]{16,}"),
    ("api-key", r"whsec_[a-z0-9]{24,}"),
    ("api-key", r"sg\.[\w-]{22}\.[\w-]{43}"),
    ("google-key", r"aiza[\w-]{30,}"),
    ("google-token", r"ya29\.[\w.-]{30,}"),
    ("npm-token", r"npm_[a-z0-9]{30,}"),
    ("pypi-token", r"pypi-age[\w-]{40,}"),
    ("token", r"hf_[a-z0-9]{30,}|hvs\.[\w-]{24,}"),
    ("jwt", r"eyj[\w-]{8,4000}+\.eyj[\w-]{4,}+\.[\w-]{8,}"),
)
_TOKEN = re.compile("|".join(form for _, form in _TOKENS))
_TOKEN_CHARACTERS = bytes(ord("x" if re.match(r"[\w.-]", chr(code)) else " ") for code in range(256))
_MID_WORD = re.compile(r"(?<!\\)(?<!%\d)(?<!\d(?=m))[a-z]$")  # an escape such as \n, %3D or a colour code is no word
_PRIVATE_KEY = re.compile(
    r"-----begin [a-z0-9 ]{0,20}private key(?: block)?-----"
    r"((?:[\s\"',>#*+]|\\[nr]|(?:proc-type|dek-info|version|comment):[^\n\\]*+|[a-z0-9+/=]{16,}+"
    r"|[a-z0-9+/=]++(?=(?:[\s\"',>#*]|\\[nr]){0,40}(?:-----end|=[a-z0-9+/]{4}\s)))++)"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@\"'<>]{0,200}+:([^\s/\"'<>`]{1,200})@(?=[\w\[])")
_TOKEN_PLACES = (
    ("://", re.compile(r"://([\w-]{32,200})@")),
    ("hooks", re.compile(r"hooks(?:\.slack\.com/services|/\d{15,})/([\w/-]{20,})")),
    ("bearer ", re.compile(r"bearer +([\w.~+/=-]{12,})")),
    ("authorization", re.compile(r"authorization[\\\"':=, ]{1,8}(?:[a-z]{3,10} )?([\w.~+/=-]{12,})")),
)
_CURL_USER = re.compile(r"curl [^\n]{0,300}?(?:-u|--user)[ =]?[\"']?[^\s:\"']+:([^\s\"']+)")
_VALUE = (
    r"(?:\\?[\"'])?\]?(?P<sign>[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}| is | (?=\S))"
    r"(?:\\?(?P<quote>[\"'`])(?P<quoted>[^\"'`\s\\]{4,4000}+)\\?(?P=quote)|(?P<bare>[^\s\"'`,;&<>\\]{4,4000}+))"
)
_NAMES = [
    (kind, start, re.compile(start + ending + _VALUE))
    for kind, start, ending in (
        ("password", "pass", r"(?:word|wd|phrase|(?<=_pass))"),
        ("password", "pwd", r"(?<=[_;]pwd)"),
        ("secret", "secret", r"(?:[_-]?key(?:_base)?)?"),
        ("token", "token", ""),
        ("api-key", "key", r"(?:(?<=api.key)|(?<=apikey)|(?<=access.key)|(?<=accesskey)|(?<=accountkey)|(?<=_key))"),
        ("token", "_auth", ""),
        ("signature", "sig", r"(?:(?<=[?&]sig)|nature(?<=-signature))"),
    )
]
_PLACEHOLDER = re.compile(
    r"^[$%{<\[(*]|[{(]\w*[})]|\.\.\.|…|xxxx|\*\*\*|your|example|placeholder|redacted|masked|change_?-?me|[_-]here$"
    r"|^(?:my|the|a|some|new|old|top)?[_-]?(?:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api)?[_-]?key)$",
    re.IGNORECASE,
)
_CODE = re.compile(r"[A-Za-z_][\w.:]*[(\[].*|[A-Za-z_]\w*(?:(?:\.|::|->)[A-Za-z_]\w*)+\W*|[~.]*/[a-z_./-]+\w*|\w+://.*")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+(?![a-z])|\d{1,3}+(?!\d)|[\W_])++")
_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def mask(text: str) -> str:
    """`text` with each secret replaced by `[masked KIND]`."""
    pieces, done = [], 0
    for start, end, kind in _secrets(text):
        pieces += [text[done:start], f"[masked {kind}]", "\n" * text.count("\n", start, end)]
        done = end
    return "".join([*pieces, text[done:]]) if pieces else text


def find(text: str) -> list[str]:
    """The kinds of secret in `text`, each once, in order of appearance."""
    return list(dict.fromkeys(secret.kind for secret in _secrets(text)))


def _secrets(text: str) -> list[_Secret]:
    lower = text.lower()
    if len(lower) != len(text):  # İ becomes two characters
        lower = text.translate(_LOWER)
    found: list[_Secret] = []
    for secret in sorted([*_shaped(text, lower), *_named(text, lower)], key=lambda secret: secret.start):
        if found and secret.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(secret.end, found[-1].end))
        else:
            found.append(secret)
    return found


def _shaped(text: str, lower: str) -> Iterator[_Secret]:
    """Secrets known by their own form, or by the syntax around them."""
    for start, end in _long_words(lower):
        for match in _TOKEN.finditer(lower, start, end):
            if not _MID_WORD.search(lower[max(0, match.start() - 3) : match.start()]) and "x" * 12 not in match[0]:
                yield _Secret(*match.span(), next(kind for kind, form in _TOKENS if re.fullmatch(form, match[0])))
    for match in _matches(lower, "-----begin ", _PRIVATE_KEY):
        if body := re.search(r"[a-z0-9+/=-]{8}.*[a-z0-9+/=]", match[1], re.DOTALL):
            yield _Secret(match.start(1) + body.start(), match.start(1) + body.end(), "private-key")
    for start_text, pattern in (("://", _URL_PASSWORD), ("curl ", _CURL_USER)):
        for match in _matches(lower, start_text, pattern):
            if match[1] == "secret" or not _PLACEHOLDER.search(match[1]):
                yield _Secret(*match.span(1), "password")
    for start_text, pattern in _TOKEN_PLACES:
        for match in _matches(lower, start_text, pattern):
            value = text[match.start(1) : match.end(1)]
            if _is_random(value) and not _PLACEHOLDER.search(value):
                yield _Secret(*match.span(1), "token")


def _named(text: str, lower: str) -> Iterator[_Secret]:
    """Values given to a name such as `password` or `API_KEY`."""
    for kind, start_text, pattern in _NAMES:
        for match in _matches(lower, start_text, pattern):
            start, end = match.span("quoted" if match["quote"] else "bare")
            value = text[start:end] if match["quote"] else text[start:end].rstrip(".)]}:*")
            name = re.split(r"[^\w-]", text[max(0, match.start() - 40) : match.start("sign")].rstrip("\\\"']"))[-1]
            if _is_secret(kind, name, match["sign"], value, quoted=bool(match["quote"])):
                yield _Secret(start, start + len(value), kind)


def _matches(lower: str, start_text: str, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    position = lower.find(start_text)
    while position >= 0:
        if match := pattern.match(lower, position):
            yield match
        position = lower.find(start_text, max(position + 1, match.end() - 200 if match else 0))


def _long_words(lower: str) -> Iterator[tuple[int, int]]:
    """Where there are at least as many letters and digits in a row as the shortest token has."""
    shapes, end = lower.encode("ascii", "replace").translate(_TOKEN_CHARACTERS) + b" ", 0
    while (start := shapes.find(b"x" * 19, end)) >= 0:
        end = shapes.find(b" ", start)
        yield start, end


def _is_secret(kind: str, name: str, sign: str, value: str, *, quoted: bool) -> bool:
    in_prose = sign in (" ", " is ") and not name.startswith("--")
    if len(value) < 4 or not value.isascii() or _PLACEHOLDER.search(value) or "://" in value:
        return False
    if (not quoted and _CODE.fullmatch(value) and not _is_token(value)) or re.fullmatch(r"[~.]*(/[a-z_.-]+)+", value):
        return False
    if kind == "api-key" and not re.search("api|access|account|secret|private|sign|crypt|master|auth", name, re.I):
        return name.isupper() and _is_token(value)
    mixed = bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^]", value))
    if in_prose:
        return _is_token(value) or (kind == "password" and mixed and len(value) > 6 and (quoted or sign == " is "))
    in_environment = name.isupper() and sign == "=" and not re.fullmatch(r"[A-Z_]+|\d{1,5}|(?i:true|false|none)", value)
    if kind == "password":
        return in_environment or (mixed and len(value) > 5) or (quoted and not _names_itself(value))
    if in_environment and len(value) >= 8:
        return True
    return len(value) >= 8 and (_is_random(value) or (mixed and (kind == "secret" or len(value) >= 16)))


def _names_itself(value: str) -> bool:
    """True of a label or a field's name, as in `PASSWORD = "user_password"`."""
    return bool(re.search("pass(word|wd|phrase)", value, re.IGNORECASE)) or value.lower() in ("none", "null", "string")


def _is_random(value: str) -> bool:
    return not _WORDS.fullmatch(value) or len(re.findall(r"\d+", value)) > 2


def _is_token(value: str) -> bool:
    return bool(re.fullmatch(r"[\w.+/=-]{20,}", value)) and len(re.findall(r"\d+[A-Za-z]", value)) > 2

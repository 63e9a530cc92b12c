"""Finding and masking keys, tokens, passwords and private keys.

Masking runs on everything that is indexed, so a pattern is tried only where a quick scan has found
its start, and on every session's end, so none is compiled before that. It keeps the number of lines,
and leaves placeholders and ordinary code as they are.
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
    ("api-key", r"(?:gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|shp(?:at|ss|ca|pa)_|do[por]_v1_)[a-z0-9]{32,}"),
    ("token", r"(?:gocspx-|dckr_pat_|atatt3|glsa_|sntry[su]_|tskey-)[\w=-]{24,}|dapi[a-f0-9]{32}\b"),
    ("private-key", r"age-secret-key-1[a-z0-9]{58}"),
    ("jwt", r"eyj[\w-]{8,4000}+\.eyj[\w-]{4,}+\.[\w-]{8,}"),
)
_TOKEN = "|".join(form for _, form in _TOKENS)
_TOKEN_CHARACTERS = bytes(ord("x" if char.isalnum() or char in "_.-" else " ") for char in map(chr, range(256)))
_MID_WORD = r"(?<!\\)(?<!%\d)(?<!\d(?=m))[a-z]\Z"  # an escape such as \n, %3D or a colour code is no word

# From here on, each pattern comes with the text that stands before it.
_PRIVATE_KEY = (
    "-----begin ",
    r"[a-z0-9 ]{0,20}private key(?: block)?-----"
    r"((?:[\s\"',>#*+]|\\[nr]|(?:proc-type|dek-info|version|comment):[^\n\\]*+|[a-z0-9+/=]{16,}+"
    r"|[a-z0-9+/=]++(?=(?:[\s\"',>#*]|\\[nr]){0,40}(?:-----end|=[a-z0-9+/]{4}\s)))++)",
)
_PASSWORD_PLACES = (
    ("://", r"[^\s/:@\"'<>]{0,200}+:(?!\d+[?#])([^\s/\"'<>`]{1,200})@(?=[\w\[])"),
    ("://", r"[\w.%+-]{0,200}+:(?!\d++/)([\w+=-]++/[\w+/=-]{0,200}+)(?<!/)@(?=[\w\[])"),
    ("auth=(", r"[\"'][^\"'\n]{1,200}[\"'], ?[\"']([^\"'\n]{1,200})[\"']"),
    ("curl ", r"(?:[^\n]{0,300}? )?(?:-u|--user)[ =]?[\"']?[^\s:\"']++:([^\s\"'`]+)"),
    ("mysql", r"\w* (?:[^\n]{0,200}? )?-p[\"']?(?!\d+\s)([^\s\"'`]{4,})"),
    ("sshpass ", r"-p ?[\"']?([^\s\"'`]+)"),
    ("docker login ", r"(?:[^\n]{0,200}? )?-p[ =][\"']?([^\s\"'`]+)"),
    ("machine ", r"\S++\s++login\s++(?!and |or )\S++\s++password\s++(\S+)"),
    ("identified by ", r"'(?=[^'\s]*\d)([^\s']+)'"),
)
_TOKEN_PLACES = (
    ("://", r"([\w-]{32,200})@"),
    ("hooks", r"(?:\.slack\.com/services|/\d{15,})/([\w/-]{20,})"),
    ("/bot", r"\d{6,12}:([\w-]{30,})"),
    ("key=", r"(?<=[?&]key=)([\w-]{30,})"),
    ('"auth"', r": ?\"([a-z0-9+/=]{16,})\""),
    ("key-data", r"\"?: ?\"?([a-z0-9+/=]{40,})"),
    ("sess", r"(?:ion)?[_-]?(?:id)?=([\w.%+/-]{24,}+=*+)(?![(\[])"),
    ("private-lines: ", r"\d+\s+((?:[a-z0-9+/=]++\r?\n)*[a-z0-9+/=]++)(?=\r?\n|\Z)"),
    ("bearer ", r"([\w.~+/=-]{12,})"),
    ("authorization", r"(?<![a-z]authorization)[\\\"':=, ]{1,8}(?:[a-z]{3,10} )?([\w.~+/=-]{12,})"),
)
_KEY_USES = ("api", "access", "account", "private", "signing", "encryption", "master")
_NAMES = (
    ("password", "pass", r"(?:word|wd|phrase|(?<=_pass))"),
    ("password", "pwd", r"(?<=[_;]pwd)"),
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
    r"|(?P<bare>[^\s\"'`,;&<>\\]{4,4000}+))"
)

_VARIABLE = r"^(?:\$[{(A-Z_]|\$[a-z_]+$|%[\w(]*[%)]|%s|[{<\[(])|\{\w*\}|[$%]\(\w+\)|\(\w*\)$|\.\.\.|…|xxxx|XXXX|\*\*\*"
_INVITATION = r"(?i)your|example|placeholder|redacted|masked|change_?-?me|[_-]here$"
_GENERIC = r"(?i)(?:my|the|a|some|new|old|top)?[_-]?(?:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api)?[_-]?key)"
_CODE = r"[*&!]*[A-Za-z_][\w.:]*[(\[].*|[*&!]*[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+\W*"
_CLASS = r"[A-Z]\w*(?:[A-Z][a-z]{2,}){2}"
_PATH = r"[~.]*(?:/[a-z_.-]+)+\w*|\w+://.*"
_NOT_A_VALUE = r"[A-Z_]+|\d{1,5}|(?i:true|false|none|null|string|optional|required)"
_WORDS = r"(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+(?![a-z])|\d{1,3}+(?!\d)|[\W_])++"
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
        for match in re.compile(_TOKEN).finditer(lower, start, end):
            if not re.search(_MID_WORD, lower[max(0, match.start() - 3) : match.start()]) and "x" * 12 not in match[0]:
                yield _Secret(*match.span(), next(kind for kind, form in _TOKENS if re.match(form, match[0])))
    for match in _matches(lower, *_PRIVATE_KEY):
        if body := re.search(r"(?s)(?<!\\)[a-z0-9+/=-]{8}.*(?<!\\)[a-z0-9+/=]", match[1]):
            yield _Secret(match.start(1) + body.start(), match.start(1) + body.end(), "private-key")
    for places, kind in ((_PASSWORD_PLACES, "password"), (_TOKEN_PLACES, "token")):
        for match in (match for place in places for match in _matches(lower, *place)):
            value = text[match.start(1) : match.end(1)]
            if value == "secret" or (not _is_placeholder(value) and (kind == "password" or _is_random(value))):
                yield _Secret(*match.span(1), kind)


def _named(text: str, lower: str) -> Iterator[_Secret]:
    """Values given to a name such as `password` or `API_KEY`."""
    for kind, lead, ending in _NAMES:
        for match in _matches(lower, lead, ending + _VALUE):
            start, end = match.span("quoted" if match["quote"] else "bare")
            value = text[start:end] if match["quote"] else text[start:end].rstrip(".)]}:*")
            before = text[max(0, match.start() - 40) : match.start("sign")].rstrip("\\\"']")
            name = re.split(r"[^\w-]", re.sub(r"(?i) (?=key$)", "_", before))[-1]
            if match["beside"] and not _is_noise(value):
                continue
            if _is_secret(kind, name, match["sign"], value, quoted=bool(match["quote"])):
                yield _Secret(start, start + len(value), kind)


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


def _is_secret(kind: str, name: str, sign: str, value: str, *, quoted: bool) -> bool:
    in_prose = sign in (" ", " is ") and not name.startswith("--")
    if len(value) < 4 or (in_prose and value.isalpha()) or (not value.isascii() and not re.search(r"\d", value)):
        return False
    if _is_placeholder(value) or re.fullmatch(_PATH, value):
        return False
    if not quoted and re.fullmatch(_CODE, value) and not _is_token(value):
        return False
    if kind != "password" and not name.isupper() and re.fullmatch(_CLASS, value) and not _is_token(value):
        return False
    if " " in value:
        return kind == "password" and "=" in sign and not _names_itself(value)
    if kind == "api-key" and not re.search("(?i)api|access|account|secret|private|sign|crypt|master|auth", name):
        return name.isupper() and _is_token(value)
    mixed = bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^]", value))
    if in_prose:
        return _is_token(value) or (kind == "password" and mixed and len(value) > 6 and (quoted or sign == " is "))
    setting = name.isupper() and sign in ("=", ": ") and not re.fullmatch(_NOT_A_VALUE, value)
    if kind == "password":
        return setting or (mixed and len(value) > 5) or (quoted and not _names_itself(value))
    # Outside quotes and after spaces, as in `token = next_token2`, a name is likelier than a secret.
    weak = mixed and (quoted or not sign.startswith(" ")) and (kind == "secret" or len(value) >= 16)
    return len(value) >= 8 and (setting or weak or (_is_random(value) and (mixed or len(value) >= 20)))


def _is_placeholder(value: str) -> bool:
    inviting = re.search(_INVITATION, value) and not _is_random(value)
    return bool(inviting or re.search(_VARIABLE, value) or re.fullmatch(_GENERIC, value))


def _names_itself(value: str) -> bool:
    """True of a label or a field's name, as in `PASSWORD = "user_password"`."""
    return bool(re.search("(?i)pass(word|wd|phrase)", value) or re.fullmatch(_NOT_A_VALUE, value))


def _is_random(value: str) -> bool:
    return not re.fullmatch(_WORDS, value) or len(re.findall(r"\d+", value)) > 2


def _is_noise(value: str) -> bool:
    """True of what no one would choose as a name: letters, with digits in several places or a broken case."""
    has_both = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return bool(has_both and re.fullmatch(r"\S{8,}", value)) and _is_random(value)


def _is_token(value: str) -> bool:
    return bool(re.fullmatch(r"[\w.+/=-]{20,}", value)) and len(re.findall(r"\d+[A-Za-z]", value)) > 2

"""Which of the user's environment variables code gets.

A program that misses a variable often falls back to another target without a word. So only secrets are dropped,
and a connection string keeps its target and loses just its password.
"""

import os
import re
from fnmatch import fnmatchcase

from memex import config
from memex.access.settings import SandboxSettings
from memex.caller import Caller
from memex.text import secrets

_SECRET_NAME = re.compile(
    r"(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(?![A-Z])"
    r"|(?:API|ACCESS|PRIVATE|SIGNING|ENCRYPTION|LICENSE|MASTER|ADMIN|APP|DEPLOY)_?KEYS?(?![A-Z])"
    r"|(?<![A-Z])(?:PASS|CREDS|AUTHORIZATION|WEBHOOK)(?![A-Z])"
    r"|_PWD$|^(?:BW|OP)_SESSION|^GPG_AGENT_INFO$|^SSH_AUTH_SOCK$|_CUSTOM_HEADERS$"
)
_DOUBTFUL_NAME = re.compile(r"(?<![A-Z])(?:KEYS?|PAT|AUTH|COOKIE|JWT)(?![A-Z])")
"""Secret unless the value is a plain word or two, as in `SORT_KEY=surname`."""
_PLAIN_VALUE = re.compile(r"(?=.{,24}$)(?:[A-Za-z][a-z]*(?:[A-Z][a-z]+)?|[A-Z]+)(?:[-_., ][A-Za-z][a-z]*)?|\d{1,5}")
_STORE_KEY = re.compile(r"(?=.*[/:])(?:[a-z]{,16}\d{,8}[-_./:])+[a-z]{,16}\d{,8}")
"""Where something is kept, as in `S3_KEY=reports/2024/q1.csv`. Under any other name, `a:b` may be a sign-in."""
_HARMLESS_NAME = re.compile(
    r"GIT_CONFIG_KEY_\d+|.*PUBLIC.*|(?:.*_)?(?:MAX|NUM)_\w*TOKENS|(?:.*_)?(?:CACHE|SORT|PARTITION|ROUTING|PROJECT)_KEY"
    r"|(?!.*WEBHOOK).*_(?:URL|URI|ENDPOINT|HOST|PORT|DOMAIN|PATH|FILE|DIR|NAME|TYPE|MODE|METHOD|PROVIDER|BACKEND"
    r"|ALGORITHM|ISSUER|AUDIENCE|PREFIX|LENGTH|LIMIT|TTL|EXPIRY|TIMEOUT|SECONDS|MINUTES|DAYS|USER|USERNAME"
    r"|BUDGET|COUNT|SIZE|RATE|THRESHOLD|ROUNDS|HOURS|POLICY|STRATEGY|FORMAT|REGION|REALM|SCOPES?|ENABLED|REQUIRED)"
)
"""A setting about a secret, not the secret itself. git refuses to start if one of its numbered keys is missing."""
_SWITCHES = ("", "0", "1", "true", "false", "yes", "no", "on", "off", "none")
_CONNECTION = re.compile(
    r"(?i)://|@(?:tcp|unix)\(|^jdbc:|(?:^|[; ])(?:host|server|data source|dbname|endpoint|\w*accountname)\s*="
)
_PASSWORD_KEY = r"\w*(?:password|passwd|pwd|secret|token|api_?key|accountkey|accesskey|signature)|sig|pass"
_PASSWORDS = [
    # postgres://app:PASSWORD@db
    (re.compile(r"(://[^/:@\s]*):(?!\d+[/?,;\s])(?:(?:(?!://)[^\s?])*|[^\s@/]*)@"), r"\1@"),
    (re.compile(r"^([^/:@\s]*):\S*(@(?:tcp|unix)\()"), r"\1\2"),  # app:PASSWORD@tcp(db)/app
    (re.compile(r"(:thin:\w+)/[^@]*@"), r"\1/@"),  # jdbc:oracle:thin:app/PASSWORD@db
    (re.compile(rf"(?i)(?<=[?&])(?:{_PASSWORD_KEY})=[^&\s]*&?"), ""),
    (re.compile(rf"(?i)(?:^|(?<=;))\s*(?:{_PASSWORD_KEY})\s*=(?=.*;)\s*(?:\{{.*?\}}|\".*?\"|[^;]*);?"), ""),
    (re.compile(rf"(?i)(?<=;)\s*(?:{_PASSWORD_KEY})\s*=.*"), ""),
    (re.compile(rf"(?i)(?:^|(?<=[ ,]))(?:{_PASSWORD_KEY})\s*=\s*(?:'.*?'|\S*) ?"), ""),  # host=db password=PASSWORD
]


def for_caller(caller: Caller) -> dict[str, str]:
    """memex's own variables, less the secrets that `[sandbox] env` does not list and all that the host withholds."""
    listed = config.load(SandboxSettings, caller.project.root).env
    may_hold_secrets = bool(secrets.find("\n".join(os.environ.values())))
    given = {}
    for name, value in os.environ.items():
        is_listed = name in ("PATH", "HOME") or any(fnmatchcase(name, pattern) for pattern in listed)
        safe = value if is_listed else _without_secret(name.upper(), value, may_hold_secrets)
        if safe is not None and not caller.permissions.variable(name):
            given[name] = safe
    return given


def _without_secret(name: str, value: str, may_hold_secrets: bool) -> str | None:
    if value.lower() in _SWITCHES:
        return value
    is_plain = _PLAIN_VALUE.fullmatch(value) or (name.endswith("KEY") and _STORE_KEY.fullmatch(value))
    is_named_secret = _SECRET_NAME.search(name) or (_DOUBTFUL_NAME.search(name) and not is_plain)
    if is_named_secret and not _HARMLESS_NAME.fullmatch(name):
        return None
    for password, rest in _PASSWORDS if _CONNECTION.search(value) else ():
        if password.search(value):
            value = password.sub(rest, value).rstrip("?&; ").replace("://@", "://")
    if not may_hold_secrets or not secrets.find(value):
        return value
    # A token can stand in the place of the user's name.
    value = re.sub(r"://[^/@\s]*@", "://", value)
    return None if secrets.find(value) else value

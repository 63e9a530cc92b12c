"""Telling a secret from a placeholder, an identifier or a plain setting, by its look and by the name it is given to."""

import re
from typing import NamedTuple

_VARIABLE = r"^(?:\$[{(A-Z_]|\$[a-z_]+$|%[\w(]*[%)]|%s|[{<\[(])|\{\w*\}|[$%]\(\w+\)|\(\w*\)$|\.\.\.|…|xxxx|XXXX|\*\*\*"
_INVITATION = r"(?i)your|example|placeholder|redacted|masked|change_?-?me|replace[_-]|[_-]here$"
_GENERIC = r"(?i)(?:my|the|a|some|new|old|top)?[_-]?(?:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api)?[_-]?key)"
_CODE = r"[*&!]*[A-Za-z_][\w.:]*[(\[].*|[*&!]*[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+\W*"
_IDENTIFIER = (
    r"[*&!]*(?!.*\d{3}$)(?:[A-Za-z]\d{1,3}(?=_|[A-Z][a-z]{2}|$)|(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+(?![a-z]))\d{0,3}|_)++"
)
_CLASS = r"[A-Z]\w*(?:[A-Z][a-z]{2,}){2}"
_PATH = r"[~.]*(?:/[a-z_.-]+)+\w*|\w+://.*"
_NOT_A_VALUE = r"[A-Z_]+|\d{1,5}"
_WORDS = r"(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+(?![a-z])|\d{1,3}+(?!\d)|[\W_])++"
_CHOICE = (
    r"(?i)true|false|none|null|nil|undefined|unset|empty|(?:en|dis)abled?|required|optional|always|never|auto(?:matic)?"
    r"|default|string|prompt|manual|stdin|keyring|keychain|hidden|ignored?|skip|allow(?:ed)?|deny|strict|random|generated?"
    r"|inherit(?:ed)?|external|local|basic|bearer|o?auth\d?|oidc|ldap|bcrypt|argon2\w*|sha\d+|(?:base|utf-?)\d+"
)
_SWITCH = r"(?i)(?:^|[_-])(?:use|enable|disable|require|allow|skip|show|hide|has|is|no|ask|check|verify|reset|with)[_-]"
_ABOUT_SECRETS = r"(?i)pass|pwd|(?<![a-z])pw|token|secret|key|auth|cred|hash"


class Given(NamedTuple):
    """A value given to a name that suggests a secret of this kind."""

    kind: str
    name: str
    sign: str
    value: str
    is_quoted: bool
    after: str
    """The character that follows the value."""

    @property
    def is_variable(self) -> bool:
        """Set as an environment variable is, where a bare word is a value and never an identifier."""
        return self.name.isupper() and self.sign in ("=", ": ") and self.after not in (",", ")", "}")


def is_secret(given: Given) -> bool:
    kind, name, sign, value, quoted, _ = given
    in_prose = sign in (" ", " is ") and not name.startswith("--")
    if len(value) < 4 or (in_prose and value.isalpha()) or (not value.isascii() and not re.search(r"\d", value)):
        return False
    if is_placeholder(value) or re.fullmatch(_PATH, value) or re.fullmatch(_CHOICE, value):
        return False
    if (re.search(_SWITCH, name) and not is_noise(value)) or (not quoted and _is_code(given)):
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
    setting = given.is_variable and not re.fullmatch(_NOT_A_VALUE, value) and not name.endswith("AUTH")
    if kind == "password":
        is_option = name.startswith("--") and sign == "=" and not value.isupper()
        return setting or is_option or (mixed and len(value) > 5) or (quoted and not _names_itself(value))
    # Outside quotes and after spaces, as in `token = next_token2`, a name is likelier than a secret.
    weak = mixed and (quoted or not sign.startswith(" ")) and (kind == "secret" or len(value) >= 16)
    return len(value) >= 8 and (setting or weak or (is_random(value) and (mixed or len(value) >= 20)))


def _is_code(given: Given) -> bool:
    """Whether a value outside quotes is an expression or an identifier."""
    value = given.value
    if re.fullmatch(_CODE, value):
        is_words_and_a_number = re.fullmatch(r"[A-Za-z.]+\d{2,}\W?", value) and not re.search(_ABOUT_SECRETS, value)
        return not (given.is_variable and is_words_and_a_number) and not _is_token(value)
    if given.is_variable or given.name.startswith("--") or not re.fullmatch(_IDENTIFIER, value):
        return False
    is_compound = re.search(r"\w_[A-Za-z]|^[a-z]+\d*[A-Z]", value)
    in_expression = given.after in (",", ")") and given.sign != " is "
    return len(re.findall(r"\d+", value)) < 3 and bool(is_compound or in_expression or re.search(_ABOUT_SECRETS, value))


def is_placeholder(value: str) -> bool:
    inviting = re.search(_INVITATION, value) and not is_random(value)
    return bool(inviting or re.search(_VARIABLE, value) or re.fullmatch(_GENERIC, value))


def _names_itself(value: str) -> bool:
    """True of a label or a field's name, as in `PASSWORD = "user_password"`."""
    return bool(re.search("(?i)pass(word|wd|phrase)", value) or re.fullmatch(_NOT_A_VALUE, value))


def is_random(value: str) -> bool:
    return not re.fullmatch(_WORDS, value.replace("OAuth", "Oauth")) or len(re.findall(r"\d+", value)) > 2


def is_noise(value: str) -> bool:
    """True of what no one would choose as a name: letters, with digits in several places or a broken case."""
    has_both = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return bool(has_both and re.fullmatch(r"\S{8,}", value)) and is_random(value)


def _is_token(value: str) -> bool:
    return bool(re.fullmatch(r"[\w.+/=-]{20,}", value)) and len(re.findall(r"\d+[A-Za-z]", value)) > 2

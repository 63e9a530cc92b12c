"""Whether a command prints an HTTP response, and whether memex's own fetch would get the same page."""

import re
from urllib.parse import urlsplit

from memex.routing.call import Call
from memex.shell.patterns import host_of

_TERMINAL = ("-", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2", "/proc/self/fd/1", "/dev/tty")
# Options that leave a GET a plain GET. Any other, known or not, rules a block out.
_HARMLESS = {
    "curl": re.compile(
        r"-[sSLfvgqm#AoXG46]|--(silent|show-error|location|fail(-with-body)?|verbose|compressed|globoff|max-time|output"
        r"|connect-timeout|retry[\w-]*|max-redirs|user-agent|request|url|no-progress-meter|progress-bar|http[\d.]+"
        r"|ipv[46]|proto|tlsv[\d.]+|get)"
    ),
    "wget": re.compile(r"-[qOnvTtU#]|--(quiet|output-document|no-verbose|timeout|tries|user-agent|max-redirect)"),
    "http": re.compile(r"-[bF]|--(body|follow|timeout|ignore-stdin|check-status|pretty)"),
    "lynx": re.compile(r"-dump|-source|-nolist"),
}
_FAMILIES = {"https": "http", "xh": "http", "xhs": "http", "w3m": "lynx", "links": "lynx", "elinks": "lynx"}
_PRIVATE_NAME = re.compile(r"(^|\.)(localhost|local|localdomain|internal|intranet|lan|home|corp|svc|home\.arpa)$")
_CREDENTIAL = re.compile(r"(^|&)([^=&]*(token|secret|passw|signature|credential|api_?key)[^=&]*|key|sig|auth)=", re.I)
_NOT_TEXT = re.compile(r"\.(zip|t?gz|bz2|xz|zst|tar|whl|jar|deb|rpm|dmg|exe|png|jpe?g|gif|webp|mp[34])$", re.I)
_TRANSPARENT = re.compile(r"g?timeout|time|env|command|nice|nohup|stdbuf|sudo|exec|eval|busybox|(ba|z|da)?sh")


def prints_response(call: Call) -> bool:
    if call.program == "wget":
        return any(file in _TERMINAL for file in call.values("-O", "--output-document"))
    if call.program != "curl":
        return bool(call.operands)
    files = call.values("-o", "--output")
    saved = len(files) + len(call.values("-O", "--remote-name"))
    if any(file in _TERMINAL for file in files):
        return True
    if call.has("--remote-name-all"):
        return False
    urls = _urls(call)
    # Beside a named file, a stray word is likelier an unknown option's value than a second URL.
    return (
        sum("://" in url for url in urls) > saved
        if saved
        else bool(urls) or call.segment.repeated or call.has("-K", "--config")
    )


def plain_get(call: Call) -> str | None:
    """The URL, if all that `call` does is print one remote page."""
    segment, family = call.segment, _FAMILIES.get(call.program, call.program)
    names = [word for word in segment.args if word[:1] == "-"] if family == "lynx" else dict(call.options)
    urls = _urls(call)
    if family == "http" and urls[:1] == ["GET"]:
        urls = urls[1:]
    if (
        family not in _HARMLESS
        or len(urls) != 1
        or not prints_response(call)
        or not all(map(_HARMLESS[family].fullmatch, names))
        or any(method != "GET" for method in call.values("-X", "--request"))
        or not all(map(_TRANSPARENT.fullmatch, segment.wrapper_names))
        or not all(re.match(r"LANG=|LC_\w+=|TZ=|TERM=|NO_COLOR=", setting) for setting in segment.assignments)
        or segment.expands
        or segment.repeated
        or segment.conditional
        or (family == "http" and (segment.piped or segment.reads or segment.stdin is not None))
        or (family == "curl" and re.search(r"[{\[]", urls[0]) and not call.has("-g", "--globoff"))
    ):
        return None
    url = urls[0] if "://" in urls[0] else f"{'https' if call.program in ('https', 'xhs') else 'http'}://{urls[0]}"
    return url if is_public_page(url) else None


def is_public_page(url: str) -> bool:
    """Judged by its spelling alone: HTTP, a remote host, no credentials, and not an archive or an image."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if parts.scheme not in ("http", "https") or "@" in parts.netloc or re.search(r"\s", url) or len(url) > 2000:
        return False
    return _is_remote(host_of(url)) and not _CREDENTIAL.search(parts.query) and not _NOT_TEXT.search(parts.path)


def _urls(call: Call) -> list[str]:
    return [*call.operands, *call.values("--url")]


def _is_remote(host: str) -> bool:
    if ":" in host or re.fullmatch(r"[\d.]+|0x[\w.]+", host):
        import ipaddress

        try:
            return ipaddress.ip_address(host).is_global
        except ValueError:
            return False
    return "." in host and not _PRIVATE_NAME.search(host)

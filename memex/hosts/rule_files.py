"""What the readers of hosts' permission rules share."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from memex.errors import ConfigError
from memex.hosts.events import Json, value_of
from memex.permissions import Permissions, Rule
from memex.shell.patterns import host_matches, literal
from memex.text import jsonc
from memex.text.encoding import read_text

ANYTHING = re.compile("").search
"""Every path. It is not a glob, so that the sandbox is not asked to hide the whole disk."""
LOCAL_NETWORK = "memex cannot keep code off the local network while it reaches the internet"


def read(file: Path, parse: Callable[[str], Any] = jsonc.loads) -> Json:
    """A file that may hold rules. A broken one raises ConfigError, because its rules are unknown."""
    try:
        text = read_text(file) if file.is_file() else ""
        values = parse(text) if text and not jsonc.is_blank(text) else {}
    except (OSError, ValueError) as error:
        raise unusable(file, str(error)) from None
    if not isinstance(values, dict):
        raise unusable(file, "it must hold an object")
    return values


def down_to(root: Path, cwd: Path) -> list[Path]:
    """Each folder from the project's root down to `cwd`. A host may have been started in any of them."""
    depth = len(root.parts)
    return list(accumulate(cwd.parts[depth:] if cwd.parts[:depth] == root.parts else (), Path.joinpath, initial=root))


def unusable(file: Path | str, fault: str) -> ConfigError:
    return ConfigError(f"{file} cannot be read ({fault}), so the user's permission rules are unknown. Correct it.")


def setting(values: object, key: str) -> Any:
    """The value under a dotted key, or None."""
    return value_of(values, *key.split("."))


def strings(values: object, key: str) -> list[str]:
    """A setting that is a string or a list of them."""
    found = setting(values, key)
    return [each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str)]


def by_kind(rules: Iterable[tuple[str, Rule]]) -> Permissions:
    """From rules that are each paired with `commands`, `reads`, `writes` or `urls`. Denying all writes is read-only."""
    kinds: dict[str, list[Rule]] = {"commands": [], "reads": [], "writes": [], "urls": []}
    for kind, rule in rules:
        kinds[kind].append(rule)
    commands, reads, writes, urls = map(tuple, kinds.values())
    read_only = any(rule.pattern is ANYTHING and rule.decision == "deny" for rule in writes)
    return Permissions(commands, reads, writes, urls, read_only)


def path_globs(wildcard: str, root: Path) -> list[str]:
    """Globs for the sandbox that cover the usual matches of a wildcard whose `*` also crosses folders."""
    if not wildcard.strip("*/"):
        return []
    glob = re.sub(r"\*+", "*", wildcard.replace("[", "[[]"))
    glob = re.sub(r"(^|/)\*(?=[^/])", r"\1**/*", re.sub(r"(^|/)\*(?=/)", r"\1**", glob))
    return [glob if glob.startswith("/") else f"{literal(root)}/{glob}"]


def network(
    name: str, file: Path | str = "", *, allowed: Sequence[str] = (), denied: Sequence[str] = (), is_open: bool = False
) -> Permissions:
    """A host's sandbox that reaches the `allowed` domains, or all if it `is_open`, but no `denied` one.

    A fetch follows those lists. memex's own sandbox cannot tell domains apart, so with any limit code has no network.
    """
    is_open = is_open or "*" in allowed
    urls = [] if is_open else [Rule("ask", "*", f"that limits the network of {name}", str(file))]
    urls += [Rule("allow", partial(_is_on_domain, domain), priority=1) for domain in allowed]
    urls += [
        Rule("deny", partial(_is_on_domain, domain), f"that closes {domain} to {name}", str(file), 2)
        for domain in denied
    ]
    is_limited = bool(denied) or not is_open
    gap = f"{name} limits the network by domain. memex fetches by the same lists, but code that it runs has no network."
    return Permissions(
        urls=tuple(urls), no_network=is_limited, unhonoured=(gap,) if is_limited and (allowed or is_open) else ()
    )


def _is_on_domain(entry: str, url: str) -> bool:
    """`entry` is a host name or wildcard, on one port if it names one."""
    port = re.search(r"(?<!:):(\d+)$", entry)
    return (not port or int(port[1]) == _port(url)) and host_matches(entry, url)


def _port(url: str) -> int | None:
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"https://{url}")
        return parts.port or (80 if parts.scheme == "http" else 443)
    return None


def withheld(names: Sequence[str], key: str, file: Path | str = "") -> Permissions:
    return Permissions(variables=tuple(Rule("deny", name, f"{key} {name}", str(file)) for name in names))


def unhonoured(key: str, file: Path | str, consequence: str) -> Permissions:
    return Permissions(unhonoured=(f"`{key}` in {file}: {consequence}.",))


def ignore_file(file: Path) -> Permissions:
    """A file in the form of `.gitignore` that keeps paths from the host's own file tools."""
    if not file.is_file():
        return Permissions()
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(read_text(file).splitlines())
    except (OSError, ValueError) as error:
        raise unusable(file, str(error)) from None
    roots = {file.parent, file.parent.resolve()}

    def is_ignored(path: str) -> bool:
        names = {Path(os.path.normpath(path)), Path(os.path.realpath(path))}
        inside = [name.relative_to(root) for name in names for root in roots if root in name.parents]
        return any(spec.match_file(f"{name}/" if os.path.isdir(path) else name) for name in inside)

    # Not globs, which the sandbox would close: people list build folders here, and a build must still read them.
    return Permissions(reads=(Rule("deny", is_ignored, "to ignore it", str(file)),))

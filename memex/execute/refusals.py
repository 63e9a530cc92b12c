"""Telling the sandbox's refusals from ordinary failures, so that an agent does not debug the wrong thing."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memex.access import secret_variables
from memex.access.guards import LIFT_READ, LIFT_WRITE
from memex.caller import Caller
from memex.execute import private_tmp
from memex.execute.confinement import NO_PROJECT, Confinement
from memex.permissions.rules import strictest
from memex_sandbox import Access

_ERROR_CODES = ("erofs", "eacces", "eperm")
_REFUSED = ("read-only file system", "permission denied", "operation not permitted", "resource busy", *_ERROR_CODES)
_MISSING = ("no such file", "enoent")
_OFFLINE = re.compile(
    r"network is unreachable|could not resolve|name resolution|name or service not known|connection refused"
    r"|(?:couldn't|failed to|could not) connect|enetunreach|eai_again|econnrefused|enotfound|operation not permitted"
)
_SIGNED_OUT = re.compile(
    r"\(publickey|host key verification failed|failed to sign|unable to locate credentials|could not read username"
    r"|gh auth login|code e401|eneedauth|docker daemon"
)
_BAD_PASSWORD = re.compile(r"(?i)password|authenticat|access denied|unauthori[sz]ed|noauth|\b40[17]\b")
_SCRIPT = re.compile(r"[\w./-]+\.(?:py|sh|[cm]?[jt]s|rb|php|pl|go)\b")
_GIT_UPDATES = re.compile(r"^(?:error|warning|fatal): (?:unable to (?:unlink|create file)|cannot create directory)")
HALF_DONE = "git may have stopped halfway: see `git status` and `git stash list`, and finish in the host's shell"
_PATH = re.compile(
    r"""['"‘`]([^'"’`\n]{1,1000}+)['"’`]"""  # quoted
    r"|: ([~./][^:\n]{0,1000}+)(?=:)"  # between colons, spaces and all
    r"""|(?<![\w/.-])([^\s'"‘’`:,()\[\]]++)(?=:|\)?$)"""  # before a colon, or last
)
_MOST_LINES = 40


@dataclass(frozen=True)
class Said:
    """What a run printed."""

    code: str
    cwd: Path
    stdout: str
    stderr: str
    failed: bool

    @cached_property
    def complaint(self) -> str:
        """Where an error would be. Long output of a command that succeeded may only be another program's log."""
        return f"{self.stderr}\n{self.stdout if self.failed or len(self.stdout) < 2000 else ''}"


def explain(confinement: Confinement, said: Said) -> str:
    """What the sandbox refused, as far as the output shows, and the setting that lifts it."""
    if confinement.backend is None:
        return ""
    for text, is_complaint in ((said.stderr, True), (said.stdout, said.failed)):
        for line in _lines_with(text, (*_REFUSED, *_MISSING)):
            for name in _names(line):
                is_gits = _GIT_UPDATES.search(line) and (is_complaint or "git " in said.code)
                is_own = is_complaint or is_gits or os.path.basename(name) in said.code
                if is_own and (why := _why(confinement, said, name, line)):
                    return f"{why}; {HALF_DONE}" if is_gits else why
    complaint = said.complaint.lower()
    if not confinement.policy.network and _OFFLINE.search(complaint):
        return f"the sandbox has no network: {confinement.why_offline}"
    if said.failed and confinement.name != "off" and _SIGNED_OUT.search(complaint):
        return f"the sandbox hides credentials: use the host's own shell, or {LIFT_READ}"
    if "read-only file system" in (complaint if said.failed else said.stderr.lower()):
        return f"the sandbox refused a write: {_outside(confinement, said.cwd)}"
    if said.stderr.startswith("bwrap: "):
        return "the sandbox could not start: try another [sandbox] backend"
    return _misread_by_git(confinement, said)


def withheld_variables(caller: Caller, said: Said) -> str:
    """Name the variables that code did not get whole, if it, a script that it names or its failure points to them."""
    given = secret_variables.for_caller(caller)
    withheld = sorted(name for name, value in os.environ.items() if given.get(name) != value)
    if not withheld:
        return ""
    complaint = said.complaint if said.failed else ""
    text = "\n".join((said.code, complaint, *_scripts(said)))
    names = [
        name
        for name in withheld
        if (name in text and re.search(rf"\b{re.escape(name)}\b(?!=)", text))
        or (name in given and _BAD_PASSWORD.search(complaint))
        or (re.search("PROXY|INDEX|REGISTRY", name.upper()) and _OFFLINE.search(complaint.lower()))
    ]
    if ruling := strictest(map(caller.permissions.variable, names)):
        return f"{ruling.subject} is withheld by the user's rule {ruling.rule}"
    losses = ", ".join(f"the password in {name}" if name in given else name for name in names[:3])
    return losses and f"the sandbox dropped {losses} as secret; [sandbox] env in memex's config.toml passes it on"


def _scripts(said: Said) -> Iterator[str]:
    """The text of the scripts that the code names. It is searched for variables' names, and never shown."""
    for name in list(dict.fromkeys(_SCRIPT.findall(said.code[:2000])))[:5]:
        with suppress(OSError):
            if (file := said.cwd / name).is_file() and file.stat().st_size < 200_000:
                yield file.read_text(errors="replace")


def _misread_by_git(confinement: Confinement, said: Said) -> str:
    if re.search(r"\bgit\b.* (status|diff|add|commit|stash)", said.code[:10_000]):
        for rule in confinement.policy.guards():
            name = os.path.relpath(rule.path, confinement.root)
            if rule.access is Access.NONE and name in said.stdout + said.stderr:
                return f"the sandbox hides {name}, so git may take it for changed: {confinement.reasons[rule.path]}"
    return ""


def _why(confinement: Confinement, said: Said, name: str, line: str) -> str:
    path = Path(os.path.realpath(said.cwd / os.path.expanduser(name.replace("\0", ""))))
    if confinement.policy.stand_in and confinement.policy.stand_in.holds(path):
        return ""
    rule, line = confinement.policy.rule_for(path), line.lower()
    reason = confinement.reasons.get(rule.path) if rule else None
    shown = name if len(name) <= 100 else f"…{name[-99:]}"
    if rule and rule.access is Access.NONE:
        return f"the sandbox hides {shown}: {reason}" if os.path.lexists(rule.path) else ""
    is_refusal = any(words in line for words in _REFUSED)
    if not is_refusal or confinement.policy.access(path) is Access.WRITE or not _user_could_write(path):
        return ""
    if _could_be_private(confinement, said.code, path):
        reason = "name /tmp in the code, if only in a comment, and the run gets a private one"
    return f"the sandbox does not let code write {shown}: {reason or _outside(confinement, path)}"


def _could_be_private(confinement: Confinement, code: str, path: Path) -> bool:
    """Whether a program that the code started wanted a new entry in /tmp."""
    if not confinement.can_replace(private_tmp.SHARED) or private_tmp.SHARED not in path.parents:
        return False
    return not os.path.lexists(Path(*path.parts[:3])) and not private_tmp.new_names(code)


def _outside(confinement: Confinement, path: Path) -> str:
    is_explained = path.is_relative_to(confinement.root) or confinement.why_read_only == NO_PROJECT
    return (is_explained and confinement.why_read_only) or f"use the project or $TMPDIR; {LIFT_WRITE}"


def _user_could_write(path: Path) -> bool:
    nearest = next(one for one in (path, *path.parents) if os.path.exists(one))
    return os.access(nearest, os.W_OK) and not nearest.is_relative_to("/proc")


def _names(line: str) -> Iterator[str]:
    """What may be a path in an error message, likeliest first. The first word is the program that complains."""
    found = [match for match in _PATH.finditer(line) if match.start() or line.count(": ") < 2]
    for match in sorted(found, key=lambda match: ("/" not in match[0], not match[1], -match.start())):
        name = match[1] or match[2] or match[3]
        if match[1] or "/" in name or line[match.end() :].lower().startswith(tuple(f": {w}" for w in _REFUSED)):
            yield name


def _lines_with(text: str, phrases: tuple[str, ...]) -> list[str]:
    lower = text.lower()
    present = [phrase for phrase in phrases if phrase in lower]
    lines = text.splitlines() if present else []
    found: list[str] = []
    for number, line in enumerate(lines):
        if len(line) < 2000 and any(phrase in line.lower() for phrase in present):
            # cargo and others name the path a few lines before the cause.
            has_path = "/" in line or "'" in line or line.count(": ") > 1
            found.append(line if has_path else f"{' '.join(lines[max(0, number - 3) : number])[-1000:]} {line}")
    return list(dict.fromkeys(found[:_MOST_LINES] + found[-_MOST_LINES:]))

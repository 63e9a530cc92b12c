"""Conditions that a rule names with `check`, since options alone cannot express them."""

import re
from collections.abc import Callable

from memex.routing import inline_http, web_requests
from memex.routing.call import COUNT, Call

_MANY_LINES, _MANY_BYTES = 1_000, 50_000
_FILE = re.compile(
    r"(^|/)(\.?[^/*?$]*[^/*?$.]\.(?!d$)[A-Za-z]\w{0,9}|[A-Z][a-z]+file|README|LICEN[CS]E|CHANGELOG|\.env|\.\w+(rc|ignore))$"
)
_TAKES_PATTERN = re.compile(r"[efz]?grep|ggrep|rg|ag|ack|ugrep|sed|[gm]?awk|jq|yq")
_SED_RANGE = re.compile(r"(\d{1,9})(?:,(\+?)(\d{1,9}))?\s*(p|q|!d)")
# Filters that give back all their input, or one line for each item of it.
_JQ_EVERYTHING = re.compile(r"\.?|.*(\[\]|\.\.|\b(map|to_entries|paths|tostream|recurse)\b).*", re.DOTALL)
_JQ_REDUCES = re.compile(
    r"\|\s*(length|add|min|max|first|last|any|all|\.\[-?\d+\]\S*)\s*$|^\s*(first|limit)\(|\[\d*:\d+\]"
)


def files(call: Call) -> tuple[str, ...]:
    """The paths that `call` reads."""
    operands = call.operands
    if call.program == "git":
        operands = operands[2:] if operands[:1] == ("grep",) and not call.has("-e") else operands[1:]
    elif _TAKES_PATTERN.fullmatch(call.program):
        given = call.program not in ("jq", "yq") and call.has("-e", "-f", "--regexp", "--file", "--files")
        operands = operands if given else operands[1:]
    return tuple(path for path in (*operands, *call.segment.reads) if path != "-")


def names_only_files(call: Call) -> bool:
    paths = files(call)
    return bool(paths) and all(map(_FILE.search, paths))


def for_each_file(call: Call) -> bool:
    return any(name in ("xargs", "parallel", "find", "fd", "fdfind") for name in call.segment.wrapper_names)


def _searches_a_tree(call: Call) -> bool:
    if for_each_file(call):
        return not call.has("-c", "--count")
    recursive = call.has("-r", "-R", "--recursive", "--dereference-recursive") or "recurse" in call.values("-d")
    if "grep" in call.program and not recursive:
        return any("**" in path or re.match(r"(\$\(|`)(find|git ls-files)", path) for path in files(call))
    if not recursive and not files(call) and (call.segment.piped or call.segment.stdin is not None):
        return False
    return not names_only_files(call)


def _covers_a_tree(call: Call) -> bool:
    """For linters, whose first operand may be a subcommand."""
    paths = [path for path in call.operands if path not in ("check", "run", "lint", "analyse", "scan")]
    return not paths or not all(map(_FILE.search, paths))


def _amount(text: str) -> float:
    """How many lines or bytes a `head` or `tail` count keeps. `+2` and `-2` mean all but two."""
    if text.startswith(("+", "-")):
        return float("inf")
    found = re.match(r"(\d{1,12})([kKmMgG]?)", text)
    return int(found[1]) * 1024 ** " kmg".index(found[2].lower() or " ") if found else 0


def _keeps_a_lot(call: Call) -> bool:
    def amounts(*names: str) -> list[float]:
        return [_amount(value.removeprefix("-") if call.program == "tail" else value) for value in call.values(*names)]

    return (
        any(lines > _MANY_LINES for lines in amounts("-n", "--lines", COUNT))
        or any(size > _MANY_BYTES for size in amounts("-c", "--bytes"))
        or any(re.fullmatch(r"\+\d+", operand) for operand in call.operands)
    )


def _sed_prints_a_range(call: Call) -> bool:
    script = ";".join(call.values("-e", "--expression") or call.operands[:1])
    found = [_SED_RANGE.fullmatch(part.strip()) for part in script.split(";") if part.strip()]
    ranges = [each for each in found if each]
    quiet = call.has("-n", "--quiet")
    if any(each[4] == "q" and int(each[1]) <= _MANY_LINES for each in ranges):
        return True
    if not ranges or len(ranges) < len(found) or not (quiet or ranges[0][4] == "!d"):
        return quiet and script in ("$p", "$=")
    return sum(int(each[3]) - (0 if each[2] else int(each[1])) for each in ranges if each[3]) <= _MANY_LINES


def _awk_prints_each_line(call: Call) -> bool:
    program = call.operands[0] if call.operands else ""
    each_line, end, _ = program.partition("END")
    if re.search(r"\bNR\s*(<=?|==)\s*\d{1,3}\b|\bexit\b", each_line):
        return False
    return "print" in each_line or not (end or "{" in each_line)


def _jq_keeps_a_lot(call: Call) -> bool:
    program = call.operands[0].strip()[:500] if call.operands else ""
    if call.has("-n", "--null-input") or _JQ_REDUCES.search(program):
        return False
    # A filter that picks fields counts as small, even if it picks them from every item.
    return bool(_JQ_EVERYTHING.fullmatch(program)) and not re.search(r"select\(|(\]|\||\()\s*\.\w|\{", program)


CHECKS: dict[str, Callable[[Call], bool]] = {
    "plain-get": lambda call: web_requests.plain_get(call) is not None,
    "prints-response": web_requests.prints_response,
    "inline-http": inline_http.prints_a_response,
    "searches-a-tree": _searches_a_tree,
    "covers-a-tree": _covers_a_tree,
    "not-only-files": lambda call: not names_only_files(call),
    "names-files": lambda call: bool(files(call)) and not for_each_file(call),
    "names-only-files": lambda call: names_only_files(call) and not for_each_file(call),
    "for-each-file": for_each_file,
    "repeated": lambda call: call.segment.repeated,
    "keeps-a-lot": _keeps_a_lot,
    "sed-range": _sed_prints_a_range,
    "sed-keeps-a-lot": lambda call: not _sed_prints_a_range(call),
    "awk-each-line": _awk_prints_each_line,
    "jq-keeps-a-lot": _jq_keeps_a_lot,
}

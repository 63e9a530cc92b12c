"""Telling when two shell commands are the same piece of work."""

import re

_SET_UP = re.compile(r"^(?:(?:cd|source|export|\.)\s[^;&|]*(?:&&|;)\s*|\w+=\S*\s+|(?:sudo|time|env|timeout \S+)\s+)+")
_HAS_VERBS = {"git", "npm", "npx", "pnpm", "yarn", "bun", "cargo", "go", "docker", "kubectl", "uv", "pip", "memex"}
_LOOKS_AROUND = {"grep", "rg", "ag", "find", "ls", "cat", "which", "type", "command", "test", "[", "[[", "diff", "cmp"}
_RUNS_NOTHING = {
    "--version",
    "--help",
    "-h",
    "--collect-only",
    "--co",
    "--list",
    "--listTests",
    "--dry-run",
    "--no-run",
}


def core(command: str) -> str:
    """The command without what comes before it, or what is done with its output."""
    return " ".join(re.split(r"\s\d?>|\s\|\s?", _without_set_up(command))[0].split())


def short_name(command: str) -> str:
    """Such as `pytest` or `cargo build`."""
    program, *rest = core(command).split() or [""]
    program = program.rpartition("/")[2]
    if program.startswith("python") and rest[:1] == ["-m"] and rest[1:]:
        return rest[1]
    return f"{program} {rest[0]}" if program in _HAS_VERBS and rest and rest[0].isalpha() else program[:40]


def only_looks(command: str) -> bool:
    """Whether it fails only to say that it found nothing, as `grep` does."""
    return short_name(command) in _LOOKS_AROUND


def hides_status(command: str) -> bool:
    """Whether the exit status may be that of something after it, as in `pytest | tail` or `make || true`."""
    return bool(re.search(r"[|;\n]", _without_set_up(command)))


def covers(passed: str, failed: str) -> bool:
    """Whether success of one command shows the other fixed: it is the same program, on as much or more."""
    if short_name(passed) != short_name(failed) or _RUNS_NOTHING & {*core(passed).split()} - {*failed.split()}:
        return False
    return all(any(target.startswith(mine) for target in _targets(failed)) for mine in _targets(passed))


def _targets(command: str) -> list[str]:
    named = {*short_name(command).split(), "."}
    return [word for word in core(command).split()[1:] if not word.startswith("-") and word not in named]


def _without_set_up(command: str) -> str:
    return _SET_UP.sub("", command[:4000].strip())

"""What a command says about its output."""

from memex.digest.scoring.line_roles import known_roles
from memex_rules.output import Part


def runs(command: str, part: Part) -> bool:
    """Whether a rule of `part` matches one of the command's programs with its arguments."""
    roles = known_roles().roles
    return any(roles.match(part, " ".join(words)[:500].partition("\n")[0]) for words in _calls(command))


def asks_for_text(command: str) -> bool:
    """Whether it prints source, a diff or a document."""
    if not command:
        return False
    from memex.routing import wants_exact_text

    return wants_exact_text(command) or runs(command, Part.DOCUMENT)


def arguments(command: str) -> list[str]:
    return [word for words in _calls(command) for word in words[1:]]


def _calls(command: str) -> list[list[str]]:
    """Each program with its arguments and the files that it reads."""
    if not command:
        return []
    from memex.shell import segments

    return [[each.program, *each.args, *each.reads] for each in segments(command) or []]

"""What a command says about its output."""

from memex.digest.scoring.judge import known_roles
from memex.shell import segments
from memex_rules.output import Part


def runs(command: str, part: Part) -> bool:
    """Whether a rule of `part` matches one of the command's programs with its arguments."""
    calls = (" ".join([each.program, *each.args])[:500] for each in (segments(command) or [] if command else []))
    roles = known_roles().roles
    return any(roles.match(part, call.partition("\n")[0]) for call in calls)


def asks_for_text(command: str) -> bool:
    """Whether it prints source, a diff or a document."""
    if not command:
        return False
    from memex.routing import wants_exact_text

    return wants_exact_text(command) or runs(command, Part.DOCUMENT)


def arguments(command: str) -> list[str]:
    return [word for each in segments(command) or [] for word in (*each.args, *each.reads)]

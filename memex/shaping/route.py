"""What the router would do with a command, and why."""

from memex import hosts, routing
from memex.caller import Caller
from memex.project import locate
from memex.routing import Abilities, Verdict


def route(caller: Caller, command: str, *, program: str = "memex") -> Verdict:
    """Without a platform, the verdict is that for a host that can only change input."""
    abilities = hosts.get(caller.platform).abilities if caller.platform else Abilities()
    root, _ = locate(caller.cwd)
    return routing.route(command, abilities, root=root, cwd=caller.cwd, program=program)


def explain(verdict: Verdict) -> str:
    lines = [f"{verdict.verdict}: {verdict.reason}"]
    if verdict.message:
        lines.append(f"The agent is told: {verdict.message}")
    if verdict.command:
        lines.append(f"It runs as:\n{verdict.command}")
    return "\n".join(lines)

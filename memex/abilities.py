"""What a host lets memex do. It stands apart from the router, which a session's start and end never load."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Abilities:
    replace_output: bool = False
    change_input: bool = True
    rewrite_by_default: bool = True
    """False until a test shows that the host's deny and ask rules still catch a rewritten command."""
    fresh_shell: bool = False
    """Each command gets a new shell, so a rewrite may set an option and not restore it."""
    plain_lists: bool = False
    """Its rules see into a command only while it has no redirection, so a rewrite sources a script before it."""


def without_prelude(command: str) -> str:
    """The agent's own command, from its rewrite for a host with `plain_lists`."""
    found = re.match(r"""\. ((?:'[^']*'|"'"|[^\s'"])+) (?:'[^']*'|"'"|[^;'"])*; """, command)
    return command[found.end() :] if found and found[1].rstrip("'").endswith("/capture.sh") else command

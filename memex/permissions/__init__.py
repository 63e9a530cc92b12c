"""What the user's host forbids, in a form that no host's name appears in.

A host's reader turns its settings into rules, for example:

    Permissions(commands=(Rule("deny", "rm *", text="Bash(rm:*)", file=str(settings)),), cwd=cwd)
"""

from memex.permissions.policy import Permissions, merge
from memex.permissions.rules import Decision, Fence, Rule, Ruling, prefix_pattern

__all__ = ["Decision", "Fence", "Permissions", "Rule", "Ruling", "merge", "prefix_pattern"]

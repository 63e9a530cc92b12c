"""What the user's host forbids, in a form that no host's name appears in.

A host's reader turns its settings into rules, for example:

    Permissions(commands=(Rule("deny", "rm *", text="Bash(rm:*)", file=str(settings)),))
"""

from memex.permissions.policy import Permissions, merge
from memex.permissions.rules import Decision, Fence, Pattern, Rule, Ruling, path_pattern, prefix_pattern

__all__ = ["Decision", "Fence", "Pattern", "Permissions", "Rule", "Ruling", "merge", "path_pattern", "prefix_pattern"]

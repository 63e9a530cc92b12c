"""What code and memex's tools may read and write: the sandbox's rules for a caller.

`Hidden` answers the tools that read files themselves, and `guards.for_run` gives the rules for running code.
"""

from memex.access.hidden import Hidden

__all__ = ["Hidden"]

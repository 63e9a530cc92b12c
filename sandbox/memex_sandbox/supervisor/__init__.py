"""The small process that stands between the caller and a program, and cleans up even if the caller is killed.

It starts once for every run, so it is loaded as a package of its own and imports next to nothing.
"""

VERSION = 3
"""Of the plan that the caller sends. An upgrade can put a new supervisor under an old caller."""

MARK = "MEMEX_RUN_ID"
"""The environment variable that tells which run a process belongs to."""

GATE = 100
"""A descriptor that closes once the supervisor is ready. A back end that waits on it can set itself up meanwhile."""

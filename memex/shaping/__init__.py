"""Deciding what the agent is shown of a host tool's output.

Hooks import this package on most calls, so it loads nothing itself. Its use cases:

- `decision.decide`: the reply for one output. Hooks, the shell prefix, a rewrite, OpenClaw and replay call it.
- `results.shape`: decide, and keep the original under a ref.
- `captured`: the same from inside a host's sandbox.

The means, gentlest first, are in `tidy`, `changes` and `repeats`; the last resort is `memex.digest`.
"""

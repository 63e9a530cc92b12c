"""OpenClaw's context engine: it keeps whole conversations, and decides what of them each model call sees.

Hooks import `journal`, so this module imports nothing. Its use cases:

- `context.opened`: keep a session's messages, assemble its context, compact it, or reset it.
- `user_memory`: search and read what one user has said and noted.
- `sidecar`: the process that OpenClaw's plugin calls these through.
"""

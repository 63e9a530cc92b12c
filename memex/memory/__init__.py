"""Durable memory: Markdown notes in git repositories called banks.

`remembering` keeps, replaces and forgets notes, `finding` searches them, `session_hooks` serves a
session's start, prompts and end, `bank_commands` looks after banks, and `sync.exchange` shares them between machines.
Session hooks have about a tenth of a second, so this module imports nothing.
"""

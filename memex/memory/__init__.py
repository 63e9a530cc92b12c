"""Durable memory: Markdown notes in git repositories called banks.

Session hooks import from here and have about a tenth of a second, so this module imports nothing,
and only `index` and `recall` load the search engine.
"""

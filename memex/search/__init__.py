"""The text core: every part of memex compares, scores, cuts and dates text through it. No I/O.

Hooks import this package, so it imports nothing itself. Take the module that you need:

- `words`: `split`, `stem`, `stems`, `keywords`, `root`, and the English `FILLER`.
- `scores`: `rarity`, `saturation` (BM25), `relevance` of some texts to a question, and `shares`.
- `snippets`: `excerpt`, the part of a text that answers a question.
- `dates`: `asked_about`, the period that a question names, and `written_in`.
- `fts`: `create` for an FTS5 table, with `terms.index_text` for its rows and `query.parse` for a query.
"""

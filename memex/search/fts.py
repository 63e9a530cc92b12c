"""The one kind of FTS5 table that memex makes, and the pieces of its query language.

A table holds no text, only terms. Give it `terms.index_text` of each column, both to insert a row and to delete it.
"""

from collections.abc import Iterable

_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"


def create(table: str, *columns: str, sizes: bool = True) -> str:
    """The statement that makes a table. Without `sizes` it is smaller, and FTS5's own bm25() does not work."""
    options = "content=''" if sizes else "content='', columnsize=0"
    return f'CREATE VIRTUAL TABLE {table} USING fts5({", ".join(columns)}, {options}, tokenize="{_TOKENIZER}")'


def quoted(text: str) -> str:
    """`text` as a phrase, which is never a syntax error."""
    return '"' + text.replace('"', " ") + '"'


def any_of(expressions: Iterable[str]) -> str:
    return f"({' OR '.join(expressions)})"


def all_of(expressions: Iterable[str]) -> str:
    return f"({' AND '.join(f'({expression})' for expression in expressions)})"

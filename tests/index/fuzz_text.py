"""Fuzz the query parser, the section splitter, snippets and masking. It needs `pip install atheris`.

    python tests/index/fuzz_text.py -max_total_time=60 -timeout=5

What it finds belongs in test_searching.py or test_sections.py.
"""

import sqlite3
import sys

import atheris

with atheris.instrument_imports(include=["memex.index", "memex.text"]):
    from memex.code import splitting
    from memex.index import entries, tables
    from memex.index.finding import retrieval
    from memex.search import fts, query, snippets, terms
    from memex.search.matching import Matcher

PIECES = [
    *'"“”-_.*():^+#{}[]`~=>@/\\\n\t\r\0 \u0301\u200b\ud83dİßς²ﬁ™数据ー。ั้กเ한الـिक',
    *(" ", "\n\n", "```", "---", "===", "# ", "{#", "](", "def ", "class ", "    ", "AND", "NEAR", "C++", "getX"),
    *("password", "://", "什么", "the ", "was ", "ist ", "word " * 70, "字" * 130, "x" * 600, "a.\n" * 1400),
]
NAMES = ("a.md", "a.py", "a.js", "a.txt", "a.log")
INDEX = sqlite3.connect(":memory:")
tables.SCHEMA.migrations[0](INDEX)


def check(data):
    asked, _, text = "".join(PIECES[byte] if byte < len(PIECES) else chr(byte % 128) for byte in data).partition("|")
    parsed = query.parse(asked)
    if parsed.terms:
        wanted = fts.any_of([term.expression for term in parsed.terms])
        expression = retrieval.constrained(wanted, parsed.required, parsed.excluded)
        INDEX.execute("SELECT rowid FROM terms WHERE terms MATCH ?", (expression,)).fetchall()
    text = entries.clean(text or asked)
    passages = splitting.split_file(NAMES[len(data) % len(NAMES)], text)
    assert "".join(passage.text for passage in passages) == text
    for passage in passages[:2]:
        terms.index_text(passage.text).encode()
        snippet = snippets.snippet(passage.text, Matcher(parsed.terms), [1.0] * len(parsed.terms), 64)
        assert len(snippet) <= 512
        assert len(snippet.split()) <= 64


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()

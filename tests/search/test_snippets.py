import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.search import query, sentences
from memex.search.matching import Matcher
from memex.search.snippets import snippet
from tests.support.index import put, snippets

FILLER = "This sentence says little of use. " * 15


@pytest.mark.parametrize(
    "parts",
    [
        ["Ask Dr. Lee or J. Doe, e.g. by mail. ", "Then wait."],
        ["Er kam am 3. Oktober, z. B. mit dem Zug. ", "Über Nacht blieb er."],
        ["В 1990 г. город вырос, т. е. стал больше. ", "Потом он сгорел."],
        ["Τι είναι; ", "Είναι απλό."],
        ["यह घर है।", "वह नदी है।"],
        ["ما هذا؟ ", "هذا كتاب."],
        ["Строка, перенесённая\nна другую строку.\n", "Конец."],
        ["A line that is long enough to have been wrapped before the name\n`timeout` goes on.\n", "Next."],
        ["Ann: I went out for a long walk by the river and it was lovely\n", "Bob: Good"],
        ["--depth <depth>\n\nCreate a shallow clone.\n\n", "`-q`\n`--quiet`\n\nSay less."],
        ["| a | b |\n", "| c | d |"],
        ["Run it:\n\n", "```sh\nmake. Then\nMake\n```\n\n", "Done."],
    ],
)
def test_where_sentences_end(parts):
    text = "".join(parts)
    assert [text[start:end] for start, end in pairwise(sentences.bounds(text))] == parts


def test_two_sentences_far_apart_are_both_shown_with_a_mark_between():
    put(f"{FILLER}The lease is signed by Ann. {FILLER}The lease is signed in Oslo. {FILLER}")
    assert re.search("signed by Ann.* … .*signed in Oslo", snippets("Where is the lease signed?")[0])


def test_a_question_for_a_number_prefers_the_sentence_that_has_one():
    usual = "The pool keeps its connections open for reuse, and it hands them out in the order of their return. "
    put(f"{(usual + FILLER) * 3}The pool keeps 12 connections at first, and then more as they are wanted. {FILLER}")
    assert "12" in snippets("How many connections does the pool keep?")[0]


def test_a_sample_comes_with_the_sentence_that_announces_it():
    put(f"{FILLER}\n\nTo rotate the keys:\n\n```sh\nvault cycle \\\n  --all\n```\n\n{FILLER}")
    assert "```sh\nvault cycle \\\n  --all\n```" in snippets("How do I rotate the keys?")[0]


def test_a_comment_is_shown_only_if_it_is_what_matched():
    put("# Wait\n\n<!-- YAML\nadded: v7\n-->\n\nWaits for the child.\n\n```html\n<!-- kept -->\n```\n")
    assert snippets("child") == ["Waits for the child.\n\n```html\n<!-- kept -->\n```"]
    assert "added: v7" in snippets("yaml")[0]


PIECES = [
    "lease ",
    "word " * 9,
    "x" * 70,
    ". A",
    "\n",
    "\n\n",
    "    ",
    ":",
    "```\n",
    "租约" * 9,
    "。",
    "สัญญา" * 9,
    "7 ",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=120).map("".join), st.sampled_from([8, 64]))
def test_no_snippet_passes_its_limits(text, words):
    terms = query.parse("lease 租约").terms
    shown = snippet(text, Matcher(terms), [1.0] * len(terms), words, expected=re.compile(r"\d"))
    assert bool(shown.strip("…")) == bool(text.strip())
    assert len(shown.split()) <= words
    assert len(shown) <= words * (2 if len(re.findall("[租约]", shown)) * 6 > len(shown) else 8)

import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex import index
from memex.lookup.search import search
from memex.search import query, sentences
from memex.search.matching import Matcher
from memex.search.snippets import excerpt, snippet
from tests.support.index import here, put, snippets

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


def test_a_line_deep_in_a_long_sample_is_shown():
    options = [f"option_{number} = {number}" for number in range(400)]
    text = "\n".join(["```ini", *options[:300], "keepalive = 75", *options[300:], "```", "", "It is in seconds."])
    shown = excerpt(text, "keepalive in seconds", 80)
    assert "\nkeepalive = 75\n" in shown
    assert "It is in seconds." in shown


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


def test_a_long_passage_gives_up_its_comments_and_addresses_unless_they_are_what_matched():
    put(f"# Wait\n\n<!-- YAML\nadded: v7\n-->\n\nWaits for the [child](https://x.test/fork). {FILLER * 2}")
    assert snippets("child")[0].startswith("…\n\nWaits for the [child](…). This")
    assert "added: v7" in snippets("yaml")[0]
    assert "[child](https://x.test/fork)" in snippets("fork")[0]


@pytest.mark.parametrize("padding", ["", "    pass\n" * 80])
def test_code_that_looks_like_a_link_stays_as_it_is(padding):
    put(f"def route(name, request):\n{padding}    result = handlers[name](request)   # ![x](y)\n")
    assert "\n    result = handlers[name](request)   # ![x](y)" in snippets("handler result")[0]


@pytest.mark.parametrize("rows", [40, 400])
def test_a_row_of_a_long_table_comes_with_its_header(rows):
    body = "".join(f"| Thing {n}. It is kept. | {n} | No |\n" for n in range(rows))
    header = "| Resource | Default | Adjustable |\n| --- | --- | --- |\n"
    put(f"# Quotas\n\n{header}{body}| Walruses. Per pool. | 77 | Yes |\n")
    (shown,) = snippets("How many walruses can I have?")
    assert "| Resource | Default | Adjustable |\n" in shown
    assert "| Walruses. Per pool. | 77 | Yes |" in shown


def test_the_header_comes_first_though_every_row_matches():
    rows = "".join(f"| SKU-{n} | {n % 7} |\n" for n in range(100, 200))
    put(f"| Article | Cost |\n|---|---|\n{rows}")
    (shown,) = snippets("price of SKU-150")
    assert shown.startswith("| Article | Cost |\n…\n")
    assert "\n| SKU-150 | 3 |\n" in shown


@pytest.mark.parametrize(("room", "most"), [(0, 64), (1000, 64), (2048, 85), (4096, 128), (50_000, 128)])
def test_the_best_hit_gets_a_longer_snippet_where_the_reply_has_room(room, most):
    scope = index.Scope(refs=[put(f"A lease ends in {name}. " + "So it is. " * 100).ref for name in ("May", "June")])
    best, second = index.search("lease", scope, room=room)
    assert most - 4 <= len(best.snippet.split()) <= most
    assert 60 <= len(second.snippet.split()) <= 64


SOURCE = [
    *("lease", " lease_id", "word " * 9, "x" * 70, ". A", ":", "é", "租约。"),
    *(" ", "   ", " " * 30, "\t", "\n", "\n\n", "\n    ", "  \n"),
    *("a[i](x)", "![b](c.png)", "[d](https://x.test/e)", "<!-- f -->", "```\n", "| g | h |\n", "|---|---|\n"),
]


@settings(max_examples=150, derandomize=True)
@given(st.lists(st.sampled_from(SOURCE), min_size=1, max_size=90).map("".join), st.sampled_from(["lease", "lease_id"]))
def test_a_snippet_is_the_real_text_with_every_cut_marked(text, asked):
    text = f"{text} lease_id"
    scope = index.Scope(refs=[put(text, "one origin").ref])
    (hit,) = index.search(asked, scope, 1, settings=index.SearchSettings(snippet_words=16))
    # Only the space beside a mark is the snippet's own.
    pieces = [re.escape(piece.strip()) for piece in hit.snippet.split("…")]
    assert re.fullmatch(rf"\s*{'.*?'.join(pieces)}\s*", hit.text, re.DOTALL)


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


def test_a_reply_shows_the_longer_snippet_but_not_at_the_cost_of_other_queries():
    animals = ["otter", "heron", "stoat", "walrus", "badger"]
    for animal in animals:
        put(f"The {animal} is shy. " + "This sentence says little of use. " * 14 + "It lives nine years. " * 30)
    assert "nine years" in search(here(), ["otter"]).text
    several = search(here(), animals)
    assert all(hit.snippet in several.text and len(hit.snippet.split()) <= 64 for hit in several.hits)
    assert len(several.hits) == len(animals)


def test_an_items_number_stays_with_its_sentence():
    assert sentences.bounds("Do this:\n\n1. Stop it. Wait.\n12. Start it.\n") == [0, 10, 22, 28, 42]

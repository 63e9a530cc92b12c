from hypothesis import given
from hypothesis import strategies as st

from memex.text import injected

pieces = st.lists(st.sampled_from(["</memex-memory>", "<memex-memory>\n", "\n", "words", "<", "memex-"])).map("".join)


@given(pieces)
def test_nothing_inside_a_block_can_close_it(text):
    assert injected.strip(f"before {injected.wrap(text)} after") == "before  after"


def test_a_block_that_was_cut_short_is_removed_too():
    assert injected.strip("mine " + injected.wrap("a long note")[:20]) == "mine "


def test_a_mention_of_the_tag_is_the_users_own():
    question = "What is <memex-memory> for?"
    assert injected.strip(question) == question

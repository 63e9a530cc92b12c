from hypothesis import given
from hypothesis import strategies as st

from memex.text.budget import clip, estimate_tokens


@given(st.text(st.characters(exclude_categories=())), st.integers(0, 40))
def test_clipped_text_is_valid_and_within_its_limit(text, limit):
    assert len(clip(text, limit).encode()) <= limit


def test_a_cut_falls_between_characters_and_is_marked():
    assert [clip("ab😀cd", limit) for limit in (8, 7, 2)] == ["ab😀cd", "ab…", ""]


def test_tokens_are_estimated_by_script():
    assert [estimate_tokens(text) for text in ("", "a" * 40, "漢" * 10, "ж" * 20)] == [0, 10, 10, 10]

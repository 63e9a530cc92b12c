from hypothesis import given
from hypothesis import strategies as st

from memex.memory import note_layout
from memex.memory.note_layout import Part
from memex.memory.storage.notes import Note
from memex.text import injected
from memex.text.budget import estimate_tokens

words = st.sampled_from(["word ", "語", "ж", "\n", "🙂", "</memex-memory>", "End. "])
texts = st.builds(lambda parts, times: "x" + "".join(parts) * times, st.lists(words, max_size=6), st.integers(1, 400))


def facts(*texts, prefix="m"):
    return [Note(f"{prefix}{number}", "fact", text, 0, "inbox/a.md") for number, text in enumerate(texts)]


def render(parts, budget):
    return note_layout.Briefing("Notes.", "Search for more.", budget, "main", 86_400 * 3).render(parts)


@given(st.lists(texts, max_size=3), st.lists(texts, max_size=30), st.integers(0, 2500))
def test_the_budget_holds_for_any_notes(stories, others, budget):
    text = render([Part("Story", facts(*stories, prefix="s"), 0.4, True), Part("Facts", facts(*others), 0.6)], budget)
    assert estimate_tokens(text) <= budget
    assert injected.strip(text) == ""


def test_the_cut_falls_between_items_and_is_counted():
    sentences = [f"Fact number {number} is a whole sentence." for number in range(50)]
    text = render([Part("Facts", facts(*sentences), 1.0)], 200)
    items = [line for line in text.splitlines() if line.startswith("- ")]
    assert items == [f"- {sentence} [3 days ago, m{n}]" for n, sentence in enumerate(sentences[: len(items)])]
    assert f"At least {50 - len(items)} more notes did not fit. Search for more." in text


def test_a_long_story_leaves_room_for_the_rest_and_says_where_it_goes_on():
    parts = [Part("Story", facts("Step done. " * 2000, prefix="s"), 0.5, True), Part("Facts", facts("Short"), 0.5)]
    text = render(parts, 500)
    assert "Step done. … (the rest is in inbox/a.md)" in text
    assert "- Short [" in text
    assert estimate_tokens(text) > 450

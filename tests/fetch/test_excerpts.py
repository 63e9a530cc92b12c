from hypothesis import given
from hypothesis import strategies as st

from memex.fetch.excerpts import excerpt
from memex.search.terms import CUT
from memex.text import markdown
from memex.text.budget import size

FILLER = "\n\n".join(f"Paragraph {number} goes on about nothing in particular for a while." for number in range(60))


def test_the_sample_comes_with_the_sentence_that_introduces_it():
    code = "```python\nclient = Client(n=5)\n\nclient.go()\n```"
    text = excerpt(
        f"{FILLER}\n\nTo retry failed uploads:\n\nIt is easy.\n\n{code}\n\n{FILLER}", "how to retry uploads", 300
    )
    assert "To retry failed uploads:" in text
    assert code in text
    assert text.startswith(CUT) and text.endswith(CUT)


def test_a_long_table_keeps_its_head_and_the_row_that_answers():
    rows = "\n".join(f"| E{number} | fault number {number} |" for number in range(300))
    text = excerpt(f"| Code | Meaning |\n| --- | --- |\n{rows}", "what does E217 mean", 300)
    assert text.startswith("| Code | Meaning |\n")
    assert "| E217 | fault number 217 |" in text


def test_a_long_sample_is_cut_around_the_answer_and_its_fence_is_closed():
    lines = "\n".join(f"option_{number} = {number}" if number != 200 else "keepalive = 75" for number in range(400))
    text = excerpt(f"```ini\n{lines}\n```", "keepalive", 300)
    assert "\nkeepalive = 75\noption_201 = 201" in text
    assert text.count("```") == 2


def test_the_answer_is_found_inside_one_long_line():
    assert "needle" in excerpt("hay " * 3000 + "needle " + "hay " * 3000, "needle", 300)
    assert "端口是八十" in excerpt(
        "这里没有内容。" * 300 + "默认端口是八十。" + "这里没有内容。" * 300, "默认端口", 300
    )


def test_addresses_are_left_out_of_prose_but_not_of_code():
    text = "See [this](https://a.example/x) and `[a](#b)`.\n\n```\n[c](https://a.example)\n```"
    assert excerpt(text, "", 500) == "See this and `[a](#b)`.\n\n```\n[c](https://a.example)\n```"


@given(
    st.lists(st.sampled_from(["```\n", "| a | b |\n", "\n", "- item\n", "word. " * 30, "語😀" * 40, "key"])),
    st.integers(0, 600),
)
def test_an_excerpt_always_fits(pieces, room):
    assert size(excerpt("".join(pieces), "key", room)) <= room


def test_a_description_never_comes_without_its_term():
    options = "\n\n".join(f"-{n}\n\n--option-{n}\n\nLimits the output in way {n}." for n in range(50))
    text = excerpt(options, "limit the output", 400)
    assert text.count("--option-") == text.count("Limits") > 1


def test_prose_after_a_cut_sample_is_not_inside_its_fence():
    lines = "\n".join(f"OPTION_{number} = {number}" if number != 200 else "KEEPALIVE = 75" for number in range(400))
    text = excerpt(f"```ini\n{lines}\n```\n\nThe keepalive is in seconds.", "keepalive in seconds", 400)
    [fence] = markdown.fences(text)
    assert "KEEPALIVE = 75" in text[fence.start : fence.end]
    assert "The keepalive is in seconds." in text[fence.end :]

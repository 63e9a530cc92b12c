from hypothesis import given, settings
from hypothesis import strategies as st

from memex.text import markdown

TEXT = """# Guide {#top}

See [the *API*](api.md "Reference"), `handlers[name](request)` and <https://example.com/a>.

<Tabs>
```python title="a.py"
# not a heading

[not](a-link.md)
```
</Tabs>

<!-- [hidden](old.md) -->

> - [![badge](b.svg)](<my notes/é.md>)
>   # quoted

Setup
-----

| a | [b](b.md) |
|---|---|

[label]: defined.md
"""


def quoted(text, places):
    return [text[place.start : place.end] for place in places]


def test_headings_are_those_outside_code_and_quotations():
    found = markdown.headings(TEXT)
    assert [(h.level, h.title) for h in found] == [(1, "Guide"), (2, "Setup")]
    assert quoted(TEXT, found) == ["# Guide {#top}\n", "Setup\n-----\n"]


def test_a_fence_is_found_straight_after_a_tag():
    (fence,) = markdown.fences(TEXT)
    assert quoted(TEXT, [fence]) == ['```python title="a.py"\n# not a heading\n\n[not](a-link.md)\n```\n']


def test_links_have_their_exact_places_whatever_the_line_ends():
    for text in (TEXT, TEXT.replace("\n", "\r\n")):
        found = markdown.links(text)
        assert dict(zip(quoted(text, found), (link.target for link in found), strict=True)) == {
            '[the *API*](api.md "Reference")': "api.md",
            "<https://example.com/a>": "https://example.com/a",
            "[![badge](b.svg)](<my notes/é.md>)": "my notes/é.md",
            "![badge](b.svg)": "b.svg",
            "[b](b.md)": "b.md",
            "[label]: defined.md": "defined.md",
        }


def test_taking_links_out_leaves_code_alone():
    plain = markdown.without_links(TEXT, keep=lambda link: link.target == "b.md")
    assert "See the *API*, `handlers[name](request)`" in plain
    assert all(kept in plain for kept in ("[not](a-link.md)", "> - badge\n", "[b](b.md)"))


def test_code_is_fences_and_spans():
    text = "a `b` c ``\n\n    indented\n\n~~~\nnever closed"
    assert markdown.replaced(text, markdown.code(text), lambda span: "X") == "a X c ``\n\nX\nX"


PIECES = ["\n", "\r\n", "\r", "```", "`", "# ", "> ", "- ", "    ", "[", "](", ")", "!", "a", "<!--", "|", "]: ", "\0"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_places_are_in_order_and_inside_the_text(text):
    edges = [edge for block in markdown.blocks(text) for edge in (block.start, block.end)]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
    for link in markdown.links(text):
        assert text[link.start] in "[!<"
    assert len(markdown.fences(markdown.fenced(text))) == 1

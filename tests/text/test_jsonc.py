import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memex.text import jsonc, jsonc_edit

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a/*"\\,]é\n', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/", max_size=3), inner, max_size=3),
    max_leaves=8,
)
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", " /* a, } */ ", ' // "b", ]\n  ', "\n\n"])


@st.composite
def documents(draw):
    """An object with members, and its text with comments and white space anywhere."""
    value = draw(st.dictionaries(st.sampled_from("abcd"), VALUES, min_size=1))
    members = [f'{draw(GAPS)}"{key}":{draw(GAPS)}{json.dumps(each)}{draw(GAPS)}' for key, each in value.items()]
    return value, f"{draw(GAPS)}{{{','.join(members)}{draw(st.sampled_from(['', ',']))}{draw(GAPS)}}}{draw(GAPS)}"


@given(documents(), VALUES)
@example(({"a": None}, '{\n  "a": null /* a */ \n}'), None)
def test_remove_exactly_undoes_append(document, added):
    value, text = document
    assert jsonc.loads(text) == value
    longer = jsonc_edit.append(text, (), "new", added)
    assert jsonc.loads(longer) == {**value, "new": added}
    assert jsonc_edit.remove(longer, ("new",)) == text


@given(documents())
def test_removing_any_member_leaves_the_others_and_their_comments(document):
    value, text = document
    for key in value:
        shorter = jsonc_edit.remove(text, (key,))
        assert jsonc.loads(shorter) == {other: value[other] for other in value if other != key}


def test_an_addition_follows_the_files_style_and_leaves_a_comment_by_its_line():
    assert jsonc_edit.append('{\r\n\t"a": 1 // one\r\n}', (), "b", [2]) == (
        '{\r\n\t"a": 1, // one\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}'
    )


def test_json5_is_read_and_edited_in_place():
    text = "{a: 0x10, 'b/}': ['it\\'s', .5,], a: {c: +1} /* last */}"
    assert jsonc.loads(text) == {"a": {"c": 1}, "b/}": ["it's", 0.5]}
    assert jsonc_edit.replace(text, ("a", "c"), 2) == text.replace("+1", "2")
    assert jsonc_edit.remove(text, ("b/}", 0)) == text.replace("'it\\'s',", "")


@pytest.mark.parametrize("text", ['{"a": 1', '{"a" 1}', "[1 2]", "{} x", "[,]", "/* open", "[" * 100_000])
def test_what_is_not_json_is_refused_with_its_place(text):
    with pytest.raises(json.JSONDecodeError, match="line 1"):
        jsonc.loads(text)

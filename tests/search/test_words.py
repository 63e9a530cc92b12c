import subprocess
import sys

import pytest

from memex.search import scores, words
from memex.search.snippets import excerpt


@pytest.mark.parametrize(
    ("one", "other"),
    [("running", "run"), ("Retries", "retry"), ("café", "CAFE"), ("файлами", "файл"), ("getUserName", "user")],
)
def test_forms_of_a_word_share_a_stem(one, other):
    assert set(words.stems(other)) <= set(words.stems(one))


def test_identifiers_give_their_parts_and_unspaced_scripts_their_pairs():
    assert words.split("getHTTPResponse(max_tries)") == ["gethttpresponse", "get", "http", "response", "max", "tries"]
    assert words.split("用git提交代码") == ["用", "git", "提交", "交代", "代码"]


def test_keywords_leave_out_filler_and_repeats():
    assert words.keywords("Which of the pods is running, and which pod runs?") == ["pod", "run"]


@pytest.mark.parametrize("forms", ["running run runs", "retries retry retried", "timeouts timeout", "is"])
def test_every_form_begins_with_the_root(forms):
    assert all(form.startswith(words.root(other)) for form in forms.split() for other in forms.split())


def test_a_rare_word_outweighs_a_common_one():
    found = scores.relevance("how do servers retry?", ["the server starts", "the server stops", "it retries", "no"])
    assert found[2] > found[0] == found[1] > found[3] == 0
    assert scores.relevance("anything", []) == []
    assert scores.relevance("", ["text"]) == [0]


def test_an_excerpt_is_the_sentence_that_answers():
    text = "Nothing here matters much. " * 20 + "Uploads are retried twice. " + "Nothing here matters much. " * 20
    assert "Uploads are retried twice." in excerpt(text, "how often is an upload retried?", 12)


@pytest.mark.parametrize("room", [0, 1, 2])
def test_an_excerpt_with_hardly_any_room_still_marks_its_cuts(room):
    assert "…" in excerpt("one two\nthree four\nfive six", "three", room)


@pytest.mark.parametrize(("module", "loaded"), [("scores", ["scores"]), ("words", ["terms", "words"])])
def test_what_hooks_import_loads_none_of_the_query_machinery(module, loaded):
    code = f"import sys, memex.search.{module}; print(*sorted(m[13:] for m in sys.modules if 'memex.search.' in m))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split() == loaded

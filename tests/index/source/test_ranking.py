import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex import index
from memex.index.adding import index_paths
from memex.index.source import question
from memex.index.source.roles import Role, role_of
from memex.lookup.read import read
from memex.lookup.search import search
from tests.index.source.files import paths, write
from tests.support.index import finished_run, here, hits, put

RETRY = 'def retry_upload(job):\n    """Try a failed upload again."""\n    return handlers[job.name](job)\n'
PIECES = [*"[]()#*_<>|\\\"' \t\n\n\n\x0c語", "otter", "def otter():", "[a](b)", "<!-- c -->", "x" * 300, "```", "1:"]


@pytest.fixture
def shop(project):
    mentions = "# retry a failed upload\n" * 3
    copies = dict.fromkeys(["shop/jobs.py", "vendor/lib/jobs.py", "examples/jobs.py"], RETRY)
    others = {
        "shop/views.py": "def save():\n    retry_upload(1)\n",
        "shop/tax.py": "def round_rate(rate):\n    return rate\n",
    }
    write(project, copies | others | {"tests/test_jobs.py": mentions + RETRY, "docs/guide.md": mentions})


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("how is a failed upload retried", "shop/jobs.py"),
        ("retry_upload", "shop/jobs.py"),
        ("tests for retrying a failed upload", "tests/test_jobs.py"),
        ("docs on a failed upload", "docs/guide.md"),
        ("example of retrying an upload", "examples/jobs.py"),
        ("retry upload -failed", "shop/views.py"),
        ("views.py", "shop/views.py"),
    ],
)
def test_source_comes_first_unless_the_query_asks_for_other_files(shop, query, first):
    assert paths(query)[0] == first


@pytest.mark.parametrize("query", ["how the test client logs in", "how docs are generated", "dependency injection"])
def test_a_question_about_tests_or_docs_does_not_ask_for_them(query):
    assert not question.parse(query).roles


def test_the_end_of_a_long_report_counts_and_its_quotes_are_no_operators(shop):
    story = 'It "stopped working" today -jobs.\n' + "".join(f"Attempt number{n} went as before.\n" for n in range(900))
    traceback = 'Traceback:\n  File "/srv/app/shop/tax.py", line 2, in round_rate\nTypeError: bad operand'
    first = hits(story + traceback)[0]
    assert first.origin.endswith("shop/tax.py") and "return rate" in first.snippet


def test_a_hit_shows_a_short_definition_whole_and_its_ref_reads_it(shop):
    found = search(here(), ["how is a failed upload retried"])
    numbered = "".join(f"{number}:{line}" for number, line in enumerate(RETRY.splitlines(True), 1))
    assert found.text.startswith(
        f"[1] retry_upload\nref {found.hits[0].ref} | source project | shop/jobs.py:1-3\n{numbered}"
    )
    assert read(here(), found.hits[0].ref) == RETRY


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("shop", ["shop/jobs.py", "shop/views.py"]),
        ("*.md", ["docs/guide.md"]),
        ("{tests,docs}/**", ["docs/guide.md", "tests/test_jobs.py"]),
        ("!*.py", ["docs/guide.md"]),
        ("../*", []),
    ],
)
def test_a_path_narrows_the_search(shop, glob, expected):
    put("A page on how to retry an upload.", kind=index.PAGE)
    assert sorted(paths("retry upload", path=glob)) == expected


@settings(max_examples=25)
@given(
    st.sampled_from(["a.py", "a.md", "a.cfg"]), st.lists(st.sampled_from(PIECES), max_size=150), st.integers(512, 4096)
)
def test_what_is_shown_of_a_file_is_its_own_text_with_cuts_marked(project, name, pieces, budget):
    for old in project.glob("a.*"):
        old.unlink()
    write(project, {name: (text := "".join(pieces) + " heron\n")})
    found = search(here(), ["otter heron"], budget=budget)
    lines, previous = text.split("\n"), None
    assert len(found.text.encode()) <= budget
    for row in found.hits[0].text.split("\n"):
        if row == "…":
            previous = None
            continue
        number, shown = re.fullmatch(r"(\d+):(.*)", row, re.DOTALL).groups()
        assert previous in (None, int(number) - 1)
        own = lines[(previous := int(number)) - 1]
        assert shown == own or ("…" in (shown[0], shown[-1]) and shown.strip("…") in own)
    assert all(piece in text for piece in re.split("\n?…\n?", found.hits[0].snippet))


def test_at_most_one_file_with_a_common_word_comes_between_the_hits_of_a_manual(shop, project):
    write(project, {f"manual/{n}.md": f"# Deadlocks {n}\nA failed lock waits for deadlock_timeout." for n in range(3)})
    index_paths(here(), ["manual"])
    found = paths("how long does a failed lock wait for a deadlock")
    assert found[0].startswith("manual/") and len(found) <= 4
    assert {f"manual/{n}.md" for n in range(3)} <= set(found)


def test_a_note_and_source_that_both_answer_are_both_shown(shop):
    put("A failed upload is retried three times.", "note")
    assert {"note", "shop/jobs.py"} == set(paths("failed upload retried")[:2])
    text = search(here(), ["retry_upload", "three times"]).text
    assert "2 in save: retry_upload(1)" in text and "retried three times" in text


def test_a_source_keeps_its_documents_and_takes_in_no_folder_of_its_name(shop, project):
    put("A page on a failed upload.", "page", source="shop")
    index.sync_files([project / "docs/guide.md"], project=index.GENERAL, source="corpus", kind=index.CORPUS)
    assert paths("failed upload", source="shop") == ["page"]
    assert set(paths("failed upload", source="corpus")) == {"docs/guide.md"}


def test_logs_come_after_files_and_a_replaced_one_is_left_out(shop):
    old, new = (finished_run(f"retry of the failed upload {n}\n", command="pytest") for n in "12")
    found = search(here(), ["retry failed upload"])
    assert [hit.document.kind for hit in found.hits] == [index.FILE] * 4 + [index.RUN]
    assert found.hits[-1].document.ref == new.ref and f"as the source: {old.ref}" in found.text
    assert hits("upload", source=old.ref)[0].document.ref == old.ref


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("django/test/client.py", Role.SOURCE),
        ("src/main/java/com/example/App.java", Role.SOURCE),
        ("src/workbench/panel.ts", Role.SOURCE),
        ("lib/latest.rb", Role.SOURCE),
        ("app/src/test/java/App.java", Role.TEST),
        ("pkg/tree_test.go", Role.TEST),
        ("src/tree.spec.ts", Role.TEST),
        ("App.Tests/Helper.cs", Role.TEST),
        ("api/user.pb.go", Role.VENDORED),
        ("docs/conf.py", Role.EXAMPLE),
        ("README.md", Role.DOCS),
        ("Dockerfile", Role.OTHER),
    ],
)
def test_a_path_shows_a_files_role(path, role):
    assert role_of(path) is role

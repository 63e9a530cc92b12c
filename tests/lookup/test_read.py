import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex import index
from memex.caller import Caller
from memex.digest.keeping import keep_and_digest
from memex.errors import BadInput, NotFound, Refused
from memex.lookup.paging import Matches
from memex.lookup.read import raw, read
from memex.text import lines
from tests.support.index import finished_run

LOG = "".join(f"row {n}\n" for n in range(1, 60_001))


def caller():
    return Caller(Path.cwd())


def keep(output):
    return keep_and_digest(caller(), output.encode() if isinstance(output, str) else output, always_keep=True).ref


def all_pages(ref, limit, **selection):
    text, offset = "", 0
    while True:
        page = read(caller(), ref, offset=offset, budget=limit, **selection)
        assert len(page.encode()) <= limit
        if not (call := re.search(r"\[next page: memex_read .* offset=(\d+)\]\n\Z", page)):
            return text + page
        text += page[: call.start()]
        offset = int(call[1])


@pytest.mark.parametrize(
    ("span", "numbers"),
    [("3-4", [3, 4]), ("7", [7]), ("-2", [1, 2]), ("59999-", [59999, 60000]), ("60000-99999", [60000])],
)
def test_lines_are_exact(span, numbers):
    assert read(caller(), keep(LOG), lines=span) == "".join(f"row {n}\n" for n in numbers)


def test_pages_join_into_the_whole_selection():
    ref = keep(LOG)
    assert all_pages(ref, 24_000) == LOG
    assert all_pages(ref, 9000, lines="25000-30000") == "".join(LOG.splitlines(True)[24_999:30_000])
    assert all_pages(ref, 9000, grep="77$") == "[600 matches]\n" + "".join(
        f"{n}:row {n}\n" for n in range(77, 60_001, 100)
    )


def test_pages_reach_every_byte_of_one_huge_line():
    line = "".join(f"{n}😀" for n in range(40_000))
    assert all_pages(keep(line), 24_000).replace("\n", "") == line


@given(st.binary(min_size=1, max_size=300))
def test_pages_of_stray_bytes_fit_and_lose_nothing(data):
    output = b"text " * 2000 + data * 5
    whole = "".join(lines.decode(block.data) for block in lines.blocks(output))
    assert all_pages(keep(output), 2600, lines="1-").replace("\n", "") == whole.replace("\n", "")


def test_grep_ignores_colours_and_shows_each_match_in_a_huge_line():
    ref = keep("\x1b[31merror\x1b[0m: one\r\n" + ("x" * 400_000 + " error: two ") * 2)
    _, first, *others = read(caller(), ref, grep=r"error: \w+").splitlines()
    assert first == "1:error: one" and len(others) == 2
    assert all(row.startswith("2:…") and "error: two" in row for row in others)


def test_grep_says_when_nothing_matches():
    assert read(caller(), keep(LOG), grep="zebra") == "[no line matches zebra]\n"
    assert "a|b without a backslash" in read(caller(), keep(LOG), grep=r"zebra\|error")


def test_a_pathological_pattern_is_stopped(configure):
    configure("[digest]\ngrep_seconds = 0.2")
    with pytest.raises(Refused, match="Simplify"):
        read(caller(), keep("a" * 5000 + "!"), grep="(a|aa)+$")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"lines": "9-3"}, BadInput, "120-180"),
        ({"lines": "abc"}, BadInput, "120-180"),
        ({"lines": "50"}, NotFound, "has 2 lines"),
        ({"grep": "("}, BadInput, "not a regular expression"),
        ({"grep": "((a{999}){999}){999}"}, BadInput, "repeats too often"),
        ({"offset": 99}, NotFound, "past the end"),
        ({"offset": -1}, BadInput, "negative"),
    ],
)
def test_a_bad_request_names_its_fault(options, error, message):
    with pytest.raises(error, match=message):
        read(caller(), keep("a\nb\n"), **options)


@pytest.mark.parametrize("ref", ["../../etc", "r0000000", "d0000000"])
def test_an_unknown_ref_is_refused(ref):
    with pytest.raises((BadInput, NotFound), match="ref"):
        read(caller(), ref)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
def test_a_digests_numbers_lead_to_the_same_line_in_any_encoding(codec, end):
    rows = [
        f"étape {n}\x0c\x85" if codec not in ("latin-1", "utf-16-le", "utf-16-be") else f"étape {n}" for n in range(900)
    ]
    rows[500] = "error: déjà vu"
    output = end.join(rows).encode(codec)
    result = keep_and_digest(caller(), output)
    assert "501: error: déjà vu\n" in result.text
    assert read(caller(), result.ref, lines="501").rstrip() == "error: déjà vu"
    assert b"".join(raw(caller(), result.ref)) == output


def test_documents_and_sections_read_as_their_text():
    text = "# Guide\n\nIntro.\n\n## Install\n\nRun it.\n"
    document = index.put(index.Draft(caller().project.id, "https://example.com/", "docs", index.PAGE, "Guide", text))
    assert read(caller(), document.ref) == text
    assert read(caller(), document.ref, grep="Run") == "[1 match]\n7:Run it.\n"
    assert "Run it." in read(caller(), index.outline(document.ref)[-1].ref)


def test_grep_starts_with_the_count_and_takes_context_and_a_limit():
    text = read(caller(), keep(LOG), grep=r" (2|4|\d+000)$", context=1, limit=3)
    rows = "1-row 1\n2:row 2\n3-row 3\n4:row 4\n5-row 5\n--\n999-row 999\n1000:row 1000\n1001-row 1001\n"
    assert text == f"[62 matches; the first 3 follow]\n{rows}"


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.integers(1, 4))
def test_context_is_each_line_near_a_match_once_across_blocks(matching, context):
    rows = ["hit" if is_match else "other" for is_match in matching]
    blocks = [
        lines.Block(at + 1, "".join(f"{row}\n" for row in rows[at : at + 3]).encode()) for at in range(0, len(rows), 3)
    ]
    shown = b"".join(Matches(blocks, "hit", 60, context=context).lines).decode().replace("--\n", "")
    near = [at for at in range(len(rows)) if any(matching[max(0, at - context) : at + context + 1])]
    assert shown == "".join(f"{at + 1}{':' if matching[at] else '-'}{rows[at]}\n" for at in near)


def test_another_projects_log_is_read_masked():
    token = "ghp_" + "k7" * 18
    key = "-----BEGIN PRIVATE" + " KEY-----\n" + f"{'MIIEvQIBADAN' * 5}\n" * 20 + "-----END PRIVATE" + " KEY-----\n"
    output = f"TOKEN={token}\n" + "\n" * (lines.CHUNK - 500) + f"{key}done\n"
    assert token in read(caller(), finished_run(output).ref, lines="1")
    ref = finished_run(output, project="other").ref
    assert read(caller(), ref, lines="1") == "TOKEN=[masked github-token]\n"
    assert read(caller(), ref, grep="k7k7|MIIE").startswith("[no line")
    assert read(caller(), ref, grep="done").endswith(f"{output.count(chr(10))}:done\n")
    with pytest.raises(Refused, match="another project"):
        raw(caller(), ref)


def test_what_is_private_to_a_user_reads_like_a_ref_that_never_existed():
    note = index.put(index.Draft("user:ann", "note", "notes", index.CONTENT, "", "Private."))
    for ref in (note.ref, finished_run("Private.", project="user:ann").ref):
        with pytest.raises(NotFound, match="Nothing is stored"):
            read(caller(), ref)

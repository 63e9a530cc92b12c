import time
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex import index
from memex.index.adding import index_paths
from memex.search import dates
from memex.search.dates import Period
from tests.support.index import here, hits, put

TODAY = date(2024, 3, 13)
TALK = "Ann: We moved the launch to another room.\nBob: Good."


@pytest.mark.parametrize(
    ("question", "period"),
    [
        ("What broke on 3 August, 2023?", Period(2023, 8, 3)),
        ("the deploy of Aug. 3rd", Period(0, 8, 3)),
        ("notes 2023-08-03", Period(2023, 8, 3)),
        ("2023年8月3日の会議", Period(2023, 8, 3)),
        ("What did we ship in May?", Period(0, 5)),
        ("December 2022 outage", Period(2022, 12)),
        ("What did we decide yesterday?", Period(2024, 3, 12)),
        ("What failed last week?", Period(2024, 3, 4, 7)),
        ("costs last month", Period(2024, 2)),
        ("What did April say?", None),
        ("It may 3 times fail", None),
        ("error 2023-45-99 on 31 February", None),
        ("in marching order", None),
    ],
)
def test_the_period_that_a_question_names(question, period):
    assert dates.asked_about(question, TODAY)[0] == period


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("{n}.md", "# 1:56 pm on {day} {month}, 2023\n\n"),
        ("{n}.md", "# 2023-{number:02}-{day:02}\n\n## Meeting\n\n"),
        ("{n}.md", "---\ndate: 2023-{number:02}-{day:02}\n---\n\n# Meeting\n\n"),
        ("{n}.txt", "Date: {month:.3} {day}, 2023\n\n"),
        ("2023-{number:02}-{day:02}.md", ""),
    ],
)
def test_a_date_is_found_however_it_is_written(project, name, opening):
    days = [("July", 7, day) for day in range(1, 30)] + [("August", 8, 20), ("August", 8, 4), ("September", 9, 3)]
    for n, (month, number, day) in enumerate(days):
        values = {"n": n, "month": month, "number": number, "day": day}
        (project / name.format(**values)).write_text(f"{opening.format(**values)}{TALK} ({number * 100 + day})")
    index_paths(here(), ["."])
    for asked, found in (("on August 20, 2023", 820), ("on 2023-09-03", 903), ("on 3 August", 804), ("in Sept", 903)):
        assert f"({found})" in hits(f"What happened to the launch {asked}?")[0].text


def test_a_note_is_dated_by_when_it_was_written():
    for age in range(60, -1, -1):
        meta = {"created": time.time() - age * 86_400}
        index.put(index.Draft("p", f"age {age}", "notes", index.NOTE, "", TALK, meta))
    assert index.search("What about the launch yesterday?", index.Scope(["p"]))[0].origin == "age 1"
    index.put(index.Draft("p", "old", "notes", index.NOTE, "", "A rollback needs the flag --down.", {"created": 1}))
    assert index.search("The rollback failed yesterday", index.Scope(["p"]))[0].origin == "old"
    assert index.search("yesterday -launch", index.Scope(["p"])) == []


def test_when_prefers_the_passage_that_says_when():
    put("Ann: I adopted a parrot, and I love it.")
    put("Ann: I adopted a parrot last week, and I love it.", "dated")
    assert hits("When did Ann adopt a parrot?")[0].origin == "dated"


@given(st.lists(st.sampled_from([*"0129-/, ", "May", "Feb", "ſept", "2024", "29", "in "])).map("".join), st.dates())
def test_no_date_is_an_error(text, day):
    dates.written_in(text)
    if period := dates.asked_about(text, TODAY)[0]:
        assert period.fit(day.replace(2000 + day.year % 400)) >= 0
        assert period.span(TODAY)

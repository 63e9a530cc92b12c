"""What replay finds stays out of memory until someone accepts it."""

import os
import pty
import select
import subprocess
import termios
import time

import pytest

from memex.dream import answers
from memex.errors import NotFound
from memex.memory import remembering
from tests.support.dreams import dream, faults, history, live, offered, plant, stand_in_agent, type_in
from tests.support.memory import at, bank_of, found, remember, start, tree
from tests.support.programs import MEMEX, git

TYPED = ["Always pin the walrus version.", "Never push to otter.", "We decided to ship on Tuesdays."]


@pytest.fixture
def ids(project):
    type_in(project, *TYPED)
    dream(project)
    return [question.notes[0].id for _, question in answers.to_review(at(project))]


def test_a_candidate_is_in_no_file_commit_search_or_start(project, ids):
    remember(project, "Something else.")
    dream(project)
    assert offered(project) == TYPED and found(project, "walrus") == []
    assert "walrus" not in start(project) + git(bank_of(project).path, "log", "--all", "-p")
    assert not any(b"walrus" in data for data in tree(bank_of(project).path).values())
    assert "Waiting for judgement: 3 questions" in start(project)


def test_one_command_settles_them_all_in_one_commit(project, ids):
    with pytest.raises(NotFound, match="nothing changed"):
        answers.review(at(project), [ids[0], "m000000000"], [])
    answers.review(at(project), ["all"], [ids[1]])
    assert (live(project), offered(project), faults(project)) == ([TYPED[0], TYPED[2]], [], [])
    assert [subject.split()[0] for subject in history(project)] == ["Settle", "Keep"]
    assert "otter" not in git(bank_of(project).path, "log", "--all", "-p") and "Waiting" not in start(project)


def test_in_a_terminal_each_takes_one_key(project, ids):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([MEMEX, "dream", "review"], stdin=theirs, stdout=theirs)
    try:
        seen = b""
        for text, key in zip(TYPED, (b"y", b"n", b" "), strict=True):
            deadline = time.monotonic() + 60
            # A key counts only once the terminal has left its line mode.
            while text.encode() not in seen or termios.tcgetattr(theirs)[3] & termios.ICANON:
                assert time.monotonic() < deadline, seen
                seen += os.read(ours, 1000) if select.select([ours], [], [], 0.02)[0] else b""
            os.write(ours, key)
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert (live(project), offered(project)) == ([TYPED[0]], [TYPED[2]])


def test_an_accepted_candidate_keeps_its_date_and_does_not_outrank_a_later_note(project, ids):
    remember(project, "The walrus version floats now.")
    answers.review(at(project), [ids[0]], [])
    assert found(project, "walrus") == ["The walrus version floats now.", TYPED[0]]


def test_the_agent_accepts_and_rejects_candidates(project, ids, configure):
    rejected = answers.to_review(at(project))[1][1].id
    accept = "awk '/^<.candidate/ { exit } on; /^<candidate/ { on = 1 }' ~/prompt >inbox/a.md"
    stand_in_agent(configure, f"{accept}\necho {rejected} >dismissed.tsv")
    assert dream(project).run.agent == "used"
    assert (live(project), offered(project)) == ([TYPED[0]], [TYPED[2]])


def test_forgetting_a_note_drops_the_candidates_that_say_it(project, ids, data):
    remembering.forget(at(project), remember(project, "Always pin the walrus version, please.").id, erase=True)
    assert offered(project) == TYPED[1:] and not any(b"walrus" in content for content in tree(data).values())


def test_what_an_earlier_replay_kept_stays_and_is_offered(project):
    good, bad = (plant(project, text, kind="decision", extra={"source": "typed"}) for text in TYPED[:2])
    dream(project)
    assert sorted(offered(project)) == live(project) == TYPED[:2] and f"{good.text} [unconfirmed," in start(project)
    answers.review(at(project), [good.id], [bad.id])
    assert (live(project), offered(project)) == ([good.text], []) and "unconfirmed" not in start(project)

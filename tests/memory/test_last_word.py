"""Replacing a note, and keeping every correction ahead of what it corrects."""

import random
import resource
import subprocess
import time

import pytest

from memex.dream import commands as dreams
from memex.errors import BadInput, NotFound
from memex.lookup.search import search
from memex.memory import remembering, session_hooks, start_choice
from memex.memory.storage import note_cache, notes
from memex.text.budget import estimate_tokens
from tests.support.dreams import dream, now_at, plant
from tests.support.machines import Machine, bare
from tests.support.memory import at, bank_of, commit, end, found, kept, remember, start
from tests.support.programs import MEMEX, git


def is_ahead(text, newer, older):
    return newer in text and (older not in text or text.index(newer) < text.index(older))


def fill(project, count, days_ago=1):
    chance = random.Random(count)
    for number in range(count):
        words = ("".join(chance.choices("bcdfgklmnprstvz", k=7)) for _ in range(5))
        plant(project, f"Module {' '.join(words)}.", days_ago=days_ago * (1 - number / count / 2))


@pytest.mark.parametrize("scope", ["project", "general"])
@pytest.mark.parametrize("kind", ["fact", "decision", "rule"])
def test_a_replacement_takes_the_old_notes_place_kind_and_bank(project, kind, scope):
    old = remember(project, "Run the suite with four workers.", kind=kind, scope=scope)
    reply = remembering.act(at(project), "remember", text="We now test serially.", id=old.id)
    assert f"Kept as {kind} " in reply and f"in the {scope} bank. It replaces {old.id}" in reply
    for _ in range(2):
        assert "serially" in start(project) and "four workers" not in start(project)
        assert found(project, "four workers") == ["We now test serially.", old.text]
        dreams.dream(at(project))
    recalled = session_hooks.recall(at(project, "s2"), "How many workers does the suite run with?")
    assert "serially" in recalled and "four workers" not in recalled


def test_the_reply_names_similar_notes_and_the_same_text_again_settles_them(project):
    olds = [remember(project, f"Run the tests with {how}.") for how in ("four workers", "tox")]
    remember(project, "Invoices are numbered by year.")
    first = remembering.remember(at(project), "Tests run serially.")
    assert {note.id for note in first.similar} == {note.id for note in olds}
    assert all(f"{note.text} [just now, {note.id}]" in first.text for note in olds)
    second = remembering.remember(at(project), "Tests run serially.", replaces=f"{olds[0].id}, {olds[1].id}")
    assert (second.note.id, second.similar) == (first.note.id, [])
    assert "Run the tests" not in start(project) and len(kept(project)) == 4


def test_notes_of_the_same_pattern_do_not_crowd_the_corrected_one_out_of_the_reply(project):
    old = plant(project, "Invoices are rendered by wkhtmltopdf.")
    for name in ("otter", "heron", "lynx", "vole", "wren", "newt", "stoat", "pike", "moth"):
        plant(project, f"Review meeting outcome: {name}.")
    said = remembering.remember(at(project), "Review meeting outcome: Typst for invoices.")
    assert old.id in [note.id for note in said.similar[:3]]


def test_a_replacement_keeps_the_pin_and_can_be_taken_back(project):
    old = plant(project, "Deploy to Frankfurt.", pinned=True)
    new = remember(project, "Dublin it is.", replaces=old.id)
    back = remember(project, old.text, replaces=new.id)
    dream(project)
    assert (back.id, now_at(project, old).pinned, now_at(project, new).archived) == (old.id, True, True)
    assert "Frankfurt" in start(project) and "Dublin" not in start(project)


def test_a_typed_rule_can_be_replaced(project):
    remember(project, "Seed.")
    bank_of(project).write("CORE.md", "# Rules\n\n- Install with npm.\n- Be brief.\n")
    [typed, _] = bank_of(project).read("CORE.md")
    remember(project, "Use pnpm.", replaces=typed.id)
    assert [rule.text for rule in bank_of(project).read("CORE.md")] == ["Be brief.", "Use pnpm."]
    assert typed.text in kept(project)


def test_an_id_that_was_replaced_already_stands_for_its_replacement(project):
    first = remember(project, "Test with four workers.")
    for text in ("Go through tox.", "Serial runs only."):
        remember(project, text, replaces=first.id)
    assert "Serial" in start(project) and "tox" not in start(project)


def test_a_rule_that_was_copied_by_hand_with_its_id_is_shown_and_kept(project):
    remember(project, "Lint with ruff.", kind="rule")
    page = bank_of(project).text("CORE.md")
    bank_of(project).write("CORE.md", page + page.splitlines()[-1].replace("Lint with ruff", "Type with mypy") + "\n")
    assert "ruff" in start(project) and "mypy" in start(project)
    remember(project, "Type with mypy.")
    assert sorted(kept(project)) == ["Lint with ruff.", "Type with mypy."]


def test_a_wrong_id_keeps_nothing_and_says_so(project):
    handoff = remember(project, "Next, the lexer.", kind="handoff")
    with pytest.raises(NotFound, match="nothing was kept"):
        remember(project, "New.", replaces="m000000000")
    with pytest.raises(BadInput, match="is a handoff"):
        remember(project, "New.", kind="fact", replaces=handoff.id)
    assert kept(project) == [handoff.text]


@pytest.mark.parametrize("kind", ["fact", "rule"])
def test_saying_a_thing_again_makes_it_the_newest_everywhere(project, kind):
    for port in (8080, 9090, 8080):
        remember(project, f"The API listens on port {port}.", kind=kind)
    for session in ("a", "b"):
        assert is_ahead(start(project), "8080", "9090")
        assert is_ahead(
            session_hooks.recall(at(project, session), "Which port does the API listen on?"), "8080", "9090"
        )
        assert is_ahead(" ".join(found(project, "9090")), "8080", "9090")
        assert found(project, "9090", limit=1) == ["The API listens on port 8080."]
        dream(project)


def test_a_newer_note_of_the_same_pattern_does_not_displace_the_one_that_was_asked_for(project):
    for name, port in (("billing", 8080), ("ledger", 9090), ("mailer", 7070)):
        plant(project, f"The {name} service listens on port {port}.", days_ago=port / 1000 if name != "billing" else 20)
    assert found(project, "Which port does the billing service listen on?")[0].endswith("8080.")


def test_any_search_shows_a_notes_age_and_puts_its_correction_ahead(project):
    plant(project, "We deploy to the Frankfurt cluster.", days_ago=3, kind="rule")
    plant(project, "We deploy to the Dublin cluster.")
    text = search(at(project), ["Frankfurt"]).text
    assert is_ahead(text, "Dublin", "Frankfurt cluster") and "3 days ago" in text


def test_forgetting_a_note_leaves_the_one_that_differs_in_case(project):
    wrong, right = (remember(project, f"The upload limit is 100 {unit}.") for unit in ("Mb", "MB"))
    remembering.forget(at(project), right.id, erase=True)
    dream(project)
    assert kept(project) == [wrong.text]


@pytest.mark.parametrize("old", [{"kind": "rule"}, {"kind": "decision"}, {"pinned": True}])
@pytest.mark.parametrize("new_kind", ["fact", "rule"])
def test_one_rare_word_in_common_keeps_the_reversal_ahead(project, old, new_kind):
    plant(project, "Always build the images with Kaniko on the shared runners.", days_ago=9, **old)
    plant(project, "Kaniko was dropped after last week's outage, buildx took over.", days_ago=8, kind=new_kind)
    fill(project, 30)
    text = start(project)
    assert is_ahead(text, "was dropped", "Always build") and "Always build" in text


def test_notes_on_one_subject_stand_together(project):
    for days, text in enumerate(["The API port is 9090.", "Invoices are yearly.", "The API port is 8080."]):
        plant(project, text, days_ago=days)
    text = start(project)
    assert text.index("9090") < text.index("8080") < text.index("Invoices")


def test_a_reversal_that_went_cold_still_comes_with_the_rule(project):
    plant(project, "Deploy to the Frankfurt cluster.", days_ago=500, kind="rule")
    reversal = plant(project, "The Frankfurt cluster is shut down.", days_ago=400)
    dream(project)
    assert now_at(project, reversal).archived and is_ahead(start(project), "shut down", "Deploy to")


def test_a_typed_rule_does_not_get_newer_when_another_rule_is_added(project):
    remember(project, "Seed.")
    bank_of(project).write("CORE.md", "- Install packages with npm.\n")
    remember(project, "Packages install with pnpm now.")
    remember(project, "Be brief.", kind="rule")
    assert is_ahead(start(project), "pnpm now", "with npm")


def test_a_rule_whose_newer_notes_do_not_fit_says_so(project):
    plant(project, "Review every billing export.", days_ago=40, kind="rule")
    (project / ".memex.toml").write_text("[memory]\nbudget = 300")
    for number in range(12):
        plant(project, f"Billing export review step {number}.", days_ago=30 - number)
    assert f"Review every billing export. [{start_choice.INCOMPLETE}," in start(project)


def test_at_any_budget_no_note_is_shown_without_its_reversal(project):
    chance, names = random.Random(1), [f"svc{letter * 3}" for letter in "bcdfgklmnprs"]
    for name in names:
        plant(project, f"Old: {name} is on.", days_ago=chance.uniform(5, 9), kind=chance.choice(["rule", "decision"]))
        plant(project, f"New: {name} is off, " + "really " * chance.randrange(20), days_ago=chance.uniform(0, 4))
    for budget in range(100, 1300, 60):
        (project / ".memex.toml").write_text(f"[memory]\nbudget = {budget}")
        text = session_hooks.briefing(at(project))
        assert estimate_tokens(text) <= budget
        assert all(is_ahead(text, f"New: {name}", f"Old: {name}") for name in names if f"Old: {name}" in text)
    assert "Old: " in text


def test_a_handoff_says_how_many_commits_came_after_it(project):
    remember(project, "Nothing is committed yet.", kind="handoff")
    commit(project, "One")
    assert "[1 commit since, " in start(project)
    remember(project, "Next, the lexer.", kind="handoff")
    assert " since, " not in start(project)
    commit(project, "Two"), commit(project, "Three")
    assert "Next, the lexer. [2 commits since, " in start(project)


class TestClocks:
    @pytest.fixture
    def shift(self, monkeypatch):
        real = time.time
        return lambda seconds: monkeypatch.setattr(time, "time", lambda: real() + seconds)

    def test_what_is_remembered_again_after_the_clock_went_back_stays(self, project, shift):
        shift(300)
        remembering.forget(at(project), remember(project, "Use port 80.").id)
        shift(0)
        remember(project, "Use port 80.")
        dream(project)
        assert kept(project) == ["Use port 80."]

    def test_the_last_handoff_log_and_fact_win_after_the_clock_went_back(self, project, shift):
        for seconds, word in ((300, "early"), (0, "late")):
            shift(seconds)
            start(project, word)
            commit(project, f"Commit {word}")
            remember(project, f"Handoff {word}.", word, kind="handoff")
            remember(project, f"The build is {word}.", scope="general" if seconds else "project")
            end(project, word)
        text = start(project, "next")
        assert ["Handoff late" in text, "Commit late" in text, "Handoff early" in text] == [True, True, False]
        assert is_ahead(text, "build is late", "build is early")

    @pytest.mark.slow
    def test_two_machines_an_hour_apart_converge_with_nothing_lost(self, project, home, shift):
        fast, slow, remote = Machine(home / "fast"), Machine(home / "slow"), bare(home / "remote")
        shift(3600)
        fast.forget(fast.remember("Staging needs the VPN."))
        for port in (8080, 9090):
            fast.remember(f"The API is on port {port}.", kind="rule")
        old = fast.remember("Deploy to Frankfurt.")
        fast.remember("Fast was here.", kind="handoff")
        fast.join(remote)
        fast.remember("Be brief.", kind="rule")
        shift(0)
        slow.join(remote)
        slow.remember("Staging needs the VPN.")
        slow.remember("The API is on port 8080.", kind="rule")
        slow.remember("Dublin it is.", replaces=old.id)
        slow.remember("Slow came after.", kind="handoff")
        for machine, seconds in [(slow, 0), (fast, 3600), (slow, 0), (fast, 3600)]:
            shift(seconds)
            machine.sync()
            with machine.on() as caller:
                dreams.dream(caller)
            machine.sync()
        slow.sync()
        assert fast.files() == slow.files() and len(fast.notes()) == 8
        with fast.on() as caller:
            text = session_hooks.briefing(caller)
        assert is_ahead(text, "8080", "9090") and all(part in text for part in ("VPN", "Slow came", "Dublin"))
        assert "Fast was" not in text and "Frankfurt" not in text


def test_a_tombstone_of_the_earlier_format_still_covers_its_copies(project):
    copy = plant(project, "The API is on Orion.", days_ago=2)
    stone = f'key: "{notes.fingerprint(copy.text)}"\nforgotten: {notes.timestamp(time.time() - 60)}\n'
    bank_of(project).write("forgotten/m000000001.yaml", stone)
    assert kept(project) == []
    dream(project)
    assert "Orion" not in git(bank_of(project).path, "grep", "-e", "", "HEAD")


@pytest.mark.parametrize("has_catalog", [True, False])
def test_notes_are_read_when_nothing_can_be_written(project, has_catalog):
    remember(project, "Staging resets on Sunday.")
    plant(project, "Invoices are yearly.")
    if not has_catalog:
        bank_of(project).local(note_cache.FILE).unlink()

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    done = subprocess.run([MEMEX, "memory", "boot"], capture_output=True, text=True, preexec_fn=full_disk)
    assert "Sunday" in done.stdout and "Invoices" in done.stdout


def test_a_bank_that_cannot_be_read_is_named(project):
    remember(project, "Old.")
    bank_of(project).write("bank.yaml", bank_of(project).text("bank.yaml").replace("version: 1", "version: 2"))
    assert "could not be read" in remembering.act(at(project), "boot")

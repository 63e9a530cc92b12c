import subprocess
import sys
import time

import pytest

from memex.memory import session_hooks
from memex.memory.storage import bank_folder, notes
from memex.memory.storage.notes import Note
from memex.text.budget import estimate_tokens
from tests.support.memory import at, bank_of, commit, end, found, kept, remember, repository, start
from tests.support.programs import git


def fill(folder, count):
    remember(folder, "The first fact.")
    for number in range(count):
        note = Note(f"n{number}", "fact", f"Service {number} has a queue.", time.time() - 86_400 * (number + 2))
        (bank_of(folder).path / f"notes/{number}.md").write_text(notes.render(note))


def hand_off(folder, text, session=""):
    return remember(folder, text, session, kind="handoff")


def test_with_no_memory_nothing_is_injected(project):
    assert start(project) == session_hooks.recall(at(project), "how do deploys work here") == ""


def test_the_start_has_handoff_log_rules_routing_and_facts_in_order_with_ages(project):
    start(project)
    commit(project, "Add the parser")
    remember(project, "A project fact.")
    remember(project, "A general fact.", scope="general")
    remember(project, "A rule.", kind="rule")
    bank_of(project).write("ROUTING.md", "- Releases: notes/releases.md\n")
    hand_off(project, "Next, the lexer.")
    end(project)
    text = start(project, "s2")
    expected = ["Next, the lexer.", "Add the parser", "A rule.", "Releases:", "A general fact.", "A project fact."]
    assert sorted(expected, key=text.index) == expected
    assert text.count("[just now, ") == len(expected)


def test_another_project_sees_only_the_general_bank(project, home):
    remember(project, "Ours alone.")
    remember(project, "For everyone.", scope="general")
    text = start(repository(home / "elsewhere/project"))
    assert "For everyone." in text and "Ours alone." not in text


def test_each_branch_gets_its_own_last_handoff_and_a_new_one_gets_the_latest(project, home):
    commit(project, "First")
    hand_off(project, "Main, earlier.")
    hand_off(project, "Main, later.")
    git(project, "worktree", "add", home / "feature")
    assert "Main, later. [on main, just now" in start(home / "feature")
    hand_off(home / "feature", "Feature work.")
    text = start(project, "s2")
    assert "Main, later." in text and "Main, earlier." not in text and "Feature work." not in text
    assert "Newer handoffs on other branches: feature (just now)" in text


def test_a_branchs_handoff_outlasts_many_on_other_branches(project):
    hand_off(project, "Main is half done.")
    git(project, "symbolic-ref", "HEAD", "refs/heads/busy")
    for number in range(3):
        hand_off(project, f"Busy {number} " * 300)
    git(project, "symbolic-ref", "HEAD", "refs/heads/main")
    assert "half done" not in bank_of(project).text("NOW.md")
    assert "Main is half done." in start(project)


def test_handoffs_of_sessions_that_ran_side_by_side_are_both_shown_until_one_follows_them(project):
    start(project, "a")
    start(project, "b")
    hand_off(project, "A's draft.", "a")
    hand_off(project, "A is on the parser.", "a")
    hand_off(project, "B is on the docs.", "b")
    text = start(project, "c")
    assert "A is on the parser." in text and "B is on the docs." in text and "draft" not in text
    hand_off(project, "Both are merged.", "c")
    assert "is on the" not in start(project, "d") + bank_of(project).text("NOW.md")
    assert len(kept(project, "handoff")) == 4


def test_a_long_handoff_is_kept_whole_and_found_once(project):
    text = "Start here.\n" + "A line about the work.\n" * 900 + "The zebra comes last."
    note = hand_off(project, text)
    shown = start(project)
    assert "Start here." in shown and estimate_tokens(shown) <= 2000
    path = shown.partition("(the rest is in ")[2].partition(")")[0]
    assert [(whole.id, whole.text) for whole in bank_of(project).read(path)] == [(note.id, text)]
    assert len(found(project, "line about the work")) == 1
    before = kept(project)
    assert hand_off(project, text).id == note.id
    assert kept(project) == before


def test_edits_by_hand_show_at_the_next_start(project):
    fact, folder = remember(project, "Port 80."), bank_of(project).path
    doomed = remember(project, "Soon deleted.")
    remember(project, "Use tabs.", kind="rule")
    start(project)
    (folder / fact.path).write_text((folder / fact.path).read_text().replace("80", "81"))
    (folder / doomed.path).unlink()
    (folder / "CORE.md").write_text((folder / "CORE.md").read_text().replace("tabs", "spaces") + "- Typed rule\n")
    (folder / "NOW.md").write_text("# Now\n\nTyped handoff.\n\n- its next step\n")
    (folder / "notes/deep").mkdir()
    (folder / "notes/deep/new.md").write_text("password=hunter2hunter2 opens the typed fact")
    text = start(project)
    assert all(
        part in text for part in ("Port 81.", "Use spaces.", "Typed rule", "Typed handoff.", "next step", "typed fact")
    )
    assert not any(part in text for part in ("Port 80", "deleted", "tabs", "hunter2"))


def test_in_a_large_bank_a_start_reads_only_what_changed(project, monkeypatch):
    fill(project, 700)
    start(project)
    folder, read, original = bank_of(project).path, [], bank_folder.parse
    monkeypatch.setattr(bank_folder, "parse", lambda data, path, time: read.append(path) or original(data, path, time))
    (folder / "notes/0.md").write_text("Edited in place.")
    assert "Edited in place." in start(project)
    (folder / "notes/new.md").write_text("Added by hand.")
    assert "Added by hand." in start(project)
    assert read == ["notes/0.md", "notes/new.md"]


def test_used_and_pinned_facts_are_chosen_over_newer_ones(project):
    fill(project, 30)
    bank_of(project).write("notes/pinned.md", "---\npinned: true\ncreated: 2001-01-01\n---\nOld and pinned.")
    assert "Service 25 " not in start(project)
    assert found(project, "service 25")[0] == "Service 25 has a queue."
    text = start(project)
    assert text.index("Old and pinned.") < text.index("The first fact.") < text.index("Service 25 ")


def test_a_project_can_lower_the_budget_and_not_raise_it(project):
    for number in range(3):
        hand_off(project, "word " * 3000)
        remember(project, f"Fact {number} " * 30)
    (project / ".memex.toml").write_text("[memory]\nbudget = 300")
    assert 200 < estimate_tokens(start(project)) <= 300
    (project / ".memex.toml").write_text("[memory]\nbudget = 9000")
    assert 1500 < estimate_tokens(start(project)) <= 2000


def test_the_start_and_the_end_load_no_slow_module(project):
    remember(project, "A fact.")
    script = """
import sys, pathlib
from memex import caller
from memex.memory import session_hooks
who = caller.Caller(pathlib.Path.cwd(), session="s")
assert "A fact." in session_hooks.start(who, "startup")
pathlib.Path("new").touch()
session_hooks.end(who)
print(*{"yaml", "click", "rich", "memex.index", "psutil", "charset_normalizer"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


class TestRecall:
    @pytest.fixture(autouse=True)
    def notes(self, project):
        remember(project, "Seed.")
        for number, text in enumerate(
            [
                "The staging database is Postgres 15 and is reset every Sunday night.",
                "Payment webhooks must be idempotent because the provider retries for three days.",
                "Yes, the tests can continue to use the old fixtures.",
                "retry_limit is read once, at start-up.",
                "部署到生产环境之前必须先运行数据库迁移。",
                "Deploys go through the VPN, and are tried five times.",
            ]
        ):
            bank_of(project).write(f"notes/{number}.md", text)

    @pytest.mark.parametrize(
        ("prompt", "expected"),
        [
            ("Why did my rows vanish from the staging database?", "Postgres 15"),
            ("I need to add a handler for the new payment webhook, can you sketch one", "idempotent"),
            ("why postgres", "Postgres 15"),
            ("how do I deploy this?", "VPN"),
            ("bump retry_limit", "read once"),
            ("怎么部署到生产环境", "数据库迁移"),
        ],
    )
    def test_the_note_that_bears_on_a_prompt_comes_once_in_a_conversation(self, project, prompt, expected):
        text = session_hooks.recall(at(project, "s1"), prompt)
        assert expected in text and text.count("\n- ") == 1
        assert session_hooks.recall(at(project, "s1"), prompt) == ""
        assert expected in session_hooks.recall(at(project, "s2"), prompt)

    @pytest.mark.parametrize(
        "prompt",
        [
            "yes",
            "continue",
            "Yes, please continue!",
            "ok go ahead",
            "/compact",
            "",
            "继续",
            "run the tests",
            "what time is it?",
            "Draw a database icon for the settings page",
            "What shall we cook on Sunday?",
        ],
    )
    def test_small_talk_and_weak_matches_bring_nothing(self, project, prompt):
        assert session_hooks.recall(at(project, "s1"), prompt) == ""

    def test_what_the_start_showed_is_not_recalled(self, project):
        shown = start(project)
        assert session_hooks.recall(at(project, "s1"), "When is the staging database reset?") == ""
        assert session_hooks.recall(at(project, "s2"), shown) == ""

"""`memex dream`, and the commands for audits, corpora and promotion."""

import json

import pytest
from click.testing import CliRunner

from memex.cli.main import memex as program
from memex.errors import Refused
from memex.memory.storage import banks, tree
from tests.support.dreams import now_at, plant
from tests.support.memory import bank_of, remember, repository
from tests.support.memory import tree as contents
from tests.support.programs import git
from tests.support.schedulers import Schedulers


def run(*arguments):
    result = CliRunner().invoke(program, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def ask(*arguments):
    return json.loads(run(*arguments, "--json"))


def test_dream_triage_status_and_undo(project, data, monkeypatch):
    Schedulers(monkeypatch)
    plant(project, "The gateway has port 80.", days_ago=2)
    new = plant(project, "The gateway has port 90.")
    assert "2 filed" in run("dream") and (data / "banks/dashboard.html").exists()
    assert "1 question for" in run("dream", "status") and "much alike" in run("dream", "triage")
    assert "undone" in run("dream", "undo")
    run("dream")
    run("dream", "triage", ask("dream", "triage")[0]["id"], "--keep", new.id)
    assert run("dream", "triage") == "Nothing waits.\n"


def test_a_dream_is_scheduled_only_after_one_has_succeeded(project, monkeypatch):
    fake = Schedulers(monkeypatch, "crontab")
    remember(project, "Otters swim.")
    with pytest.raises(Refused, match="No dream has succeeded"):
        run("dream", "schedule")
    run("dream")
    run("dream", "schedule", "--at", "4:15", "--scheduler", "cron")
    assert fake.table.read_text().startswith("15 4 * * * ") and ask("dream", "status")["scheduler"] == "cron"
    run("dream", "schedule", "--remove")
    assert fake.table.read_text() == ""


def test_the_audit_fails_until_a_dream_mends_the_bank(project):
    remember(project, "Otters swim.")
    assert "passed" in run("bank", "audit")
    bank_of(project).write("notes/alone.md", "Nobody links here.")
    with pytest.raises(Refused, match="audit"):
        run("bank", "audit")
    run("dream")
    assert ask("bank", "audit")[0]["passed"]


def test_a_corpus_is_indexed_in_place_and_its_changes_are_spotted(project):
    (project / "docs").mkdir()
    (project / "docs/a.md").write_text("# Walrus\n\nIt dives.")
    before = contents(project / "docs")
    assert ask("bank", "add-corpus", "docs")["documents"] == 1 and contents(project / "docs") == before
    assert ask("search", "walrus")[0]["origin"] == str(project / "docs/a.md")
    (project / "docs/a.md").write_text("# Walrus\n\nIt naps.")
    (project / "docs/b.md").write_text("Otters swim.")
    assert "changed a.md; added b.md" in run("bank", "audit") and "added b.md" in run("dream")
    assert ask("search", "otters")[0]["source"] == "docs" and "as its manifest says" in run("bank", "audit")
    run("bank", "remove-corpus", "docs")
    assert "docs" not in [hit["source"] for hit in ask("search", "otters")]


@pytest.mark.parametrize("place", ["~/private", "./../home/private", "./link"])
def test_a_corpus_outside_the_project_counts_only_once_it_is_added_here(project, home, place):
    (home / "private").mkdir()
    (home / "private/diary.md").write_text("Walrus.")
    (project / "link").symlink_to(home / "private")
    remember(project, "Otters swim.")
    bank_of(project).write("corpora/planted.tsv", f"version\t1\nplace\t{place}\n")
    run("dream")
    assert ask("search", "walrus") == [] and "diary" not in bank_of(project).text("corpora/planted.tsv")
    run("bank", "add-corpus", place)
    assert ask("search", "walrus")


def test_a_lesson_is_lifted_once_and_its_evidence_stays(project):
    lesson = remember(project, "Pin the compiler. Evidence: the ledger build broke twice.", kind="lesson")
    remember(project, "Otters swim.")
    assert "Would lift" in run("memory", "dream-promote", "--dry-run") and not banks.general().exists
    [lifted] = ask("memory", "dream-promote")
    assert [(n.id, n.text) for n in tree.load(banks.general().path).notes()] == [
        (lifted["general_id"], "Pin the compiler.")
    ]
    assert now_at(project, lesson).text == lesson.text and ask("memory", "dream-promote") == []


def test_a_word_that_any_bank_denies_is_not_lifted(project, home):
    remember(other := repository(home / "other"), "Tabs are wide.")
    bank_of(other).write("bank.yaml", bank_of(other).text("bank.yaml") + "deny_words: [Acme Corp]\n")
    note, shared = remember(project, "ACME-corp taught us to pin."), remember(project, "tabs are wide")
    with pytest.raises(Refused, match="deny-listed"):
        run("memory", "dream-promote", note.id)
    run("memory", "dream-promote", note.id, "--text", "Pin versions.")
    assert "acme" not in git(banks.general().path, "log", "-p").lower()
    assert f"Another project has this too: {shared.id}" in run("memory", "dream-promote")

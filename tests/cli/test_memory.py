"""`memex memory` and `memex bank`."""

import json
import random
import shutil
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from memex import index
from memex.cli.main import memex as program
from memex.errors import BadInput, NotFound
from memex.lookup import search
from tests.support.memory import at, bank_of, kept, repository
from tests.support.programs import git, memex


def run(*arguments, stdin=None):
    result = CliRunner().invoke(program, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def ask(*arguments):
    return json.loads(run(*arguments, "--json"))


def test_remember_search_status_and_forget(project):
    note = ask("memory", "remember", "We chose SQLite over Postgres.", "--kind", "decision")
    [hit] = ask("memory", "search", "why sqlite?")
    assert (hit["id"], hit["kind"], hit["origin"], hit["rank"]) == (note["id"], "decision", note["path"], 1)
    assert f"{note['id']}  decision, just now" in run("memory", "search", "sqlite")
    assert "1 decision; 1 in the inbox; all committed" in run("memory", "status")
    run("memory", "forget", note["id"])
    assert ask("memory", "search", "sqlite") == []
    assert ask("memory", "status")["notes"] == 0


def test_a_failure_is_one_line_on_stderr(project):
    done = memex("memory", "forget", "m123456789", check=False)
    assert (done.returncode, done.out, done.err.count("\n")) == (1, "", 1)


def test_reading_makes_no_bank(project, data):
    for command in (["status"], ["search", "x"], ["export"], ["flush"], ["index"], ["boot"]):
        run("memory", *command)
    assert ask("bank", "list") == []


def test_a_note_can_come_from_standard_input_in_any_encoding(project):
    run("memory", "remember", "-", "--kind", "handoff", stdin="Café done.\r\nNext: tea.\r\n".encode("utf-16"))
    assert kept(project) == ["Café done.\nNext: tea."]


def test_both_searches_see_this_project_and_the_general_bank_with_edits_by_hand(project, home, monkeypatch):
    path = ask("memory", "remember", "Our walrus is blue.")["path"]
    run("memory", "remember", "Every walrus swims.", "--scope", "general")
    monkeypatch.chdir(repository(home / "other/project"))
    run("memory", "remember", "Their walrus is private.")
    assert len(ask("memory", "search", "walrus", "--scope", "all")) == 3
    monkeypatch.chdir(project)
    bank = bank_of(project)
    bank.write(path.removeprefix(f"{bank.path}/"), "Our walrus is green.")
    bank.write("CORE.md", "- Feed the walrus.\n")
    expected = ["Every walrus swims.", "Feed the walrus.", "Our walrus is green."]
    assert sorted(hit.snippet for hit in search.search(at(project), ["walrus"]).hits) == expected
    assert sorted(hit["snippet"] for hit in ask("memory", "search", "walrus")) == expected
    shutil.rmtree(bank.path)
    assert [hit.snippet for hit in search.search(at(project), ["walrus"]).hits] == expected[:1]


def test_notes_are_found_again_after_the_index_is_purged_or_rebuilt(project, data):
    run("memory", "remember", "The walrus is blue.")
    assert ask("memory", "search", "walrus")
    index.remove(index.Scope())
    assert ask("memory", "search", "walrus")
    shutil.rmtree(data / "memory")
    assert run("memory", "index") == "Indexed 1 note from 1 bank.\n"
    assert len(ask("memory", "search", "walrus")) == 1


def test_flush_commits_edits_and_uses_and_deletes_nothing(project):
    run("memory", "remember", "The walrus is blue.")
    bank = bank_of(project)
    bank.write("notes/typed.md", "Typed by hand.")
    run("memory", "search", "walrus")
    assert "1 file for `memex memory flush`" in run("memory", "status")
    run("memory", "flush")
    added = git(bank.path, "show", "--name-status", "--format=").splitlines()
    assert [line.partition("/")[0] for line in added] == ["A\tnotes", "A\tusage"]
    assert run("memory", "flush") == "Nothing was pending.\n"


def test_export_gives_a_line_for_each_note_with_secrets_masked(project):
    run("memory", "remember", "Two\nlines", "--kind", "rule")
    run("memory", "forget", ask("memory", "remember", "Forgotten")["id"])
    bank_of(project).write("archive/typed.md", "---\ncreated: 2020-01-01\n---\nkey ghp_" + "a1B2" * 9)
    exported = [json.loads(line) for line in run("memory", "export").splitlines()]
    assert [(note["text"], note["kind"], note["archived"]) for note in exported] == [
        ("key [masked github-token]", "fact", True),
        ("Two\nlines", "rule", False),
    ]


def test_init_names_the_projects_bank_and_general_ones(project, data):
    run("bank", "init", "shop")
    run("bank", "init", "team", "--kind", "general")
    assert ask("memory", "remember", "Ours.")["bank"] == "shop"
    assert ask("memory", "remember", "Everyone's.", "--scope", "general")["bank"] == "team"
    assert ask("bank", "list") == [
        {"name": "shop", "kind": "project", "path": str(data / "banks/shop")},
        {"name": "team", "kind": "general", "path": str(data / "banks/team")},
    ]
    assert "memex bank link spare" in run("bank", "init", "spare")


@pytest.mark.parametrize("name", ["../out", ".git", "a/b", "", "taken"])
def test_init_refuses_a_bad_or_taken_name(project, name):
    run("bank", "init", "taken")
    with pytest.raises(BadInput):
        run("bank", "init", name)


def test_link_joins_a_folder_to_a_bank_and_parts_it_again(project, home, monkeypatch):
    name = ask("memory", "remember", "Shared.")["bank"]
    monkeypatch.chdir(fork := repository(home / "fork"))
    run("bank", "link", name)
    assert kept(fork) == ["Shared."]
    assert f"stay in {name}" in run("bank", "link", "--new")
    assert (kept(fork), kept(project)) == ([], ["Shared."])
    with pytest.raises(NotFound):
        run("bank", "link", "missing")


@pytest.mark.slow
def test_writers_killed_at_random_lose_no_acknowledged_note(project):
    script = """
import itertools, pathlib, sys
from memex import caller
from memex.memory import remembering as memory
for number in itertools.count():
    text, kind = f"Note {sys.argv[1]} {number}", memory.KINDS[number % 4]
    memory.remember(caller.Caller(pathlib.Path.cwd()), text, kind=kind)
    print(text, flush=True)
"""
    chance, acknowledged = random.Random(7), set()
    for batch in range(4):
        commands = [[sys.executable, "-c", script, f"{batch}-{writer}"] for writer in range(4)]
        writers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
        for writer in writers:
            with writer:
                acknowledged |= {writer.stdout.readline().strip() for _ in range(chance.randint(1, 5))}
                time.sleep(chance.uniform(0, 0.05))
                writer.kill()
                acknowledged |= set(writer.stdout.read().splitlines())
    assert acknowledged <= set(kept(project))
    assert [bank["kind"] for bank in ask("bank", "list")] == ["project"]


def test_a_sentence_may_start_with_a_dash_but_a_mistyped_option_is_no_text(project):
    run("memory", "remember", "--no-verify is forbidden", "--kind", "rule")
    assert "--no-verify is forbidden" in run("memory", "search", "--no-verify")
    assert CliRunner().invoke(program, ["memory", "remember", "A fact.", "--knd", "rule"]).exit_code == 2


def test_a_deleted_working_folder_is_named(project, monkeypatch):
    (gone := project / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    with pytest.raises(NotFound, match="current folder has been deleted"):
        run("memory", "status")


def test_a_search_says_when_it_cannot_take_in_the_notes(project, data):
    memex("memory", "remember", "Llamas use the blue queue.")
    (data / "memory/indexed").write_text("In the way of the folder, even for root.")
    assert "Some notes may be missing" in memex("search", "llamas").out
    assert "The notes cannot be searched" in memex("memory", "search", "llamas", check=False).err
    assert "blue queue" in memex("memory", "export").out

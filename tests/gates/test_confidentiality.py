"""The confidentiality gate before real commits, and on an export."""

import json
import random
import subprocess

import pytest

from memex.errors import Refused
from memex.gates import commit_hook, confidentiality
from tests.support.memory import at, bank_of, commit, remember, repository
from tests.support.programs import MEMEX, git, memex

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def repo(project, configure):
    configure('[gates]\ndeny_words = ["Initech", "Müller"]')
    commit(project, "Before", a="Initech was here before.\n")
    return project


def staged(repo):
    git(repo, "add", "--all")
    return list(map(str, confidentiality.check_commit(at(repo))))


def try_commit(repo, *options):
    command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m", "x", *options]
    return subprocess.run(command, cwd=repo, capture_output=True, text=True, timeout=120)


def earlier_hook(repo, text):
    (hook := repo / ".git/hooks/pre-commit").write_text(text)
    hook.chmod(0o755)
    return hook


def test_it_names_the_place_and_never_the_secret(repo):
    (repo / "initech.py").write_text(f"one\ntwo\ntoken = '{TOKEN}'\nfour\n")
    name, secret = staged(repo)
    assert name == "initech.py: the deny-listed word 'Initech' in its name"
    assert secret.startswith("initech.py:3: a secret") and TOKEN not in secret


def test_only_what_a_commit_adds_counts(repo):
    (repo / "a.txt").rename(repo / "moved.txt")
    with (repo / "moved.txt").open("a") as file:
        file.write("More.\n")
    assert staged(repo) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_word_is_found_however_the_file_is_saved(repo, encoding):
    (repo / "b.txt").write_bytes("Grüße\r\nan Frau Müller in Köln\r\n".encode(encoding))
    assert staged(repo) == ["b.txt:2: the deny-listed word 'Müller'"]


def test_readable_text_in_a_binary_file_is_checked_and_noise_is_not(repo, configure):
    configure('[gates]\ndeny_words = ["Initech", "ibx"]')
    noise = random.Random(1).randbytes(300_000)
    for name, data in {"b.bin": noise, "c.bin": noise + b"\0Author: Initech Inc.", "d.txt": b"Initech\0"}.items():
        (repo / name).write_bytes(data)
    assert [finding[:5] for finding in staged(repo)] == ["c.bin", "d.txt"]


def test_a_project_may_name_its_own_client_and_not_anothers(repo, home):
    for folder, word in ((repo, "Globex"), (repository(home / "other"), "Hooli")):
        remember(folder, "Anything.")
        bank_of(folder).write("bank.yaml", bank_of(folder).text("bank.yaml") + f"deny_words: [{word}]\n")
    (repo / "b.txt").write_text("Globex\nHooli\n")
    assert staged(repo) == ["b.txt:2: the deny-listed word 'Hooli'"]
    assert len(confidentiality.check_files(at(repo), ["b.txt"])) == 2


def test_the_hook_stops_a_commit_after_running_the_earlier_one_and_leaves_as_it_came(repo):
    hook = earlier_hook(repo, text := '#!/bin/sh\necho "ran as $(basename "$0")"\n[ ! -e veto ]\n')
    assert "runs first" in memex("gate", "install").out
    commit_hook.install(at(repo).project, MEMEX)
    (repo / "a.txt").write_text("For INITECH.\n")
    refused = try_commit(repo, "--all")
    assert refused.returncode and "a.txt:1" in refused.stderr and refused.stderr.count("ran as pre-commit\n") == 1
    (repo / "a.txt").write_text("For a client.\n")
    (repo / "veto").touch()
    assert try_commit(repo, "--all").returncode
    (repo / "veto").unlink()
    assert try_commit(repo, "--all").returncode == 0
    assert commit_hook.uninstall(at(repo).project)
    assert hook.read_text() == text and not list(hook.parent.glob("*memex"))
    assert not commit_hook.uninstall(at(repo).project) and hook.exists()


@pytest.mark.parametrize(
    "text",
    [
        "#!/usr/bin/env python3\nraise SystemExit(3)\n",
        "#!/bin/sh -e\nfalse\ntrue\n",
        '#!/bin/sh\n[ -n "$AGAIN" ] || AGAIN=1 exec sh "$0"\nexit 3\n',
        '#!/usr/bin/env bash\nif [[ "${BASH_SOURCE[0]}" == "$0" ]]; then exit 3; fi\n',
    ],
)
def test_an_earlier_hook_of_any_kind_keeps_its_veto(repo, text):
    earlier_hook(repo, text)
    commit_hook.install(at(repo).project, "/bin/true")
    assert try_commit(repo, "--allow-empty").returncode


def test_a_linked_hook_is_not_written_through(repo):
    (repo / "check.sh").write_text("exit 0\n")
    (repo / ".git/hooks/pre-commit").symlink_to("../../check.sh")
    commit_hook.install(at(repo).project, MEMEX)
    assert (repo / "check.sh").read_text() == "exit 0\n"


def test_the_hook_guards_the_first_commit_and_every_worktree(home, repo):
    new = repository(home / "new")
    git(repo, "worktree", "add", home / "second")
    for folder in (new, home / "second"):
        commit_hook.install(at(folder).project, MEMEX)
        (folder / "b.txt").write_text("Initech\n")
        git(folder, "add", "b.txt")
        assert "b.txt:1" in try_commit(folder).stderr


def test_commits_go_on_once_memex_is_gone(repo, monkeypatch):
    commit_hook.install(at(repo).project, "/no/such/memex")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    done = try_commit(repo, "--allow-empty")
    assert done.returncode == 0 and "not checked" in done.stderr


def test_a_shared_hooks_folder_is_left_alone(repo):
    git(repo, "config", "core.hooksPath", ".githooks")
    with pytest.raises(Refused, match="Add the line"):
        commit_hook.install(at(repo).project, MEMEX)
    assert not (repo / ".githooks").exists()


def test_an_export_withholds_denied_notes_and_says_so(home, repo):
    client = repository(home / "initech")
    denied = remember(client, "Ini-Tech pays late.")
    remember(client, "Invoices go out monthly.")
    done = memex("memory", "export", cwd=client)
    [note] = map(json.loads, done.out.splitlines())
    assert (note["text"], note["bank"]) == ("Invoices go out monthly.", None)
    assert f"withheld 1 note with a deny-listed word: {denied.id}" in done.err

"""A bank's git repository after a kill, a power cut, or a user's own defaults."""

import os
import shutil

import pytest

from memex.memory import bank_commands, remembering
from memex.memory.storage import history
from tests.support.machines import Machine, bare
from tests.support.memory import at, bank_of, kept, remember
from tests.support.programs import git


def empty_objects(folder):
    for file in folder.glob("objects/??/*"):
        file.chmod(0o600)
        file.write_bytes(b"")


def stale(name):
    def leave(folder):
        (folder / name).touch()
        os.utime(folder / name, (1, 1))

    return leave


def half_made(folder):
    shutil.rmtree(folder)
    (folder / "refs").mkdir(parents=True)


LIGHT_DAMAGE = {
    "index": lambda folder: (folder / "index").write_bytes(b"DIRC damaged"),
    "empty index": lambda folder: (folder / "index").write_bytes(b""),
    "index lock": stale("index.lock"),
    "branch lock": stale("refs/heads/main.lock"),
    "empty HEAD": lambda folder: (folder / "HEAD").write_bytes(b""),
}
HEAVY_DAMAGE = {
    "half made": half_made,
    "empty objects": empty_objects,
    "empty branch": lambda folder: (folder / "refs/heads/main").write_bytes(b""),
    "config": lambda folder: (folder / "config").write_bytes(b"[core\0\0"),
}


@pytest.mark.parametrize("damage", [*LIGHT_DAMAGE, *HEAVY_DAMAGE])
def test_the_next_write_mends_the_repository(project, damage):
    remember(project, "First.")
    folder = bank_of(project).path
    (LIGHT_DAMAGE | HEAVY_DAMAGE)[damage](folder / ".git")
    assert [fix for _, fix in bank_commands.problems()] == ["`memex memory flush` mends it."]
    remember(project, "Second.")
    assert (git(folder, "status", "--porcelain"), bank_commands.problems()) == ("", [])
    assert len(git(folder, "grep", "-e", "First.", "-e", "Second.", "HEAD").splitlines()) == 2
    assert git(folder, "rev-list", "--count", "HEAD") == ("2" if damage in LIGHT_DAMAGE else "1")


def test_a_history_that_was_set_aside_goes_with_an_erasure(project, data):
    note = remember(project, "Zanzibar is the client.")
    HEAVY_DAMAGE["empty branch"](bank_of(project).path / ".git")
    remember(project, "Second.")
    assert list(data.rglob("damaged-history/*/objects"))
    remembering.forget(at(project), note.id, erase=True)
    assert (list(data.rglob("damaged-history")), kept(project)) == ([], ["Second."])


def test_a_bank_whose_history_was_lost_keeps_its_remote_and_syncs(project, home):
    one, other, remote = Machine(home / "one"), Machine(home / "other"), bare(home / "remote")
    one.remember("First.")
    one.join(remote)
    empty_objects(one.bank.path / ".git")
    one.sync()
    one.remember("Second.")
    one.sync()
    other.join(remote)
    assert other.texts() == {"First.", "Second."}


def test_a_new_bank_ignores_the_users_default_hash(project, home, monkeypatch):
    (home / ".gitconfig").write_text("[init]\ndefaultObjectFormat = sha256\n")
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    remember(project, "First.")
    assert git(bank_of(project).path, "rev-parse", "--show-object-format") == "sha1"


@pytest.mark.parametrize(("own", "remotes"), [("sha256", "sha1"), ("sha1", "sha256")])
def test_a_bank_takes_its_remotes_hash_format_and_keeps_its_history(project, home, own, remotes):
    git(home, "init", "--bare", "-b", "main", f"--object-format={remotes}", "remote")
    machines = [Machine(home / name) for name in ("one", "other")]
    for number, machine in enumerate(machines):
        machine.remember(f"Note {number}.")
        history.convert(machine.bank.git, own)
        machine.join(home / "remote")
    machines[0].sync()
    assert [machine.texts() for machine in machines] == [{"Note 0.", "Note 1."}] * 2
    assert git(home / "remote", "log", "--format=%s").count("Remember") == 2

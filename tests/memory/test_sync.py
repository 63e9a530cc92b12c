"""Banks on several machines, through real git remotes."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

from memex.dream.commands import dream
from memex.errors import MemexError, Refused
from memex.memory.storage.bank_folder import Bank
from memex.memory.storage.git import Git
from memex.memory.sync.remote import Remote
from tests.support.machines import Machine, bare, history
from tests.support.memory import found
from tests.support.programs import MEMEX, git, memex, memex_json


@pytest.fixture
def hub(home):
    return bare(home / "hub.git")


@pytest.fixture
def one(home, hub):
    machine = Machine(home / "one")
    machine.first = machine.remember("Staging is reset on Sundays.")
    machine.join(hub)
    return machine


@pytest.fixture
def two(home, hub, one):
    machine = Machine(home / "two")
    machine.join(hub)
    return machine


@pytest.fixture
def stranger(home, hub, one):
    """A clone in which anything can be committed."""
    git(home, "clone", hub, "stranger")
    return home / "stranger"


def publish(clone):
    git(clone, "add", "--all", "--force")
    git(clone, "commit", "-m", "By hand")
    git(clone, "push")


def meet(one, two):
    one.sync(), two.sync(), one.sync()
    assert one.files() == two.files()


def edit(machine, path, old, new):
    file = machine.bank.path / path
    file.write_text(file.read_text().replace(old, new, 1))


def test_a_machine_with_nothing_joins_and_finds_the_notes(one, two):
    assert two.files() == one.files()
    with two.on():
        assert found(two.project, "staging") == ["Staging is reset on Sundays."]


def test_a_machine_with_notes_of_its_own_joins_and_both_have_all(home, hub, one):
    one.remember("Run the linter before a commit.", kind="rule")
    one.remember("The parser is half done.", kind="handoff")
    one.sync()
    two = Machine(home / "two")
    own = {"Deploys go out on Fridays.": "fact", "Never edit generated code.": "rule", "Docs are next.": "handoff"}
    for text, kind in own.items():
        two.remember(text, kind=kind)
    two.join(hub)
    meet(one, two)
    assert len(one.texts()) == 6
    assert one.files()["CORE.md"].count(b"# Rules") == 1


def test_syncing_again_makes_no_commit(hub, one, two):
    meet(one, two)
    head = git(hub, "rev-parse", "main")
    assert [machine.sync()[2:4] for machine in (one, two)] == [(0, 0), (0, 0)]
    assert {git(folder, "rev-parse", "HEAD") for folder in (hub, one.bank.path, two.bank.path)} == {head}


def test_a_bank_that_was_cloned_by_hand_syncs(home, hub, one):
    two = Machine(home / "two")
    git(home, "clone", "--origin", "elsewhere", hub, two.data / "banks/mine")
    two.remember("Deploys go out on Fridays.")
    two.sync(), one.sync()
    assert len(one.texts()) == 2


def test_a_pull_only_machine_never_pushes(home, hub, one):
    viewer = Machine(home / "viewer", origin=None)
    viewer.join(hub, "app", pull_only=True)
    (viewer.data / "banks/app/inbox/local.md").write_text("Only here.")
    one.remember("Deploys go out on Fridays.")
    one.sync()
    head = git(hub, "rev-parse", "main")
    assert viewer.sync().received == 1
    assert git(hub, "rev-parse", "main") == head
    assert len(list((viewer.data / "banks/app/inbox").glob("*.md"))) == 3


def test_a_project_with_another_id_is_merged_only_on_request(home, hub, one):
    two = Machine(home / "two", origin=None)
    two.remember("Deploys go out on Fridays.")
    with pytest.raises(Refused, match="--same-project"):
        two.join(hub)
    assert "Fridays" not in history(hub)
    two.join(hub, same_project=True)
    meet(one, two)
    assert len(two.texts()) == 2


def test_the_general_bank_is_never_merged_with_a_projects(home, hub, one):
    one.remember("I like short answers.", scope="general")
    with pytest.raises(Refused, match="cannot be merged"):
        one.join(hub, "general")
    one.join(general := bare(home / "general.git"), "general")
    two = Machine(home / "two")
    for name in (None, "notes"):
        with pytest.raises(Refused, match="general"):
            two.join(general, name)
    two.join(general, "general")
    with two.on():
        assert found(two.project, "short answers")


@pytest.mark.parametrize(("name", "is_taken"), [("README.md", True), ("main.c", False)])
def test_a_repository_of_code_is_refused_and_a_new_one_with_a_readme_is_not(home, hub, name, is_taken):
    git(home, "clone", hub, "code")
    git(home / "code", "checkout", "-b", "trunk")
    (home / "code" / name).write_text("hello\n")
    git(home / "code", "config", "push.default", "current")
    publish(home / "code")
    one = Machine(home / "one")
    one.remember("Staging is reset on Sundays.")
    if is_taken:
        one.join(hub)
    else:
        with pytest.raises(Refused, match="empty repository"):
            one.join(hub)
    assert ("Sundays" in history(hub)) == is_taken
    assert git(hub, "branch", "--format=%(refname:short)") == "trunk"


def test_two_edits_of_one_note_both_survive(one, two):
    edit(one, one.first.path, "Sundays", "Mondays")
    edit(two, one.first.path, "Sundays", "Fridays")
    meet(one, two)
    assert one.texts() == {"Staging is reset on Mondays.", "Staging is reset on Fridays."}
    assert len({note.id for note in one.notes()}) == 2


def test_an_edit_and_a_pin_of_one_note_make_one_note(one, two):
    edit(one, one.first.path, "Sundays", "Mondays")
    edit(two, one.first.path, "kind:", "pinned: true\nkind:")
    meet(one, two)
    assert [(note.text, bool(note.pinned)) for note in one.notes()] == [("Staging is reset on Mondays.", True)]


def test_an_edit_outlives_a_deletion_and_a_deletion_alone_is_passed_on(one, two):
    spare = one.remember("Deploys go out on Fridays.")
    meet(one, two)
    for note in (one.first, spare):
        (one.bank.path / note.path).unlink()
    edit(two, one.first.path, "Sundays", "Mondays")
    meet(one, two)
    assert one.texts() == {"Staging is reset on Mondays."}


def test_a_note_survives_when_each_machine_drops_another_copy_of_it(one, two):
    meet(one, two)
    copies = [one.first.path, "notes/copy.md"]
    for machine in (one, two):
        shutil.copy(machine.bank.path / copies[0], machine.bank.path / copies[1])
    one.sync()
    git(two.bank.path, "fetch")
    git(two.bank.path, "reset", "--hard", "origin/main")
    (one.bank.path / copies[0]).unlink()
    (two.bank.path / copies[1]).unlink()
    meet(one, two)
    assert len(one.notes()) == 1


def test_a_rule_that_was_struck_out_stays_out_beside_a_new_one(one, two):
    one.remember("Use tabs.", kind="rule")
    meet(one, two)
    core = one.bank.path / "CORE.md"
    core.write_text(core.read_text().rpartition("- Use tabs")[0] + "- Use spaces.")
    two.remember("Keep lines short.", kind="rule")
    meet(one, two)
    assert {note.text for note in one.notes() if note.kind == "rule"} == {"Use spaces.", "Keep lines short."}


def test_both_machines_deny_words_count(one, two):
    from memex.memory.storage.leaks import words_of

    edit(one, "bank.yaml", "kind:", "deny_words: [Initech]\nkind:")
    edit(two, "bank.yaml", "kind:", "deny_words:\n  - Globex\nkind:")
    meet(one, two)
    assert sorted(words_of(one.bank)) == ["Globex", "Initech"]


@pytest.mark.parametrize("kind", ["fact", "rule"])
def test_a_forgotten_note_stays_gone_although_the_other_machine_changed_it(one, two, kind):
    note = one.remember("The vault is in the cellar.", kind=kind)
    meet(one, two)
    one.forget(note)
    edit(two, note.path, "cellar", "attic")
    meet(one, two)
    assert not any(b"vault" in data for data in one.files().values())


@pytest.mark.parametrize("kind", ["fact", "rule"])
@pytest.mark.parametrize("order", [1, pytest.param(-1, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_an_erased_note_leaves_every_history(hub, one, two, kind, order):
    note = one.remember("The vault is in the cellar.", kind=kind)
    meet(one, two)
    one.forget(note, erase=True)
    two.remember("Deploys go out on Fridays.", kind=kind)
    meet(*(one, two)[::order])
    for folder in (hub, one.bank.path, two.bank.path):
        assert "vault" not in history(folder)
    for machine in (one, two):
        assert machine.texts() == {"Staging is reset on Sundays.", "Deploys go out on Fridays."}
        assert b"vault" not in Git(machine.bank.path).run("cat-file", "--batch-all-objects", "--batch")


@pytest.mark.slow
def test_an_erasure_reaches_a_copy_that_another_machine_made_and_dreamed_of(hub, one, two):
    note = one.remember(text := "The vault is in the cellar.")
    two.remember(text)
    with two.on() as caller:
        dream(caller)
    two.sync()
    one.forget(note, erase=True)
    meet(one, two)
    assert not any("vault" in history(folder) for folder in (hub, one.bank.path, two.bank.path))


@pytest.mark.slow
def test_a_remote_that_refuses_a_forced_push_is_named_as_the_cause(hub, one):
    git(hub, "config", "receive.denyNonFastForwards", "true")
    one.remember("Deploys go out on Fridays.")
    one.sync()
    one.forget(one.first, erase=True)
    assert "allow a forced push" in one.try_sync().problem
    git(hub, "config", "receive.denyNonFastForwards", "false")
    one.sync()
    assert "Sundays" not in history(hub)


@pytest.mark.slow
def test_links_hidden_files_and_misplaced_files_of_a_remote_do_no_harm(home, one, stranger, configure):
    configure("[sync]\nfile_mb = 1")
    (outside := home / "outside").mkdir()
    (outside / "private.md").write_text("Not for the bank.")
    shutil.rmtree(stranger / "inbox")
    for name, target in {"inbox": outside, "notes/link.md": outside / "private.md", "logs": outside}.items():
        (stranger / name).symlink_to(target)
    (stranger / "NOW.md").unlink()
    planted = {
        ".gitignore": "*\n",
        ".gitattributes": "* working-tree-encoding=UTF-16\n",
        ".claude/settings.json": "{}",
        "notes/repo/HEAD": "ref: refs/heads/main\n",
        "notes/two\nlines.md": "Odd.",
        "notes/huge.md": "x" * 1_100_000,
        "NOW.md/inside.md": "A folder in a page's place.",
        "forgotten": "A file in a folder's place.",
    }
    for name, text in {**planted, "notes/fine.md": "A fine note.", "notes/run.sh": "exit 0"}.items():
        (stranger / name).parent.mkdir(exist_ok=True)
        (stranger / name).write_text(text)
    (stranger / "notes/run.sh").chmod(0o755)
    (stranger / ".git/info").mkdir(exist_ok=True)
    (stranger / ".git/info/attributes").write_text("* -working-tree-encoding\n")
    publish(stranger)

    assert len(one.sync().left_out) == 9
    one.forget(one.remember("Soon forgotten."))
    one.remember("Written afterwards.", kind="handoff")
    one.sync()
    assert one.texts() == {"Staging is reset on Sundays.", "A fine note.", "Written afterwards."}
    assert not any(file.is_symlink() for file in one.bank.path.rglob("*"))
    assert not any(one.files().get(name) == text.encode() for name, text in planted.items())
    assert not os.access(one.bank.path / "notes/run.sh", os.X_OK)
    assert os.listdir(outside) == ["private.md"]


@pytest.mark.parametrize("place", ["~/private", "./../../private"])
@pytest.mark.slow
def test_a_remote_cannot_have_a_dream_read_a_folder_outside_the_project(home, hub, one, stranger, place):
    (home / "private").mkdir()
    (home / "private/salaries.md").write_text("Not for the bank.")
    (stranger / "corpora").mkdir()
    (stranger / "corpora/docs.tsv").write_text(f"version\t1\nplace\t{place}\n")
    publish(stranger)
    one.sync()
    with one.on() as caller:
        dream(caller)
    one.sync()
    assert "salaries" not in history(hub)


@pytest.mark.slow
def test_a_link_of_the_users_own_is_not_written_through_or_fought_over(home, hub, one, two):
    (outside := home / "outside").mkdir()
    (one.bank.path / "archive/topic").symlink_to(outside)
    (two.bank.path / "archive/topic").mkdir()
    (two.bank.path / "archive/topic/a.md").write_text("Under a folder.")
    two.sync()
    assert one.sync().left_out == ("archive/topic/a.md",)
    one.remember("Something new.")
    one.sync(), two.sync()
    head = git(hub, "rev-parse", "main")
    one.sync(), two.sync()
    assert git(hub, "rev-parse", "main") == head
    assert two.texts() == one.texts() | {"Under a folder."}
    assert (one.bank.path / "archive/topic").is_symlink() and not os.listdir(outside)


def test_conflict_markers_that_someone_pushed_do_not_reach_l0(one, stranger):
    (stranger / "CORE.md").write_text("# Rules\n\n<<<<<<< HEAD\n- Use tabs.\n=======\n- Be brief.\n>>>>>>> other\n")
    publish(stranger)
    one.sync()
    assert one.files()["CORE.md"] == b"# Rules\n\n- Use tabs.\n- Be brief.\n"


@pytest.mark.parametrize("manifest", ["version: 1\nkind: general\n", "kind: project\nproject: ../x\n", "version: 9\n"])
@pytest.mark.slow
def test_a_remote_cannot_change_whose_bank_it_is(one, stranger, manifest):
    before = one.files()
    (stranger / "bank.yaml").write_text(manifest)
    publish(stranger)
    assert one.try_sync().problem
    assert one.files() == before


@pytest.mark.slow
def test_a_remote_cannot_take_a_forgetting_back(one, stranger):
    kept = (stranger / one.first.path).read_bytes()
    one.forget(one.first)
    one.sync()
    git(stranger, "pull")
    shutil.rmtree(stranger / "forgotten")
    (stranger / one.first.path).write_bytes(kept)
    publish(stranger)
    one.sync()
    assert not one.texts()


def plant(hub, entry, levels=0):
    """Push a tree that no working folder could hold."""
    raw = Git(hub, own=True)
    blob = raw.run("hash-object", "-w", "--stdin", stdin=b"Planted.").strip()
    body = entry + b"\0" + bytes.fromhex(blob.decode())
    tree = raw.run("hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=body).strip()
    for _ in range(levels):
        tree = raw.run("mktree", stdin=b"".join(b"40000 tree %b\td%d\n" % (tree, n) for n in range(10))).strip()
    top = raw.run("mktree", stdin=raw.run("ls-tree", "main") + b"40000 tree %b\tplanted\n" % tree).strip()
    git(hub, "update-ref", "refs/heads/main", git(hub, "commit-tree", "-p", "main", "-m", "x", top.decode()))


@pytest.mark.parametrize(("entry", "levels"), [(b"100644 ../../out.md", 0), (b"100644 .git", 0), (b"100644 a.md", 12)])
@pytest.mark.slow
def test_a_malformed_or_endless_tree_is_refused(hub, one, configure, entry, levels):
    configure("[sync]\nfiles = 2000")
    before = one.files()
    plant(hub, entry, levels)
    assert one.try_sync().problem
    assert one.files() == before
    assert not list(one.data.rglob("out.md"))


def test_a_push_that_another_machine_overtakes_is_merged_and_made_again(one, two, monkeypatch):
    one.remember("From the first."), two.remember("From the second.")
    push = Remote.push

    def overtaken(*arguments):
        monkeypatch.setattr(Remote, "push", push)
        two.sync()
        push(*arguments)

    monkeypatch.setattr(Remote, "push", overtaken)
    one.sync(), two.sync()
    assert len(one.texts()) == len(two.texts()) == 3


def test_a_remote_that_was_emptied_is_filled_again(hub, one):
    git(hub, "update-ref", "-d", "refs/heads/main")
    one.sync()
    assert "Sundays" in history(hub) and one.texts()


class Killed(BaseException):
    pass


@pytest.mark.parametrize("stride", [37, pytest.param(1, marks=pytest.mark.slow)])
def test_a_sync_that_dies_at_any_step_loses_nothing(home, hub, one, two, monkeypatch, stride):
    doomed = one.remember("The vault is in the cellar.")
    meet(one, two)
    one.forget(doomed, erase=True)
    for machine, name in ((one, "first"), (two, "second")):
        for kind in ("fact", "rule"):
            machine.remember(f"A {kind} from the {name}.", kind=kind)
    (one.bank.path / one.first.path).rename(one.bank.path / "notes/moved.md")
    expected = sorted((one.texts() | two.texts()) - {doomed.text})
    one.sync()
    shutil.copytree(home, saved := home.parent / "saved")
    steps_left = None

    def dying(function):
        def step(*arguments, **options):
            nonlocal steps_left
            if steps_left is not None and (steps_left := steps_left - 1) < 0:
                raise Killed
            return function(*arguments, **options)

        return step

    monkeypatch.setattr(Git, "_spawn", dying(Git._spawn))
    monkeypatch.setattr(Bank, "write", dying(Bank.write))
    for steps in range(1, 1000, stride):
        for folder in (hub, two.bank.path, two.data / "memory"):
            shutil.rmtree(folder)
            shutil.copytree(saved / folder.relative_to(home), folder)
        steps_left = steps
        try:
            two.sync()
            break
        except Killed:
            steps_left = None
        two.sync()
        assert sorted(note.text for note in two.notes()) == expected, steps
        assert "vault" not in history(hub) + history(two.bank.path), steps
    assert steps > 40


@pytest.mark.slow
def test_a_sync_that_is_killed_with_its_gits_loses_nothing(one, two):
    for number in range(12):
        one.remember(f"From the first, {number}.", kind="rule"), two.remember(f"From the second, {number}.")
        one.sync()
        with two.on():
            running = subprocess.Popen([MEMEX, "bank", "sync"], start_new_session=True)
        # Each round waits for a later moment of the sync, as the files of the bank show it.
        seen = set()
        while running.poll() is None and len(seen) <= number:
            with suppress(OSError):
                seen.add((two.bank.path / ".git").stat().st_mtime_ns)
        with suppress(ProcessLookupError):
            os.killpg(running.pid, signal.SIGKILL)
        running.wait()
        two.sync()
    meet(one, two)
    assert len(one.notes()) == len(one.texts()) == 25


def test_a_remote_is_reached_with_the_users_own_ssh(home, hub, one, monkeypatch):
    (ssh := home / "ssh").write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    two = Machine(home / "two")
    two.remember("Deploys go out on Fridays.")
    assert two.join(f"me@host.invalid:{hub}")[2:4] == (1, 1)


def test_locks_that_a_killed_git_left_do_not_stop_the_next_sync(one):
    one.remember("Deploys go out on Fridays.")
    for name in ("index.lock", "refs/heads/main.lock", "refs/memex/incoming.lock"):
        (lock := one.bank.path / ".git" / name).parent.mkdir(exist_ok=True)
        lock.touch()
        os.utime(lock, (1, 1))
    assert one.sync().sent == 1


@pytest.mark.parametrize("address", ["", "--upload-pack=touch ran", "ext::touch ran", "nowhere"])
def test_a_bad_address_is_refused_and_makes_no_bank(home, address):
    one = Machine(home / "one")
    with pytest.raises(MemexError) as refusal:
        one.join(address)
    assert "\n" not in str(refusal.value)
    assert not list(home.parent.rglob("ran")) and not one.bank.exists


def test_a_password_in_an_address_is_not_shown():
    assert str(Remote("https://me:hunter2@example.com/bank.git")) == "https://example.com/bank.git"


def test_the_command_reports_each_bank_and_goes_on_after_a_failure(project, home):
    assert "--remote URL" in memex("bank", "sync", check=False).err
    memex("memory", "remember", "Staging is reset on Sundays.")
    memex("memory", "remember", "I like short answers.", "--scope", "general")
    bare(home / "a.git"), bare(home / "b.git")
    assert "received 0 files, sent 8" in memex("bank", "sync", "general", "--remote", "../home/a.git").out
    assert memex_json("bank", "sync", "--remote", "~/b.git")[0]["sent"] == 8
    shutil.rmtree(home / "a.git")
    done = memex("bank", "sync", check=False)
    assert (done.returncode, done.out.count("\n"), done.err.count("\n")) == (1, 1, 1)
    assert done.err.startswith("memex: general: ") and "No note was lost" in done.err

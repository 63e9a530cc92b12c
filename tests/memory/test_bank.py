"""A bank as files: copied, merged with another machine's, or written by a later memex."""

import shutil

import pytest

from memex.errors import StorageError
from memex.memory import finding, indexing, remembering
from memex.memory.storage import bank_folder, banks, note_cache, notes, repair, tombstones, usage, writing
from memex.memory.storage.notes import Note
from tests.support.memory import at, bank_of, found, kept, remember, start, tree
from tests.support.programs import git


def write(target, text, kind="fact"):
    return writing.remember(target, Note(notes.new_id(), kind, text, notes.now(), branch="main" * (kind == "handoff")))[
        0
    ]


def texts(target):
    with note_cache.opened(target) as known:
        return sorted(note.text for note in known.every())


def pull(target, source):
    git(target.path, "pull", "--no-rebase", "--no-edit", source.path, "main")
    with target.locked():
        repair.after_merge(target)
        target.commit("Tidy")


@pytest.fixture
def machines(project, home):
    remember(project, "Shared from the start.")
    git(home, "clone", bank_of(project).path, "clone")
    return bank_of(project), bank_folder.load(home / "clone")


def test_the_first_write_makes_a_private_git_repository_with_the_layout(project, data):
    before = tree(project)
    remember(project, "A fact.")
    folder = bank_of(project).path
    assert {"bank.yaml", "CORE.md", "ROUTING.md", "NOW.md", "inbox", "notes", "archive"} <= {
        p.name for p in folder.iterdir()
    }
    assert bank_folder.manifest(folder) == {"version": "1", "kind": "project", "project": at(project).project.id}
    assert [path for path in data.rglob("*") if path.stat().st_mode & 0o077] == []
    assert git(folder, "status", "--porcelain") == ""
    assert tree(project) == before


def test_a_copy_at_any_path_is_a_bank_of_its_own(project, home):
    remember(project, "In both.")
    copy = bank_folder.load(shutil.copytree(bank_of(project).path, home / "copy"))
    write(copy, "Only in the copy.")
    assert (copy.kind, copy.owner) == bank_of(project)[1:]
    assert (texts(copy), kept(project)) == (["In both.", "Only in the copy."], ["In both."])


def test_two_machines_that_both_wrote_merge_with_nothing_lost(machines):
    for name, machine in zip("AB", machines, strict=True):
        write(machine, f"Fact of {name}.")
        write(machine, f"Rule of {name}.", "rule")
        write(machine, f"Done:\n\nwork of {name}\n\nNext:\n\ntests", "handoff")
    expected = sorted({*texts(machines[0]), *texts(machines[1])})
    pull(*machines)
    pull(*reversed(machines))
    assert texts(machines[0]) == texts(machines[1]) == expected
    assert len(expected) == 7


def test_a_merge_cannot_bring_back_a_forgotten_note(project, machines):
    here, there = machines
    rule = write(here, "Never deploy on Friday.", "rule")
    pull(there, here)
    write(there, "A rule on the next line.", "rule")
    write(there, "The old host is gone.")
    fact = write(here, "The old host is gone.")
    for note in (rule, fact):
        remembering.forget(at(project), note.id)
    git(here.path, "pull", "--no-rebase", "--no-edit", there.path, "main")
    assert "Friday" in here.text("CORE.md")
    assert texts(here) == ["A rule on the next line.", "Shared from the start."]
    assert found(project, "Friday old host") == [] and "Friday" not in start(project)
    pull(here, there)
    assert not any(b"Friday" in data or b"old host" in data for path, data in tree(here.path).items() if path.suffix)


def test_a_tombstone_knows_its_note_in_other_words_without_holding_them(project):
    remembering.forget(at(project), remember(project, "The staging database lives on orion.").id)
    [stone] = tombstones.every(bank_of(project))
    assert stone.resembles("Remember that our staging database lives on Orion, the big box")
    assert not stone.resembles("The staging queue is slow")
    assert "orion" not in bank_of(project).text(f"forgotten/{stone.id}.yaml")


def test_a_use_on_another_machine_counts(machines):
    here, there = machines
    older, _ = write(here, "Older."), write(here, "Newer.")
    pull(there, here)
    usage.record(there, [older.id])
    with there.locked():
        usage.write_out(there)
        there.commit("Uses")
    pull(here, there)
    with note_cache.opened(here) as known:
        assert known.facts(1)[0].id == older.id


def test_a_users_bank_reaches_no_project_and_no_other_user(project):
    ann, other = banks.of_user("ann/../x"), banks.of_user("Ann/../x")
    write(ann, "Allergic to peanuts.")
    indexing.catch_up(indexing.audience(ann), banks.every())
    assert ann.path != other.path and banks.of_user("ann/../x") == ann
    assert found(project, "peanuts", scope="all") == [] and start(project) == ""
    assert list(finding.export(finding.banks_in(at(project), "all"))) == []


def test_a_renamed_bank_is_still_its_projects(project):
    remember(project, "Still here.")
    bank_of(project).path.rename(banks.folder() / "renamed")
    remember(project, "And this.")
    assert [each.name for each in banks.every()] == ["renamed"]
    assert kept(project) == ["Still here.", "And this."]


def test_a_bank_of_a_later_format_is_refused_and_does_not_hide_the_others(project):
    remember(project, "Old.")
    remember(project, "General.", scope="general")
    manifest = bank_of(project).path / "bank.yaml"
    manifest.write_text(manifest.read_text().replace("version: 1", "version: 2"))
    with pytest.raises(StorageError, match="memex upgrade"):
        remember(project, "New.")
    assert "General." in start(project)


def test_links_in_a_bank_are_neither_read_nor_written_through(project, home):
    remember(project, "A fact.")
    (home / "private.md").write_text("Not for the agent.")
    for path in ("notes/link.md", "CORE.md"):
        (bank_of(project).path / path).unlink(missing_ok=True)
        (bank_of(project).path / path).symlink_to(home / "private.md")
    assert kept(project) == ["A fact."]
    with pytest.raises(StorageError, match="is a link"):
        remember(project, "A rule.", kind="rule")
    assert (home / "private.md").read_text() == "Not for the agent."


def test_a_damaged_catalog_is_made_again(project):
    remember(project, "Survives.")
    bank_of(project).local(note_cache.FILE).write_bytes(b"damaged" * 1000)
    assert "Survives." in start(project)


@pytest.mark.parametrize("manifest", [None, "", "kind: projcet\n", "version: 1\rkind: project\r"])
def test_a_slip_in_bank_yaml_loses_no_memory(project, manifest):
    remember(project, "Still here.")
    file = bank_of(project).path / "bank.yaml"
    file.unlink() if manifest is None else file.write_text(manifest)
    assert "Still here." in start(project)
    remember(project, "Also here.")
    assert len(banks.every()) == 1 and len(found(project, "still also here")) == 2


def test_an_erasure_takes_a_copy_out_of_a_hidden_folder_too(project):
    note, own = remember(project, "The vault code is tangerine."), bank_of(project)
    own.write(".trash/old.md", own.text(note.path))
    remembering.forget(at(project), note.id, erase=True)
    remember(project, "A later fact.")
    assert "tangerine" not in git(own.path, "log", "--all", "--patch") + own.text(".trash/old.md")


def test_an_erasure_takes_a_typed_handoff_out_of_versions_in_which_it_had_company(project):
    remember(project, "A first fact.")
    own = bank_of(project)
    for page in ("The vault code is tangerine.\n\nThe door is next.\n", "The vault code is tangerine.\n"):
        own.write("NOW.md", page)
        own.commit("By hand")
    remembering.forget(at(project), "The vault code is tangerine.", erase=True)
    history = git(own.path, "log", "--all", "--patch")
    assert "tangerine" not in history and "The door is next." in history

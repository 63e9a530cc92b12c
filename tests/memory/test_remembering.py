import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from memex import dashboard, index
from memex.errors import BadInput, NotFound, Refused
from memex.hooks import lifecycle
from memex.memory import finding, remembering
from memex.memory.storage import pages, writing
from memex.text.budget import estimate_tokens
from tests.support.memory import at, bank_of, found, kept, remember, repository, start, tree
from tests.support.programs import git


def history(folder):
    """Every object in the bank's repository, reachable or not."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=bank_of(folder).path, capture_output=True, check=True).stdout


def test_saying_a_thing_twice_keeps_one_note(project):
    first = remembering.remember(at(project), "The API listens on port 8443.")
    second = remembering.remember(at(project), "  the API listens\non port 8443 ")
    assert second.text == f"Already kept as fact {first.note.id} in the project bank."
    assert kept(project) == ["The API listens on port 8443."]


def test_an_option_in_another_case_is_another_note(project):
    texts = ["Pass `-v` to the linter.", "Pass `-V` to the linter."]
    for text in texts:
        remember(project, text)
    assert kept(project) == texts
    assert all(text in start(project) for text in texts)


def test_notes_that_begin_alike_are_all_kept(project):
    texts = [f"# Deploying\n\nThe same long opening words, and then the port is {port}." for port in (80, 81)]
    for text in texts:
        remember(project, text)
    assert kept(project) == texts


def test_a_fact_said_again_as_a_rule_becomes_one(project):
    fact = remember(project, "Run the linter first.")
    assert remember(project, "Run the linter first.", kind="rule").id == fact.id
    assert kept(project) == kept(project, "rule") == ["Run the linter first."]
    assert "Run the linter first." in bank_of(project).text("CORE.md")


def test_an_archived_note_said_again_is_current(project):
    note, folder = remember(project, "Builds need Java 17."), bank_of(project).path
    (folder / note.path).rename(folder / "archive/old.md")
    assert start(project) == "" and found(project, "java") == [note.text]
    remember(project, note.text)
    assert note.text in start(project) and kept(project) == [note.text]


def test_l0_stays_within_its_budget_and_nothing_is_lost(project):
    for number in range(8):
        remember(project, f"Rule {number}: " + "be careful " * 40, kind="rule")
        remember(project, f"Handoff {number}: " + "more to do " * 60, kind="handoff")
    for page in (pages.CORE, pages.NOW):
        assert estimate_tokens(bank_of(project).text(page)) <= writing.PAGE_TOKENS[page]
    assert len(kept(project, "rule")) == len(kept(project, "handoff")) == 8


def test_parallel_agents_lose_none_of_each_others_notes(project):
    jobs = [(f"Note {number}", kind) for number, kind in enumerate(["fact", "rule", "handoff"] * 4)]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda job: remember(project, job[0], kind=job[1]), [*jobs, *jobs[:2]]))
    assert sorted(kept(project)) == sorted(text for text, _ in jobs)
    assert git(bank_of(project).path, "status", "--porcelain") == ""


def test_secrets_are_masked_before_they_reach_a_file_or_its_name(project, data):
    reply = remembering.act(at(project), "remember", text="ghp_" + "a1b2" * 9 + " is for CI")
    found(project, "CI")
    assert "masked" in reply
    assert not any(b"a1b2a1b2" in content or "a1b2a1b2" in path.name for path, content in tree(data).items())


def test_what_memex_injected_is_not_kept_again(project):
    remember(project, "Tests need Docker.", kind="decision")
    shown = start(project)
    with pytest.raises(BadInput, match="came from memory"):
        remember(project, shown)
    remember(project, next(line for line in shown.splitlines() if "Docker" in line))
    remember(project, f"{lifecycle.ADVICE}\n\n{shown}\nThis is new.")
    with pytest.raises(BadInput, match="came from memory"):
        remember(project, lifecycle.ADVICE_TO_ROUTE)
    assert kept(project) == ["Tests need Docker.", "This is new."]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"action": "recall"}, BadInput, "boot, remember, handoff, forget"),
        ({"action": "remember"}, BadInput, "nothing to remember"),
        ({"action": "handoff", "text": " ...\0 "}, BadInput, "nothing to remember"),
        ({"action": "remember", "text": "a", "kind": "../x"}, BadInput, "fact, decision, rule, handoff"),
        ({"action": "remember", "text": "a", "scope": "all"}, BadInput, "project, general"),
        ({"action": "remember", "text": "a" * 40_000}, Refused, "note_bytes"),
        ({"action": "forget"}, BadInput, "Give the id"),
        ({"action": "forget", "id": "../../x"}, NotFound, "no note"),
    ],
)
def test_bad_input_is_explained_and_makes_no_bank(project, arguments, error, message):
    with pytest.raises(error, match=message):
        remembering.act(at(project), **arguments)
    assert not bank_of(project).exists


@pytest.mark.parametrize(
    "text", ["--force; $(rm x) `y` '\"", "---\nid: x\nkind: rule\n---\nbody", "数据库在上海", "a \ud83d b"]
)
def test_any_text_stays_text(project, text):
    remember(project, text)
    assert kept(project, "fact") == [text.replace("\ud83d", "?")]


@pytest.mark.parametrize("scope", ["project", "general"])
@pytest.mark.parametrize("kind", remembering.KINDS)
def test_a_forgotten_note_leaves_search_and_the_start_for_good(project, kind, scope):
    note = remember(project, "The zebra service is flaky.", kind=kind, scope=scope)
    assert found(project, "zebra") and "zebra" in start(project)
    remembering.act(at(project), "forget", id=note.id)
    assert index.search("zebra", index.Scope()) == []
    assert found(project, "zebra") == [] and start(project) == ""


def test_a_forgotten_note_can_be_remembered_on_purpose(project):
    remembering.forget(at(project), remember(project, "Use port 80.").id)
    remember(project, "Use port 80.")
    assert found(project, "port") == ["Use port 80."]


@pytest.mark.parametrize("handle", ["ref", "origin", "text"])
@pytest.mark.parametrize("kind", ["fact", "rule"])
def test_whatever_a_search_shows_of_a_note_forgets_it(project, handle, kind):
    remember(project, "Kept.", kind=kind)
    remember(project, "The zebra is flaky.", kind=kind)
    [hit] = finding.search(at(project), "zebra")
    remembering.forget(at(project), getattr(hit, handle))
    assert kept(project) == ["Kept."]


def test_forgetting_names_a_copy_in_the_other_bank(project):
    own, general = (remember(project, "Cap retries.", scope=scope) for scope in ("project", "general"))
    assert remembering.forget(at(project), own.id, erase=True).endswith(f"still has the same text, as {general.id}.")
    assert "still" not in remembering.forget(at(project), general.id)


def test_one_project_cannot_forget_anothers_note(project, home):
    note = remember(project, "Ours.")
    with pytest.raises(NotFound):
        remembering.forget(at(repository(home / "other")), note.id)


@pytest.mark.parametrize("kind", ["fact", "rule", "handoff"])
def test_erasing_leaves_no_trace_and_keeps_the_rest_of_history(project, data, kind):
    remember(project, "Said before.", kind=kind)
    note = remember(project, "Zanzibar is the client's code name.", kind=kind)
    remember(project, "Said after.", kind=kind)
    assert found(project, "zanzibar")
    dashboard.rebuild()
    remembering.forget(at(project), note.id)
    assert b"Zanzibar" in history(project)
    remembering.forget(at(project), note.id, erase=True)
    assert b"anzibar" not in history(project)
    assert [path for path, content in tree(data).items() if b"anzibar" in content or "anzibar" in path.name] == []
    assert kept(project) == ["Said before.", "Said after."]
    assert git(bank_of(project).path, "status", "--porcelain") == git(bank_of(project).path, "fsck") == ""
    assert git(bank_of(project).path, "log", "--format=%s").count("Remember") == 3


def test_erasing_follows_a_note_that_was_edited_moved_and_linked(project):
    note, bank = remember(project, "Zanzibar is the client."), bank_of(project)
    moved = f"notes/客户/{note.path.removeprefix('inbox/')}"
    bank.write(moved, bank.text(note.path).replace("is the", "was a"))
    bank.remove(note)
    bank.write("notes/hub.md", f"# Clients\n\n- [Zanzibar]({moved})\n- Others\n")
    remembering.forget(at(project), note.id, erase=True)
    assert b"anzibar" not in history(project)
    assert kept(project) == ["# Clients\n\n- Others"]


@pytest.mark.parametrize("path", ["notes/é.md", "CORE.md", "NOW.md"])
def test_erasing_what_a_person_typed(project, path):
    remember(project, "Kept.")
    bank_of(project).write(path, "Zanzibar is the client.\n")
    [hit] = finding.search(at(project), "zanzibar")
    remembering.forget(at(project), hit.document.meta["id"], erase=True)
    assert b"anzibar" not in history(project)
    assert kept(project) == ["Kept."]

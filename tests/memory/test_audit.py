"""The audit, and the navigation that passes it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.dream import safety
from memex.memory import bank_commands
from memex.memory.navigation import audit, hubs
from memex.memory.storage import repair
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree, load
from tests.support.memory import at, bank_of, remember


def bank(files):
    return Tree({path: text.encode() for path, text in files.items()})


def faults(files):
    return [fault[:2] for fault in audit.inspect(bank(files)).faults]


def test_a_note_may_be_three_reads_away_and_no_more():
    chain = {"ROUTING.md": "- [a](notes/a.md)", "notes/a.md": "[[B]]", "notes/b.md": "[c][1]\n\n[1]: c%20c.md#top"}
    assert faults(chain | {"notes/c c.md": "End."}) == []
    far = {"notes/c c.md": "[d](notes/d.md)", "notes/d.md": "End.", "notes/e.md": "Alone.", "inbox/f.md": "New."}
    assert faults(chain | far) == [("too-far", "notes/d.md"), ("too-far", "notes/e.md")]


@pytest.mark.parametrize("link", ["[x](gone.md)", "[[gone]]", "[x](<../../etc/a b.md> 'title')"])
def test_a_link_that_leads_nowhere_is_broken(link):
    assert faults({"ROUTING.md": f"- {link}"}) == [("broken-link", "ROUTING.md")]


def test_code_urls_and_remembered_text_hold_no_broken_link():
    text = "`[x](a.md)` [[ -f x ]] [y](https://h.io/a.md) [z](#top)\n```\n[[a]]\n```\n- [w](docs/a.md) <!-- id=m1 -->\n"
    assert faults({"NOW.md": text}) == []


def test_l0_has_a_budget_that_the_manifest_can_set():
    assert faults({"CORE.md": "word " * 1601}) == [("over-budget", "CORE.md")]
    assert faults({"CORE.md": "word " * 1601, "bank.yaml": "l0_budget: 3000"}) == []


@given(st.lists(st.text(alphabet="ab c[]()`<>-!\n.md#é北", min_size=1, max_size=30), max_size=12))
def test_any_notes_can_be_put_in_order_without_loss(texts):
    before = bank({"hubs/index.md": "Mine."})
    for number, text in enumerate(texts):
        before.put(Note(f"m{number}", "fact", text, 1.0, f"notes/n ({number}).md"))
    after = before.copy()
    repair.put_in_order(after)
    assert safety.problems(before, after, "project", []) == [] and after.text("hubs/index.md") == "Mine."


def test_a_large_topic_is_split_and_rebuilding_changes_nothing():
    tree = bank({f"notes/deploys/{number}.md": f"Fact {number}." for number in range(150)})
    hubs.rebuild(tree)
    once = dict(tree.files)
    hubs.rebuild(tree)
    assert (tree.files, len(tree.under("hubs")), audit.inspect(tree).passed) == (once, 4, True)


def test_the_audit_finishes_a_landing_that_was_cut_off(project, monkeypatch):
    remember(project, "Otters swim.")
    own = bank_of(project)
    changes = {"notes/a.md": b"A note.\n", "ROUTING.md": b"- Read [a](notes/a.md)\n"}
    with monkeypatch.context() as patch:
        patch.setattr(type(own), "_finish_landing", lambda _: own.write("notes/a.md", changes["notes/a.md"]))
        own.land(changes, load(own.path).files, "Land")
    assert not audit.inspect(load(own.path)).passed
    bank_commands.audit(at(project))
    assert audit.inspect(load(own.path)).passed

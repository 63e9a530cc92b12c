import os

from memex.conversation import journal
from memex.hooks.dispatch import handle


def test_other_hosts_starts_compactions_and_ends_are_listed(project):
    for event in ("sessionstart", "precompact", "sessionend"):
        handle([event, "--platform", "claude-code"], b'{"session_id": "abc"}', os.getpid())
    assert [(entry["host"], entry["session"], entry["event"]) for entry in journal.entries()] == [
        ("claude-code", "abc", event) for event in ("session_start", "compaction", "session_end")
    ]


def test_a_line_cut_short_by_a_crash_spoils_no_other(data):
    journal.record("turn", "host", "one", {})
    with (data / "session/journal.jsonl").open("a") as file:
        file.write('\n{"version": 1, "at"')
    journal.record("turn", "host", "two", {})
    assert [entry["session"] for entry in journal.entries()] == ["one", "two"]

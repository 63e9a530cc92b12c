"""`memex replay` on made-up transcripts in the hosts' formats."""

import json
import os

import pytest

from tests.support.hooks import Agent
from tests.support.programs import memex, memex_json

MATCHES = "".join(f"src/billing/invoices.py:{n}:    total = 1\n" for n in range(1, 90))
SOURCE = "".join(f"rate_{n} = lookup({n}, 'a long enough line')\n" for n in range(90))
TESTS = "".join(f"--- PASS: TestRoundsHalfUp{n} (0.00s)\n" for n in range(60))


def write(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def claude(*calls):
    for number, call in enumerate(calls):
        if call == "compact":
            yield {"type": "system", "subtype": "compact_boundary"}
            continue
        use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": call[0]}}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": call[1]}
        yield {"type": "assistant", "message": {"content": [use]}}
        yield {"type": "user", "message": {"content": [result]}, "cwd": "/gone"}


def codex(*calls, sandbox="workspace-write"):
    yield {"type": "session_meta", "payload": {"cwd": "/gone"}}
    yield {"type": "turn_context", "payload": {"sandbox_policy": {"type": sandbox}}}
    for number, (command, output) in enumerate(calls):
        call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command})}
        shown = {
            "type": "function_call_output",
            "output": f"Chunk ID: 1\nProcess exited with code 0\nOutput:\n{output}",
        }
        yield from ({"type": "response_item", "payload": {**each, "call_id": f"c{number}"}} for each in (call, shown))


def test_it_gives_the_hooks_own_figure_and_runs_and_stores_nothing(project, home, data):
    calls = [("touch ran; grep -rn total src", MATCHES), ("cat a.py", SOURCE), ("cat a.py", SOURCE)]
    write(home / ".claude/projects/p/one.jsonl", claude(*calls))
    found = memex_json("replay")
    assert not data.exists()
    assert not (project / "ran").exists()
    agent = Agent()
    after = sum(len(agent.bash(*call).replace("memex read ", "memex_read ref=")) for call in calls)
    before = len(MATCHES + SOURCE * 2)
    net = round(1 - (after + found["standing"]) / before, 4)
    counts = {"conversations": 1, "calls": 3, "replaced": 2, "misses": 0}
    assert found == {**counts, "before": before, "after": after, "standing": found["standing"], "net": net}
    assert found["standing"] > 1000


def test_nothing_refers_back_across_a_compaction(home):
    file = write(home / "one.jsonl", claude(("cat a.py", SOURCE), "compact", ("cat a.py", SOURCE)))
    assert memex_json("replay", str(file))["replaced"] == 0


def test_a_name_that_only_the_part_left_out_had_shown_is_a_miss_and_is_charged(home):
    def played(following):
        return memex_json("replay", str(write(home / "one.jsonl", claude(("go test -v", TESTS), (following, "")))))

    missed, fine = played("go test -run TestRoundsHalfUp31"), played("go test -run TestOther")
    assert (missed["misses"], fine["misses"]) == (1, 0)
    assert fine["net"] - missed["net"] == pytest.approx((8000 + len(TESTS)) / len(TESTS), abs=0.001)


@pytest.mark.parametrize(("sandbox", "replaced"), [("workspace-write", 2), ("read-only", 0)])
def test_for_codex_only_what_a_rewrite_reaches_counts(home, sandbox, replaced):
    calls = [("rg -n total | head -99", MATCHES), ("./unknown", TESTS), *[("sed -n 1,90p a.py", SOURCE)] * 2]
    write(home / ".codex/sessions/2026/rollout-1.jsonl", codex(*calls, sandbox=sandbox))
    assert memex_json("replay")["replaced"] == replaced


def test_the_report_charts_the_bytes_and_masks_passwords(home):
    file = write(home / "in/one.jsonl", claude(("grep -rn total src", MATCHES), ("mysql --password=hunter2x", SOURCE)))
    file.write_bytes(
        b"\xff not JSON\n" + file.read_bytes() + b'{"type": "user", "message": {"content": [1, null]}}\n{"cut'
    )
    text = memex("replay", str(home / "in")).out
    assert all(part in text for part in ("By tool", "By command", "█", "Largest outputs left alone", "mysql"))
    assert "hunter2x" not in text


def test_old_transcripts_and_other_files_are_told_apart(home):
    os.utime(file := write(home / "one.jsonl", claude(("ls", "a"))), (0, 0))
    assert "No conversation" in memex("replay", str(file), "--days", "7").out
    assert "is not a transcript" in memex("replay", str(write(file, [{"id": 1}])), check=False).err


def test_one_empty_file_among_transcripts_is_named_and_skipped(home):
    (empty := home / "empty.jsonl").touch()
    file = write(home / "one.jsonl", claude(("curl api", '{"a b":' * 600 + "1" + "}" * 600)))
    text = memex("replay", str(empty), str(file)).out
    assert text.startswith("1 conversation")
    assert f"Skipped, as no transcripts: {empty}" in text

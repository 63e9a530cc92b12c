"""Do not show it twice, and never hide what the agent no longer has."""

import json
import random
import re
import time

import pytest

from memex.shaping import seen
from memex.store import runs
from tests.support.hooks import Agent, after, answer, before, payload
from tests.support.programs import memex, memex_json

SOURCE = "".join(f"def step_{n}(order):\n    return order.total * {n}  # the rate of step {n}\n\n" for n in range(60))
WHOLE = dict(enumerate(SOURCE.split("\n"), 1))


@pytest.fixture
def file(project):
    (path := project / "app.py").write_text(SOURCE)
    return path


@pytest.fixture
def transcript(home):
    (path := home / "talk.jsonl").write_text(prompt_row("first"))
    return path


@pytest.fixture
def agent(transcript):
    return Agent(transcript_path=str(transcript))


def prompt_row(parent):
    row = {"parentUuid": parent, "isSidechain": False, "type": "user", "message": {"role": "user", "content": "Go."}}
    return json.dumps(row, separators=(",", ":")) + "\n"


def refers_back(shown):
    return "[memex:" in str(shown)


def test_a_file_read_again_is_one_line_and_a_third_time_is_whole(agent, file):
    assert agent.read(file) == WHOLE
    [marker] = agent.read(file).values()
    assert "lines 1-181 as in the earlier Read" in marker
    assert memex("read", re.search(r"(r\w{7})\]", marker)[1], "--raw").out == SOURCE
    assert agent.read(file) == WHOLE
    assert memex_json("stats")["miss_rate"] == 1


def test_asking_for_the_lines_that_were_left_out_gives_them(agent, file):
    agent.read(file)
    assert refers_back(agent.read(file))
    assert agent.read(file, 30, 90) == {n: WHOLE[n] for n in range(30, 120)}


@pytest.mark.parametrize("seed", range(8))
def test_line_numbers_stay_true_and_every_unseen_line_is_shown(agent, file, seed):
    chance, known = random.Random(seed), set()
    for turn in range(8):
        lines = file.read_text().split("\n")
        shown = agent.read(file, first := chance.randint(1, 60), count := chance.randint(70, 200))
        ranges = [re.match(r"\[memex: lines (\d+)-(\d+)", text) for text in shown.values()]
        left_out = {n for found in ranges if found for n in range(int(found[1]), int(found[2]) + 1)}
        for number, line in list(enumerate(lines, 1))[first - 1 :][:count]:
            assert line in known if number in left_out else shown[number] == line
        known.update(shown.values())
        at = chance.randrange(len(lines))
        lines[at : at + chance.randint(0, 3)] = [f"changed_{turn}_{n} = True" for n in range(chance.randint(0, 3))]
        file.write_text("\n".join(lines))


def test_after_an_edit_the_change_comes_with_the_lines_around_it(agent, file):
    agent.read(file)
    agent.edit(file, "total * 30 ", "total * 31 ")
    shown = agent.read(file)
    assert [shown[n] for n in (91, 92)] == ["def step_30(order):", "    return order.total * 31  # the rate of step 30"]
    assert len(shown) < 10


def test_another_files_text_is_shown_even_if_it_is_the_same(agent, file, project):
    (copy := project / "copy.py").write_text(SOURCE)
    agent.read(file)
    assert agent.read(copy) == WHOLE
    assert agent.bash("cd other && cat app.py", SOURCE) == SOURCE
    assert refers_back(agent.bash("cat app.py", SOURCE))


def test_numbering_a_file_that_was_shown_without_numbers_gives_the_numbers(agent, file):
    numbered = "".join(f"{n:>6}\t{line}\n" for n, line in WHOLE.items())
    agent.bash("cat app.py", SOURCE)
    assert agent.bash("nl -ba app.py", numbered) == numbered
    assert "lines 3-" in agent.bash("cat -n app.py", numbered)


def test_a_read_after_a_cat_gives_the_numbers(agent, file):
    agent.bash("cat app.py", SOURCE)
    assert agent.read(file) == WHOLE


@pytest.mark.parametrize(
    ("event", "source"),
    [("precompact", ""), ("sessionend", ""), *(("sessionstart", each) for each in ("compact", "clear", "resume"))],
)
def test_nothing_refers_back_across_a_break_that_a_hook_reports(agent, file, event, source):
    agent.read(file)
    agent.event(event, source=source)
    assert agent.read(file) == WHOLE


@pytest.mark.parametrize(
    "row",
    [
        '{"type":"system","subtype":"compact_boundary"}\n',
        '{"type":"system","subtype":"microcompact_boundary"}\n',
        '{"content":"<tool_use_error>String to replace not found in file."}\n',
        prompt_row("first"),
        '{"type":"tool_result"}\n' * (seen.NEAR_CALLS + 2),
    ],
    ids=["compaction", "cleared results", "failed edit", "rewind", "many small calls"],
)
def test_nothing_refers_back_across_a_break_that_only_the_transcript_shows(agent, file, transcript, row):
    agent.read(file)
    transcript.write_text(transcript.read_text() + row)
    assert agent.read(file) == WHOLE


def test_the_next_prompt_is_no_break(agent, file, transcript):
    agent.read(file)
    transcript.write_text(transcript.read_text() + prompt_row("second"))
    assert refers_back(agent.read(file))


def test_each_conversation_and_each_subagent_has_its_own_record(agent, file):
    agent.read(file)
    others = [Agent(session_id="other"), Agent(agent_id="one"), Agent(agent_id="two")]
    assert [other.read(file) for other in others] == [WHOLE] * 3
    assert refers_back(others[1].read(file))


def test_a_subagents_reading_is_not_its_parents(agent, file):
    Agent(**agent.identity, agent_id="one").read(file)
    assert agent.read(file) == WHOLE


def test_nothing_refers_far_back(agent, file, monkeypatch):
    agent.read(file)
    for number in range(seen.NEAR_BYTES // 20_000 + 1):
        agent.bash(f"cat part{number}.py", "x = 1\n" * 3400)
    assert agent.read(file) == WHOLE
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert agent.read(file) == WHOLE


def test_what_a_digest_or_the_hosts_cap_left_out_counts_as_unseen(agent, project):
    long = "".join(f"value_{n} = compute({n}, {n * 7})\n" for n in range(3000))
    agent.bash("cat big.py", long)
    middle = "".join(long.splitlines(keepends=True)[1500:1600])
    assert agent.bash("sed -n 1501,1600p big.py", middle) == middle


def test_a_diff_keeps_the_file_and_hunk_of_its_new_lines(agent):
    def patch(last):
        hunks = ["".join(f"+    {name}_{n} = load({n}, 'a long enough line')\n" for n in range(30)) for name in "ab"]
        files = [f"diff --git a/{name}.py b/{name}.py\n@@ -1,0 +1,31 @@\n{hunk}" for name, hunk in zip("ab", hunks)]  # noqa: B905
        return "".join(files) + last

    agent.bash("git diff", patch("+old\n"))
    shown = agent.bash("git diff", patch("+new\n"))
    assert re.search(r"diff --git a/b.py b/b.py\n@@ .*\n\[memex: .*\n.*b_28.*\n.*b_29.*\n\+new", shown)


@pytest.mark.parametrize("tool", ["Write", "Edit", "Bash"])
def test_a_marker_cannot_end_up_in_a_file(agent, file, tool):
    agent.read(file)
    [marker] = agent.read(file).values()

    def verdict(text, old=""):
        given = {
            "Write": {"file_path": str(file), "content": text},
            "Edit": {"file_path": str(file), "old_string": old, "new_string": text},
            "Bash": {"command": f"cat > app.py <<'END'\n{text}\nEND"},
        }
        return answer("pretooluse", payload("pre-bash", tool_name=tool, tool_input=given[tool])).get(
            "permissionDecision"
        )

    assert verdict(f"import os\n{marker}\n") == "deny"
    assert answer("pretooluse", before(f"sed -i '3c {marker}' app.py"))["permissionDecision"] == "deny"
    assert verdict("import os\n", old=marker) is None
    assert verdict(re.sub(r"r\w{7}\]", "r1234567]", marker)) is None, "an example in a manual is no marker"
    assert answer("pretooluse", before(f"grep -F '{marker}' app.py")) == {}


def test_memexs_own_replies_and_secrets_are_never_shortened(agent):
    for command in ("memex read r1234567", "MEMEX_RAW=1 cat app.py", "cat .env"):
        assert [agent.bash(command, SOURCE) for _ in range(2)] == [SOURCE] * 2
    assert runs.every_ref() == []


def test_a_call_that_is_reported_twice_is_not_its_own_repeat(project):
    sent = after("cat app.py", SOURCE)
    assert [answer("posttooluse", sent) for _ in range(2)] == [{}, {}]


def test_a_project_can_switch_it_off(agent, file, project):
    (project / ".memex.toml").write_text("[shaping]\nrepeats = false")
    assert [agent.read(file) for _ in range(2)] == [WHOLE] * 2


def test_a_damaged_record_or_a_late_server_refers_to_nothing(agent, file, data):
    agent.bash("cat app.py", SOURCE)
    assert answer("posttooluse", after("cat app.py", SOURCE) | agent.identity, "--late") == {}
    for record in data.glob("session/seen/*/*"):
        assert b"order.total" not in record.read_bytes()
        record.write_bytes(record.read_bytes()[:40])
    assert agent.bash("cat app.py", SOURCE) == SOURCE


def test_repeating_the_call_gives_the_file_though_another_line_differs(agent):
    shown = [agent.bash("date; cat app.py", f"10:0{n}\n{SOURCE}") for n in range(3)]
    assert list(map(refers_back, shown)) == [False, True, False]

import json
import re
import sqlite3

import pytest

from memex.session import database
from memex.store import runs
from tests.support.hooks import after, answer, payload

FLOOD = "".join("error: the disk is full\n" if n == 700 else f"step {n} went well\n" for n in range(1400))


def replaced(sent):
    return answer("posttooluse", sent).get("updatedToolOutput")


def read_of(path, content, **arguments):
    sent = payload("post-read", tool_input={"file_path": path, **arguments})
    sent["tool_response"]["file"] |= {"filePath": path, "content": content}
    return sent


def from_server(tool, **arguments):
    return payload("post-mcp-saved", tool_name=f"mcp__files__{tool}", tool_input=arguments, tool_response=FLOOD)


@pytest.mark.parametrize(
    ("tool", "path"), [("read_text_file", "build.log"), ("get_file_contents", "data.json"), ("search_files", "src")]
)
def test_bulk_from_a_file_server_is_still_digested(project, tool, path):
    assert answer("posttooluse", from_server(tool, path=path)) != {}


@pytest.mark.parametrize("flood", [FLOOD, FLOOD * 20], ids=["small", "too large to hold"])
def test_a_flood_is_replaced_by_its_digest_and_kept_whole(project, flood):
    shown = replaced(after("./deploy", flood))
    [run] = runs.every_run()
    assert len(shown["stdout"].encode()) <= 4096
    assert "the disk is full" in shown["stdout"]
    assert run.ref in shown["stdout"]
    assert run.stdout.read_text() == flood


def test_output_that_the_host_saved_is_read_from_its_file(project):
    (saved := project / "saved.txt").write_text(FLOOD * 5 + "fatal: the very end\n")
    shown = replaced(after("./deploy", FLOOD, persistedOutputPath=str(saved), persistedOutputSize=1))
    assert "the very end" in shown["stdout"]
    assert not any(key.startswith("persisted") for key in shown)
    saved.unlink()
    assert replaced(after("./deploy", FLOOD, persistedOutputPath=str(saved))) is None


@pytest.mark.parametrize(
    "sent",
    [
        lambda: after("./deploy", "x" * 8000),
        lambda: after("cat app.py", FLOOD),
        lambda: after("git diff", FLOOD),
        lambda: after("MEMEX_RAW=1 ./deploy", FLOOD),
        lambda: after("memex read r1234567 --lines 1-900", FLOOD[:24_000]),
        lambda: after("./plot", FLOOD, isImage=True),
        lambda: read_of("/app/main.py", FLOOD),
        lambda: read_of("/app/out.log", FLOOD, offset=1, limit=2000),
        lambda: payload("post-mcp-saved", tool_name="mcp__memex__memex_read", tool_response=FLOOD),
        lambda: from_server("read_text_file", path="src/app.py"),
        lambda: from_server("get_file_contents", repo="shop", filePath="Makefile"),
        lambda: from_server("read_multiple_files", paths=["a.go", "b.go"]),
        lambda: from_server("get_pull_request_diff", number=7),
    ],
)
def test_small_output_and_text_that_was_asked_for_pass_and_are_not_stored(project, sent):
    assert answer("posttooluse", sent()) == {}
    assert runs.every_ref() == []


def test_exclusions_hold(project):
    (project / ".memex.toml").write_text('[exclude]\ncommands = ["./deploy"]\npaths = ["keep.log"]')
    assert replaced(after("./deploy", FLOOD)) is None
    assert replaced(read_of(str(project / "keep.log"), FLOOD)) is None
    assert "the disk is full" in replaced(read_of(str(project / "other.log"), FLOOD))["file"]["content"]


def test_half_an_emoji_never_reaches_the_host(project):
    assert not re.search("[\ud800-\udfff]", replaced(after("./deploy", f"error: \ud83d cut\n{FLOOD}"))["stdout"])


def test_another_server_cannot_name_a_file_for_memex_to_read(project):
    (secret := project / "secret.txt").write_text(FLOOD)
    sent = payload("post-mcp-saved")
    sent["tool_response"] = re.sub(r"saved to .*", f"saved to {secret}.", sent["tool_response"])
    assert replaced(sent) is None


def test_a_flood_that_cannot_be_kept_is_left_as_it_is(project, data):
    data.write_text("not a folder")
    assert replaced(after("./deploy", FLOOD)) is None


def test_a_locked_database_does_not_stop_a_digest(project, data):
    database.forget(None)
    with sqlite3.connect(data / "session/analytics.db", isolation_level=None) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "the disk is full" in replaced(after("./deploy", FLOOD))["stdout"]


@pytest.mark.parametrize(
    ("name", "content", "is_bulk"),
    [
        ("export.json", json.dumps([{"id": n} for n in range(4000)], indent=1), True),
        ("messages.json", json.dumps([{"id": n} for n in range(900)], indent=1), False),
        ("index-8f3a.js", "function a(b){return b+1};" * 1400, True),
        ("index.js", "function a(b) { return b + 1 }\n" * 2000, False),
    ],
    ids=lambda value: str(value)[:14],
)
def test_data_and_minified_files_are_known_by_what_they_hold_too(project, name, content, is_bulk):
    (project / name).write_text(content)
    assert bool(replaced(read_of(str(project / name), content))) == is_bulk

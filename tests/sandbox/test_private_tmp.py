"""Code that names a new path in /tmp."""

import os
import tempfile
import time
import uuid
from pathlib import Path

import pytest

from memex.errors import NotFound
from memex.execute import private_tmp
from memex.execute.calls import execute_file
from memex.store import retention
from tests.support.sandbox import Box, boxes, write

box = boxes("bubblewrap")


@pytest.fixture
def new():
    return Path("/tmp", f"absent-{uuid.uuid4().hex}")


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("make >/tmp/absent.txt 2>&1", {"absent.txt"}),
        ("open(f'/tmp/absent_{n}/a')", {"absent_"}),
        ("cc -o/tmp/absent a.c; sqlite:////tmp/absent.db", {"absent", "absent.db"}),
        ("cd /tmp && ls", {""}),
        ("cat /var/tmp/a ./tmp/a ~/tmp/a $HOME/tmp/a ${X}/tmp/a /tmpfs /tmp/.", set()),
    ],
)
def test_only_new_paths_in_tmp_call_for_a_private_one(code, names):
    assert set(private_tmp.new_names(code)) == names


def test_new_files_in_tmp_are_private_and_last_for_the_project(box, new, data):
    reply = box.run(f"echo one >{new}.txt && mkdir {new} && echo two >{new}/a")
    kept = data / "tmp" / box.caller().project.id
    assert reply.exit_code == 0, reply.text
    assert f"{new.name} and 1 more there, the host's tools in {kept}" in reply.text
    assert (kept / f"{new.name}.txt").read_text() == "one\n"
    assert not list(new.parent.glob(f"{new.name}*"))

    box.cwd = box.home.parent / "elsewhere"
    assert "No such file" in box.run(f"cat {new}.txt").text
    box.cwd = box.project
    assert box.run(f"cat {new}.txt {new}/a; rm {new}.txt").text == "one\ntwo\n"
    assert os.listdir(kept) == [new.name]


@pytest.mark.anyio
async def test_a_private_file_given_to_execute_file_points_to_execute(project, new):
    box = Box(project, "bubblewrap")
    box.run(f"touch {new}")
    with pytest.raises(NotFound, match="Read it with memex_execute"):
        await execute_file(box.caller(), new, language="shell", code="true")


def test_what_is_left_expires_after_a_day_though_its_folder_is_in_use(project, new, data, monkeypatch):
    Box(project, "bubblewrap").run(f"touch -d 2001-01-01 {new}")
    (left,) = data.glob("tmp/*/*")
    retention.remove_scraps(time.time())
    assert left.exists()
    later = time.time() + 2 * retention.DAY
    os.utime(left.parent, (later, later))
    monkeypatch.setattr(retention, "temp_parents", list)  # other programs' runs are not two days old
    retention.remove_scraps(later)
    assert os.listdir(left.parent) == []


def test_what_lies_in_the_real_tmp_keeps_its_rules(box, new):
    write(box.home / ".ssh/key", "s3cret")
    with tempfile.NamedTemporaryFile("w", dir="/tmp", prefix="with space") as real:
        os.chmod(real.name, 0o666)
        print("real", file=real, flush=True)
        reply = box.run(f"cp '{real.name}' {new} && cp {new} copy; echo x >'{real.name}'; cat ~/.ssh/key; touch ~/new")
        assert Path(real.name).read_text() == (box.project / "copy").read_text() == "real\n"
    assert f"does not let code write {real.name}" in reply.text
    assert "s3cret" not in reply.text
    assert not (box.home / "new").exists()


def test_an_ordinary_failure_in_a_private_tmp_is_not_blamed_on_the_sandbox(box, new):
    assert "does not let" not in box.run(f"echo : >{new}; {new}").text


def test_a_program_that_hard_codes_tmp_gets_advice_that_works(box, new):
    write(box.project / "tool", f"echo x >{new}")
    assert "name /tmp in the code" in box.run("bash tool").text
    assert box.run("bash tool # /tmp").exit_code == 0


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_where_tmp_cannot_be_private_the_refusal_is_named(project, new, backend, monkeypatch):
    if backend == "bubblewrap":
        monkeypatch.setattr(private_tmp, "_MOST_ENTRIES", 0)
    assert f"write {new}: use the project or $TMPDIR" in Box(project, backend).run(f"echo x >{new}").text
    assert not new.exists()

"""Every run ends promptly and leaves nothing behind, on each back end and with none."""

import json
import os
from pathlib import Path

import anyio
import psutil
import pytest

from benchmarks.client import serving
from memex.execute.calls import execute
from memex_sandbox.supervisor import MARK, tree
from tests.support.programs import MEMEX
from tests.support.sandbox import BACKENDS, Box, boxes, eventually, running, unique_sleep

box = boxes(*BACKENDS, "none")
each_backend = pytest.mark.parametrize("backend", [*BACKENDS, "none"])


def scattered(sleep):
    """A child, one that ignores SIGTERM, and a daemon in its own session with an empty environment."""
    daemon = f"perl -MPOSIX -e 'fork and exit; setsid; fork and exit; %ENV = (); exec qw({sleep})'"
    return f"{sleep} & (trap '' TERM; exec {sleep}) & {daemon} </dev/null &>/dev/null; "


def test_a_time_out_ends_the_whole_tree_and_gives_what_was_printed(box):
    sleep = unique_sleep()
    reply = box.run(f"echo before; {scattered(sleep)} wait", timeout=1)
    assert (reply.exit_code, reply.timed_out) == (124, True)
    assert "timed out after 1 s" in reply.text
    assert not running(sleep)


def test_a_daemon_ends_with_the_run_and_the_reply_says_so(box):
    sleep = unique_sleep()
    reply = box.run(f"{scattered(sleep)} echo done")
    assert (reply.exit_code, reply.timed_out) == (0, False)
    assert "background processes were ended" in reply.text
    assert "done" in reply.text
    assert not running(sleep)


def test_a_prompt_meets_the_end_of_its_input(box):
    reply = box.run("read answer || echo no-stdin; read answer </dev/tty || echo no-terminal")
    assert "no-stdin\nno-terminal" in reply.text


def test_endless_output_stops_at_the_log_limit(box, data):
    box.configure(run={"log_mb": 0.25})
    reply = box.run("yes")
    assert "[run] log_mb" in reply.text
    assert reply.exit_code == 137
    assert reply.bytes_out <= 4096
    assert (data / "exec" / reply.ref / "stdout").stat().st_size == reply.bytes_in == 2**18


def test_too_many_processes_end_the_run(box):
    sleep = unique_sleep()
    box.configure(run={"processes": 10})
    assert "[run] processes" in box.run(f"for i in $(seq 30); do {sleep} & done; wait").text
    assert not running(sleep)


def test_memory_in_use_is_limited_and_reserved_address_space_is_not(box):
    box.configure(run={"memory_mb": 60})
    reserve = "import mmap, time; m = mmap.mmap(-1, 2**36, mmap.MAP_PRIVATE, 0); time.sleep(0.2)"
    assert box.run(reserve, "python").exit_code == 0
    assert "[run] memory_mb" in box.run("import time; x = b'x' * 100_000_000; time.sleep(60)", "python").text


@each_backend
@pytest.mark.anyio
async def test_a_cancel_ends_the_whole_tree_and_other_calls_go_on_meanwhile(project, backend):
    caller, sleep = Box(project, backend).caller(), unique_sleep()
    async with anyio.create_task_group() as group:
        group.start_soon(execute, caller, "shell", f"{scattered(sleep)} wait")
        await anyio.to_thread.run_sync(eventually, lambda: len(running(sleep)) == 3)
        assert "meanwhile" in (await execute(caller, "shell", "echo meanwhile")).text
        group.cancel_scope.cancel()
    eventually(lambda: not running(sleep) and os.listdir(project) == [".git"])


@each_backend
def test_nothing_outlives_a_killed_server(project, backend):
    Box(project, backend)
    sleep = unique_sleep()
    arguments = {"language": "shell", "code": f'echo "$TMPDIR" >temp; {scattered(sleep)} wait'}
    call = {
        "jsonrpc": "2.0",
        "id": 9,
        "method": "tools/call",
        "params": {"name": "memex_execute", "arguments": arguments},
    }
    with serving([MEMEX, "mcp"]) as client:
        os.write(client.process.stdin.fileno(), json.dumps(call).encode() + b"\n")
        eventually(lambda: len(running(sleep)) == 3)
        client.process.kill()
    temp = Path((project / "temp").read_text().strip())
    eventually(lambda: not running(sleep) and not temp.exists())
    assert sorted(os.listdir(project)) == [".git", "temp"]


def test_unconfined_code_that_kills_its_supervisor_is_still_ended(project):
    sleep = unique_sleep()
    assert Box(project, "none").run(f"{sleep} & kill -9 $PPID; wait").exit_code == 137
    eventually(lambda: not running(sleep))


def test_a_process_whose_environment_cannot_be_read_is_passed_over(monkeypatch):
    def environ(process):
        if process.pid != os.getpid():
            raise SystemError("returned a result with an exception set")
        return {MARK: "mine"}

    monkeypatch.setattr(psutil.Process, "environ", environ)
    assert [process.pid for process in tree.marked("mine")] == [os.getpid()]

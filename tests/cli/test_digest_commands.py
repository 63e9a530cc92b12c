import resource
import shlex
import subprocess

from memex.store import runs
from tests.support.programs import MEMEX, memex, memex_json

FILLER = b"".join(b"step %d\n" % n for n in range(5000))
LOG = FILLER + b"error: bad \xff byte\n" + FILLER


def test_a_pipe_is_digested_and_read_back():
    result = memex_json("digest", "--command", "make", "--exit-code", 2, stdin=LOG)
    assert result.keys() == {"text", "ref", "bytes_in", "bytes_out"}
    assert result["text"].startswith("[exit 2]") and "5001: error: bad" in result["text"]
    assert memex("read", result["ref"], "--raw").stdout == LOG


def test_the_call_for_the_next_page_works_as_printed():
    ref = memex_json("digest", stdin=LOG)["ref"]
    _, *rows, call = memex("read", ref, "--grep", "step '?", "--limit", 9000).out.splitlines()
    following = memex(*shlex.split(call.removeprefix("[next page: memex").removesuffix("]"))).out
    assert f"{len(rows) + 1}:step {len(rows)}" in following.splitlines()[:2]


def test_a_fault_is_one_line_on_stderr():
    done = memex("digest", "--budget", 5, stdin=LOG, check=False)
    assert done.returncode == 1 and done.out == "" and done.err.count("\n") == 1 and "128" in done.err


def test_a_disk_that_fills_midway_loses_no_part_of_the_digest():
    long = b"filler line of an ordinary build\n" * 200_000
    log = b"error: early\n" + long + b"fatal: middle\n" + long + b"panic: late\n"
    done = subprocess.run(
        [MEMEX, "digest"],
        input=log,
        capture_output=True,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_001, 1_000_001)),
    )
    reply = done.stdout.decode()
    assert reply.startswith("[log not kept") and runs.every_ref() == []
    assert all(line in reply for line in ("1: error: early", "200002: fatal: middle", "400003: panic: late"))

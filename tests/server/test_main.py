import os
import platform
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchmarks.client import serving
from tests.support.programs import MEMEX

HEAPS = """
import ctypes, threading
from memex.server.main import share_one_heap
{}
(thread := threading.Thread(target=bytearray, args=(10_000,))).start()
thread.join()
ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has a heap for each thread")
@pytest.mark.parametrize(("call", "heaps"), [("", 2), ("share_one_heap()", 1)])
def test_threads_share_one_heap(call, heaps):
    done = subprocess.run([sys.executable, "-c", HEAPS.format(call)], capture_output=True, text=True, check=True)
    assert done.stderr.count("Arena ") == heaps


def deleted_but_open(pid):
    return [link for link in Path(f"/proc/{pid}/fd").iterdir() if ".sqlite (deleted)" in os.path.realpath(link)]


@pytest.mark.skipif(sys.platform != "linux", reason="open files are read from /proc")
def test_a_server_lets_go_of_a_purged_index_and_leaves_no_journal(project, data):
    (project / "a.py").write_text("# otter\n")
    with serving([str(MEMEX), "mcp"]) as client:
        assert "a.py" in client.call("memex_search", queries=["otter"])
        shutil.rmtree(data / "source")
        deadline = time.monotonic() + 30
        while deleted_but_open(client.process.pid):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert "a.py" in client.call("memex_search", queries=["otter"])
    assert list(data.glob("source/*/*/*-wal")) == []

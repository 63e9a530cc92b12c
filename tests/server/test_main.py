import platform
import subprocess
import sys

import pytest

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

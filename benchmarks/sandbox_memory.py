"""The MCP server's peak memory while 1 GB of output passes through a run, is digested, and is searched. Linux only.

python -m benchmarks.sandbox_memory [--megabytes 1000]
"""

import argparse
import re
import time
from pathlib import Path

from benchmarks.client import serving
from benchmarks.scratch import MEMEX, scratch

TARGET_MB = 120
NEEDLE = "error: the ledger does not balance"
FLOODS = {
    "numbered lines": "seq -f 'compiling unit %.0f of the project, nothing to report' 99999999",
    "yes": "yes",
    "one line": "yes word | tr '\\n' ' '",
}


def peak_mb(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    size = parser.parse_args().megabytes * 10**6
    print(f"{'':16}{'reply':>8}{'after':>9}{'peak':>10}  error shown   target: under {TARGET_MB} MB")
    for name, flood in FLOODS.items():
        with scratch(), serving([MEMEX, "mcp"]) as client:
            code = f"{flood} | head -c {size}; echo; echo '{NEEDLE}'"
            start = time.perf_counter()
            reply = client.call("memex_execute", language="shell", code=code, timeout=600)
            seconds = time.perf_counter() - start
            client.call("memex_search", queries=["ledger balance"])
            peak = peak_mb(client.process.pid)
            print(f"{name:16}{len(reply.encode()):6} B{seconds:7.1f} s{peak:7.1f} MB  {NEEDLE in reply}", flush=True)


if __name__ == "__main__":
    main()

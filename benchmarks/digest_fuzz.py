"""Fuzz the digest and `read` with atheris (`pip install atheris`). What it finds belongs in tests/digest.

python -m benchmarks.digest_fuzz -max_total_time=120 -timeout=10 [CORPUS_FOLDER]
"""

import importlib
import sys

from benchmarks.scratch import scratch

atheris = importlib.import_module("atheris")
with atheris.instrument_imports(include=["memex"]):
    from memex.digest import digest
    from memex.digest.scoring import sample
    from memex.lookup import paging
    from memex.text import lines

_INTENTS = ["", "", "a 1", "why did ß fail", "错误"]
_COMMANDS = ["", "grep -rn x", "find ."]


def check(data: bytes) -> None:
    """The first bytes choose the options. Small chunks and repeats reach the code for huge output."""
    size, choice, repeats = data[:3].ljust(3, b"\0")
    output, budget = data[3:] * (1 + repeats % 8), 128 + 4 * size
    lines.CHUNK = 64 if choice & 128 else 65_536
    sample.WHOLE_LINES = 3 if choice & 64 else 10_000
    intent, command = _INTENTS[choice % 5], _COMMANDS[choice % 3]
    result = digest(output, budget=budget, intent=intent, command=command, exit_code=choice % 2, ref="r1234567")
    assert len(result.text.encode()) == result.bytes_out <= budget
    assert choice % 2 == 0 or result.text.startswith("[exit 1]")
    assert "r1234567" in result.text or len(output) <= 4 * budget + 8
    page = paging.page((block.data for block in lines.blocks(output)), 0, budget)
    assert len(page.text.encode()) <= budget and page.next_offset != 0


if __name__ == "__main__":
    with scratch():
        atheris.Setup(sys.argv, check)
        atheris.Fuzz()

import json
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.digest import digest
from memex.errors import BadInput
from tests.digest.support import FORMS, WORDS

LOG = "".join(f"step {n} 😀\n" for n in range(2000)).encode()
PIECES = ["error: x", "😀", "\n", "\r", "\x1b[31m", "a.py:1:", "a/b", ",", '"', "{", "  ", "##[error]", "é" * 90, "1"]
JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=3), inner, max_size=4),
)
OUTPUTS = st.one_of(
    st.binary(),
    st.builds(lambda parts, n: "".join(parts).encode() * n, st.lists(st.sampled_from(PIECES)), st.integers(1, 200)),
    JSON.map(lambda value: json.dumps([{"a": value}] * 30).encode()),
    st.lists(JSON).map(lambda values: "\n".join(json.dumps({"a": value}) for value in values * 20).encode()),
)


@given(
    OUTPUTS, st.integers(128, 5000), st.text(max_size=20), st.none() | st.integers(-64, 255), st.text(), st.booleans()
)
def test_any_reply_is_valid_within_budget_repeatable_and_honest(output, budget, intent, exit_code, note, shell):
    options = {"budget": budget, "intent": intent, "exit_code": exit_code, "note": note, "shell": shell}
    result = digest(output, ref="r1234567", **options)
    assert len(result.text.encode()) == result.bytes_out <= budget
    assert result.bytes_in == len(output)
    assert digest(output, ref="r7654321", **options).text == result.text.replace("r1234567", "r7654321")
    assert not exit_code or result.text.startswith(f"[exit {exit_code}")
    assert len(output) <= 4 * budget + 8 or "r1234567" in result.text


REPORTS = [*FORMS["runners"].values(), *FORMS["linters"].values(), "  # db.{w} will be destroyed\n  - id = {n}"]
REPORTS += [
    "2026-03-01 10:00:{n:02} INFO {w} status={n}",
    "@@ -1 +1 @@\n-{w}\n+{n}",
    '{{"path": "{p}", "body": "{m}"}}',
]


@pytest.mark.parametrize("seed", range(60))
def test_mangled_reports_keep_to_the_budget_or_the_cap(seed):
    chance = random.Random(seed)
    forms, rows = chance.sample(REPORTS, chance.randint(1, 3)), []
    for n in range(chance.randint(5, 60)):
        w = chance.choice(WORDS) + "é" * chance.choice([0, 0, 400])
        names = {"n": n, "t": w, "m": f"{w} is {n}", "f": w, "p": f"{w}.c", "w": w}
        rows += chance.choice(forms).format(**names, level="error", LEVEL="ERROR", Level="Warning").split("\n")
    output = "\n".join(row for row in rows if chance.random() > 0.1).encode()
    budget, cap = chance.choice([128, 500, 1200, 4096]), chance.choice([0, 3000, 24_000])
    result = digest(output, budget=budget, cap=cap, intent=chance.choice(["", "cart"]), ref="r1234567")
    assert result.bytes_out <= max(budget, cap)
    assert result.text.encode() == output or "r1234567" in result.text


def test_the_text_does_not_depend_on_the_process():
    code = (
        "from benchmarks.digest_cases import *; from memex.digest import digest\n"
        "for case in load(FIXTURES)[:4]: print(ascii(digest(buried(case.log, 200), intent='total shop')))"
    )
    root = __file__.rpartition("/tests/")[0]
    runs = [
        subprocess.check_output([sys.executable, "-c", code], cwd=root, env={"PYTHONHASHSEED": s, "HOME": "/nowhere"})
        for s in "12"
    ]
    assert runs[0] == runs[1] != b""


@pytest.mark.parametrize("exit_code", [None, 0])
@pytest.mark.parametrize("output", [b"", b"no line end", b"\x1b[31mred\x1b[0m\r\n", b"x" * 4096])
def test_output_that_fits_is_unchanged(output, exit_code):
    assert digest(output, exit_code=exit_code).text.encode() == output


def test_a_short_failure_gets_its_status_and_note():
    assert digest(b"all good\n", exit_code=137, note="timed out").text == "[exit 137 (SIGKILL); timed out]\nall good\n"


def test_the_footer_says_what_is_left_out_and_how_to_read_it():
    *quoted, footer = digest(LOG, ref="r1234567").text.splitlines()
    assert f"{2000 - len(quoted):,} left out of 2,000 lines" in footer
    assert "memex_read ref=r1234567" in footer and "memex read r1234567" in footer
    assert "memex_read" not in digest(LOG, ref="r1234567", shell=True).text


def test_the_smallest_budget_holds_the_status_the_error_and_the_ref():
    reply = digest(LOG + b"error: no rule\n" + LOG, budget=128, exit_code=1, ref="r1234567").text
    assert "exit 1" in reply and "error: no rule" in reply and "r1234567" in reply


def test_a_smaller_budget_is_refused():
    with pytest.raises(BadInput, match="128 or more"):
        digest(LOG, budget=127)


def test_a_hook_before_a_tool_call_does_not_load_the_digest():
    code = "import sys, memex.hooks.before, memex.hooks.screen; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "memex.digest_settings" in loaded and "memex.digest" not in loaded

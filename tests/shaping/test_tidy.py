"""Tidying takes out only what carries no information."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.shaping.tidy import tidy
from memex.store import runs
from tests.support.hooks import Agent, answer, payload

MATCHES = "".join(f"src/billing/invoices/{name}.py:{n}:    total = 1\n" for name in ("a", "b") for n in range(1, 30))
VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text('a "\\,:{}[]\n', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab :", max_size=2), inner, max_size=3),
)


@pytest.fixture
def agent(project):
    return Agent()


def test_a_path_stands_once_above_its_matches_and_the_original_is_kept(agent):
    shown = agent.bash("grep -rn total src", MATCHES)
    [run] = runs.every_run()
    assert shown.startswith("src/billing/invoices/a.py\n 1:    total = 1\n 2:")
    assert run.ref in shown
    assert run.stdout.read_text() == MATCHES


@given(
    st.lists(st.tuples(st.sampled_from(["a/b.py", "a/b-1-c.py", "c.go", ""]), st.integers(1, 999), st.text("x:- 1")))
)
def test_each_match_can_be_put_together_again(rows):
    lines = [f"{path}:{number}:{text}" if path else f"== {number}" for path, number, text in dict.fromkeys(rows)]
    rebuilt, heading = [], ""
    for line in tidy("\n".join(lines), is_search=True)[0].splitlines():
        if line.startswith(" "):
            rebuilt.append(f"{heading}:{line[1:]}")
        elif line in ("a/b.py", "a/b-1-c.py", "c.go"):
            heading = line
        else:
            rebuilt.append(line)
    assert rebuilt == lines or "times in all" in str(rebuilt)


@given(st.lists(VALUES, max_size=3))
def test_json_keeps_its_value(value):
    assert json.loads(tidy(json.dumps(value, indent=2))[0]) == value


def test_records_say_their_keys_once_and_keep_their_numbers_as_written():
    rows = ",\n".join(f'  {{\n    "name": "job {n}",\n    "cost": 1.50\n  }}' for n in range(4))
    tidied = tidy(f'[\n{rows},\n  {{"other": 1e3}}\n]')
    assert tidied[0].split(",\n") == [
        '[{"name":"job 0","cost":1.50}',
        *(f'("job {n}",1.50)' for n in (1, 2, 3)),
        '{"other":1e3}]',
    ]
    assert "keys of the first" in tidied[1][0]


def test_a_ci_prefix_stands_once_for_each_step():
    log = "".join(
        f"test\t{step}\t2026-04-29T08:17:0{n}.5815060Z line {n}\n" for step in ("Build", "Run") for n in (1, 2)
    )
    heading = "test\t{} from 2026-04-29T08:17:01\n line 1\n line 2\n"
    assert tidy(log)[0] == heading.format("Build") + heading.format("Run")


def test_colours_and_redraws_go_but_lines_that_end_in_a_return_stay():
    assert tidy("\x1b[31merror\x1b[0m\nget 10%\rget 90%\rget done\none\rtwo\r\n")[0] == "error\nget done\none\ntwo\n"


def test_passing_rows_go_and_are_counted_but_not_one_that_heads_other_lines():
    rows = "".join(f"=== RUN   TestOk{n}\n--- PASS: TestOk{n} (0.00s)\n" for n in range(20))
    failure = "=== RUN   TestTax\n    tax_test.go:9: got 3, want 4\n--- FAIL: TestTax (0.00s)\n"
    tidied = tidy(rows + failure, is_check=True)
    assert (tidied[0], tidied[1]) == (failure, ["40 passing rows left out"])


def test_a_table_loses_its_padding_unless_a_cell_is_empty():
    full = "".join(f"web-{n}          Running          {n}d\n" for n in range(5))
    assert tidy(full)[0].startswith("web-0  Running  0d\n")
    assert tidy(gap := full + "web-9                           9d\n")[0] == gap


def test_spaces_that_may_be_the_point_stay():
    text = "".join(f"E   assert 'a     b' == 'a  b{n}'\n      x     = {n}\n" for n in range(9))
    assert tidy(text, is_check=True)[0] == text


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("cat package.json", json.dumps([{"name": n, "kind": "plain"} for n in range(60)], indent=4)),
        ("git ls-files '*.json' | xargs cat", json.dumps([{"name": n} for n in range(60)], indent=4)),
        ("curl -s $SOURCE", "def run(order):\n    return order\n" * 9 + "    advance(order, by=one_step)\n" * 40),
        ("cat notes.txt", MATCHES),
        ("./show-patch", "@@ -1,2 +1,2 @@\n" + MATCHES),
        ("grep -rn total src", MATCHES[:900]),
        ("./report", "".join(f"item {n} was counted, and nothing about it is repeated\n" for n in range(90))),
    ],
    ids=["source", "each file", "source by its look", "text", "patch", "small", "little to gain"],
)
def test_source_diffs_and_what_would_shrink_by_little_stay_byte_for_byte(agent, command, text):
    assert agent.bash(command, text) == text


def test_the_hosts_list_of_files_is_grouped_by_folder(project):
    names = [f"src/billing/invoices/part_{n}.py" for n in range(60)]
    sent = payload("post-read", tool_name="Glob", tool_input={"pattern": "**"}, tool_response={"filenames": names})
    shown = answer("posttooluse", sent)["updatedToolOutput"]["filenames"]
    assert shown[:3] == ["src/billing/invoices/", " part_0.py", " part_1.py"]


def test_a_long_folder_is_written_once():
    root = "/home/someone/go/pkg/mod/example.org/library@v6.0.0/"
    tidied = tidy("".join(f"{root}part{n}/main.go:{n}:see {root}\n" for n in range(20)), is_search=True)
    assert re.fullmatch(rf"(…/part\d+/main.go:\d+:see {root}\n){{20}}", tidied[0])
    assert tidied[1] == [f"…/ stands for {root}"]


def test_it_can_be_switched_off(agent, configure):
    configure("[shaping]\ntidy = false")
    assert agent.bash("grep -rn total src", MATCHES) == MATCHES


@pytest.mark.parametrize("heading", ["", f"Item{'Debit':>16}{'Credit':>16}\n{'-' * 36}\n"])
@pytest.mark.parametrize("widths", [(16, 32), (32, 32)])
def test_a_value_keeps_its_column(heading, widths):
    text = heading + "".join(f"no {n}{n * 40:>{widths[n % 2]}}\n" for n in range(8))
    assert (tidy(text)[0] == text) == (bool(heading) or widths == (16, 32))


@pytest.mark.parametrize(
    ("row", "is_check"),
    [
        ("ok  \texample.com/p{}\t0.01s\tcoverage: 81.5% of statements", True),
        ("✓ replica {} is 3 seconds behind", False),
        ("E   assert '--------------{}' == '---------------'", True),
        ("- {} ===============", True),
        ("    ~~~~~~~~~~~~~~~~~~~^~{}", True),
    ],
)
def test_rows_that_say_something_stay(row, is_check):
    text = "\n".join(map(row.format, range(20)))
    assert tidy(text, is_check=is_check)[0] == text


@pytest.mark.parametrize(("top", "headings"), [("/srv/shop", 1), ("/srv/other", 2)])
def test_two_paths_share_a_heading_only_if_they_are_one_file(top, headings):
    text = "".join(f"{folder}src/a.py:{n}:total\n" for folder in ("", f"{top}/") for n in (1, 2))
    assert tidy(text, is_search=True, folder=Path("/srv/shop"))[0].count("a.py") == headings

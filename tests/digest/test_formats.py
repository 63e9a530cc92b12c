"""Searches, listings, tables and git's output, in the forms that tools print them."""

import json
import subprocess

import pytest

from tests.digest.support import text_of

FILES = [f"src/pkg{n % 7}/module_{n}.py" for n in range(80)]
LONG = "-rw-r--r-- 1 dev dev 120 Jan  5 10:11"


def as_rg_json(path):
    data = {"path": {"text": path}}
    found = [("match", {**data, "lines": {"text": "old_name()\n"}, "line_number": n}) for n in range(5)]
    events = [("begin", data), *found, ("end", data)]
    return "".join(json.dumps({"type": kind, "data": data}, separators=(",", ":")) + "\n" for kind, data in events)


@pytest.mark.parametrize(
    "render",
    [
        lambda path: f"{path}\n" + "".join(f"{n}:old_name()\n" for n in range(5)) + "\n",
        lambda path: f"\x1b[35m{path}\x1b[0m\n" + "".join(f"{n}-near: x\n{n}:old_name()\n--\n" for n in range(5)),
        lambda path: "".join(f"{path}:{n}:3:old_name()\n" for n in range(5)),
        lambda path: f"{path}:5\n{path}.bak:0\n{path}.orig:0\n",
        as_rg_json,
    ],
    ids=["heading", "heading with context", "vimgrep", "count", "json"],
)
def test_a_search_in_any_format_names_every_file_first(render):
    names = text_of("".join(map(render, FILES))).partition("old_name")[0]
    assert names.startswith("400 matches in 80 files") and all(f"{path} (5)" in names for path in FILES)


@pytest.mark.parametrize("entry", ["{}", LONG + " {}"], ids=["ls -R", "ls -lR"])
def test_a_recursive_listing_gives_whole_paths_and_keeps_a_complaint(entry):
    folders = [".", *(f"./part{n}" for n in range(40))]
    output = "\n".join(f"{to}:\n" + "".join(entry.format(f"f{to[6:]}_{n}.c\n") for n in range(30)) for to in folders)
    reply = text_of(output + "ls: cannot open directory './x': Permission denied\n", intent="f17_21.c")
    assert reply.startswith("1,230 paths") and "./part17/f17_21.c" in reply and "Permission denied" in reply


def test_a_long_listing_shows_its_first_entries_whole_and_what_a_later_command_said():
    reply = text_of("total 9\n" + "".join(f"{LONG} file{n}.c\n" for n in range(150)) + "1 test failed\n")
    assert f"2: file0.c\t{LONG[:-12]}" in reply and "file149.c" in reply and "152: 1 test failed" in reply


def test_a_table_with_empty_cells_keeps_its_columns_and_names_its_rows():
    rows = [("CONTAINER ID", "STATUS", "PORTS", "NAMES")]
    rows += [(f"c{n}", "Exited (1)" if n == 50 else "Up 2 days", "80/tcp" * (n % 2), f"svc_{n}") for n in range(120)]
    reply = text_of("".join("{:15}{:15}{:12}{}\n".format(*row) for row in rows))
    assert "STATUS: Up 2 days ×119, Exited (1) ×1" in reply and "NAMES of each row: svc_0, svc_1," in reply


def test_rows_that_an_intent_rules_out_are_not_its_answer():
    rows = "".join(f"pod-{n}   1/1   {'Pending' if n == 99 else 'Running'}\n" for n in range(400))
    reply = text_of(f"NAME   READY   STATUS\n{rows}", intent="which pods are not running?")
    assert "pod-99  1/1  Pending" in reply and reply.count("Running") < 6


def test_an_answer_in_json_comes_with_its_small_nested_values():
    items = [{"title": f"Item {n}", "owner": {"login": f"u{n}"}, "body": "text " * 300} for n in range(40)]
    items[20]["title"] = "Crash on Windows"
    assert '"login":"u20"' in text_of(json.dumps(items), intent="Windows crash").partition("JSON")[0]


def test_the_answer_in_a_page_comes_before_its_start():
    body = "".join(f"<p>Paragraph {n} says little, but says it at length.</p>" for n in range(200))
    reply = text_of(f"<html><body><main>{body}<p>The quota is 40.</p></main></body></html>", intent="quota")
    assert reply.index("The quota is 40.") < reply.index("Paragraph 0")


@pytest.fixture
def git(tmp_path):
    def run(*arguments):
        command = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    run("init")
    for n in range(12):
        (tmp_path / f"part {n}.txt").write_text("-- error: only text\n" * 40)
        run("add", ".")
        run("commit", "-m", f"Add part {n}", "-m", "Because of the quota." if n == 3 else "Routine. " * 40)
    return run


@pytest.mark.parametrize("options", [[], ["--stat"], ["-p", "--color=always"], ["--format=fuller"]])
def test_a_history_is_one_line_for_each_commit(git, options):
    reply = text_of(git("log", *options) + "fatal: bad object\n", intent="quota")
    assert git("rev-parse", "--short=10", "HEAD~8").strip() in reply.partition("12 commits")[0]
    assert all(f"Dev: Add part {n}\n" in reply for n in range(12)) and "fatal: bad object" in reply
    assert ("Add part 5\n  part 5.txt\n" in reply) == (options[:1] in (["--stat"], ["-p"]))


@pytest.mark.parametrize("options", [[], ["--no-prefix"], ["--color=always"]])
def test_a_patch_names_every_file_with_its_changes(git, options):
    reply = text_of(git("diff", *options, "HEAD", "HEAD~11") + "1 test failed\n")
    assert "Patch of 11 files, +0 -440" in reply and "1 test failed" in reply
    assert all(f"\npart {n}.txt +0 -40\n" in reply and f"In part {n}.txt:" in reply for n in range(1, 12))


@pytest.mark.parametrize(
    ("opening", "each"),
    [
        ("Found 160 matches (more matches available)\n", "{}:\n  Line 3: old_name(a, b)\n  Line 9: if old_name:\n\n"),
        (
            'Found 160 matches for pattern "old" in path ".":\n---\n',
            "File: {}\nL3: old_name()\nL4- x\nL9: old_name\n---\n",
        ),
    ],
)
def test_a_hosts_own_search_names_every_file_and_keeps_its_opening(opening, each):
    text = text_of(opening + "".join(map(each.format, FILES)))
    assert text.startswith("160 matches in 80 files\n")
    assert all(path.rpartition("/")[2] in text for path in FILES)
    assert opening.partition("\n")[0] in text


def test_a_row_that_goes_on_in_the_next_line_is_marked_as_cut():
    rows = "".join(f'{n},name{n},"two\nlines"\n' for n in range(900))
    assert '500,name500,"two…\n' in text_of(f"id,name,note\n{rows}", intent="name500")


def test_a_search_without_line_numbers_keeps_its_files_and_context():
    form = "src/{0}-v2.py-try:\nsrc/{0}-v2.py:except Error{1}:\nsrc/{0}-v2.py-    undo({1})\n--"
    reply = text_of([form.format(f"part{n // 20}", n) for n in range(600)])
    assert "600 matches in 30 files" in reply and "part29-v2.py" in reply
    assert "2: src/part0-v2.py:except Error0:\n  1-try:\n  3-    undo(0)\n" in reply


@pytest.mark.parametrize(
    ("form", "other"), [("{size}\t./data/f{n}.bin", 5000), ("-rw-r--r-- 1 app app {size} Mar  1 10:00 f{n}.bin", 0)]
)
def test_a_listing_shows_each_of_its_odd_sizes(form, other):
    odd = {700: 90_000_000, 800: 80_000_000, 900: 70_000_000, 950: other}
    reply = text_of([form.format(n=n, size=odd.get(n, 3000 + n)) for n in range(1000)])
    assert all(f"f{n}.bin\t" in reply for n in odd)


def test_an_aligned_table_needs_no_capitals():
    rows = [f"{f'table{n}':<14}{1_234_567 if n == 400 else n:>12,}" for n in range(900)]
    assert "rows: number 0 to 1234567" in text_of(["name                  rows", *rows])

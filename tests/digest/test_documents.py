"""What was asked for to be read is whole under the cap, and past it comes as its opening and structure."""

import difflib
import io
import json
import random
import subprocess

import openpyxl
import pytest

from memex.digest import digest, stays_whole
from tests.digest.support import WORDS, text_of


def source(steps):
    body = "".join(
        f"        if step == {n}:\n            raise ValueError('step {n}   failed')\n" for n in range(steps)
    )
    return "class Engine:\n" + "".join(f"    def run_{word}(self, step):\n{body}\n" for word in WORDS)


def thread(count):
    chance = random.Random(1)
    said = [
        " ".join(f"The {chance.choice(WORDS)} job failed with an error again." for _ in range(12)) for _ in range(count)
    ]
    said[count // 2] = (
        "We talked this over. Leave the function as it is and add a keyword argument named strict instead."
    )
    roles = ["owner" if n == count // 2 else "none" for n in range(count)]
    return "".join(
        f"author:\tdev{n}\nassociation:\t{roles[n]}\nedited:\tfalse\n--\n{said[n]}\n--\n" for n in range(count)
    )


OLD, NEW = ([f"{WORDS[n % 14]}_{n}: {n + side * (n % 2)}\n" for n in range(400)] for side in (0, 1))
HELP = "Usage: shop [options]\n" + "".join(f"  --{a}-{b}  fail if the {a} has no {b}\n" for a in WORDS for b in WORDS)
WHOLE = [
    (source(12), "cat engine.py"),
    (source(12), "find . -name '*.py' | xargs cat"),
    (source(12), ""),
    (thread(20), "gh issue view 41 --comments"),
    (thread(20), ""),
    (HELP, "shop --help"),
    (HELP, ""),
    ("".join(difflib.unified_diff(OLD, NEW, "a", "b")), ""),
    ("".join(f"a.py:{n}:hit\na.py-{n + 1}-    the line after it\n--\n" for n in range(200)), "grep -rn -A1 hit ."),
]


@pytest.mark.parametrize(("output", "command"), WHOLE, ids=range(len(WHOLE)))
def test_it_is_whole_under_the_cap_but_a_budget_alone_is_a_limit(output, command):
    assert text_of(output, command=command, cap=24_000) == output
    assert stays_whole(output.encode(), command=command, cap=24_000)
    assert len(text_of(output, command=command).encode()) <= 4096 < len(output)


def test_unasked_only_a_log_is_cut_under_the_cap():
    log = "".join(f"Compiling unit_{n}.c\n" for n in range(900)).encode()
    unknown = "".join(f"{a}_{b} depends on {b}_{a}\n" for a in WORDS * 2 for b in WORDS).encode()
    assert not stays_whole(log, cap=30_000) and stays_whole(unknown, cap=30_000) and not stays_whole(unknown, cap=5000)


@pytest.mark.parametrize("options", [{"command": "cat engine.py"}, {"name": "engine.py"}, {}], ids=str)
def test_source_past_the_cap_is_its_exact_opening_and_its_outline(options):
    reply = text_of(source(60), cap=24_000, **options)
    assert source(60)[:1500] in reply and len(reply.encode()) in range(3500, 4097)
    assert "124-244 def run_billing(self, step)" in reply and all(f"def run_{word}" in reply for word in WORDS)


def test_a_failed_run_after_source_is_not_hidden_by_an_outline():
    reply = text_of(
        source(60) + "E   KeyError: 'id'\n=== 1 failed in 0.1s ===\n", command="cat a.py; pytest", cap=24_000
    )
    assert "KeyError: 'id'" in reply


def test_a_log_of_sentences_past_the_cap_keeps_its_failure():
    log = [f"The worker has moved the {a} into the {b} store." for a in WORDS * 4 for b in WORDS]
    assert "error: disk gone" in text_of([*log[:411], "error: disk gone", *log[411:]], cap=24_000)


def test_a_comment_in_a_fence_starts_no_section():
    part = "## {0}\n" + "Plain words stand here. " * 20 + "\n~~~sh\n# install {0}\nmake\n~~~\n"
    sections = text_of("".join(map(part.format, WORDS * 2)), name="guide.md").partition("by section:")[2]
    assert ": ## notify" in sections and ": # install" not in sections


def test_a_thread_past_the_cap_keeps_its_order_and_the_maintainers_answer():
    reply = text_of(thread(80), command="gh issue view 41 --comments", cap=24_000)
    assert thread(80)[:600] in reply and "argument named strict instead" in reply
    assert reply.index("dev9\n") < reply.index("dev40") < reply.index("dev79")


@pytest.mark.parametrize("options", [[], ["-u"], ["-c"], ["-ru"]], ids=str)
def test_diff_in_any_format_is_a_patch(tmp_path, options):
    for folder, rows in (("a", OLD), ("b", NEW)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "limits.yaml").write_text("".join(rows))
    paths = ["a", "b"] if options == ["-ru"] else ["a/limits.yaml", "b/limits.yaml"]
    reply = text_of(
        subprocess.run(["diff", *options, *paths], cwd=tmp_path, capture_output=True, text=True).stdout, exit_code=1
    )
    assert "Patch of 1 file, +200 -200" in reply and OLD[51] in reply and len(reply) > 3800


def test_a_search_flood_shows_context_and_names_definitions(tmp_path):
    (tmp_path / "engine.py").write_text(source(60))
    found = subprocess.run(
        ["grep", "-rn", "-A1", "step == [0-9]*[05]:", "."], cwd=tmp_path, capture_output=True, text=True
    )
    reply = text_of(found.stdout, locate=tmp_path.joinpath)
    assert "if step == 5:  [in Engine.run_account]\n  14-            raise ValueError('step 5   failed')" in reply
    (tmp_path / "engine.py").write_text("def other():\n" + "    pass\n" * 2000)
    assert "[in " not in text_of(found.stdout, locate=tmp_path.joinpath)


def test_a_long_listing_shows_its_odd_entries():
    rows = [f"-rw-r--r-- 1 dev dev {100 + n} Jan  5 10:11 file{n}.c" for n in range(600)]
    rows[300], rows[400] = rows[300].replace(" 400 ", " 987654321 "), rows[400].replace("dev dev", "root root")
    reply = text_of(rows)
    assert "987654321" in reply and "file400.c\t-rw-r--r-- 1 root" in reply


def test_a_workbook_is_digested_as_its_text():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for n in range(900):
        book.active.append([f"depot {n}", "Tromsø" if n == 700 else "Oslo"])
    book.save(file)
    reply = digest(file.getvalue(), intent="Tromsø").text
    assert reply.startswith("Document as Markdown") and "depot 700" in reply


def test_an_api_description_past_the_cap_comes_by_operation():
    paths = {f"/{a}/{b}": {"get": {"summary": f"Read the {b} of the {a}."}} for a in WORDS for b in WORDS}
    reply = text_of(json.dumps({"openapi": "3.0.0", "info": {"title": "Shop"}, "paths": paths}), intent="/kiosk/feed")
    assert "GET /kiosk/feed" in reply and "Read the feed of the kiosk." in reply


def test_a_broken_document_says_why():
    assert "a document that cannot be read" in digest(b"%PDF-1.7\n" + bytes(range(256)) * 40).text


def test_a_long_notebook_shows_the_cell_that_raised():
    cells = [{"cell_type": "code", "source": [f"total_{n} = add_up({n})"], "outputs": []} for n in range(600)]
    error = {"output_type": "error", "ename": "KeyError", "evalue": "numbat", "traceback": ["KeyError: numbat"]}
    cells[400]["outputs"] = [error]
    assert "KeyError: numbat" in text_of(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}))

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex.caller import Caller
from memex.digest.keeping import keep_and_digest
from memex.errors import BadInput, NotFound, Refused
from memex.index.adding import index_paths
from memex.lookup import references
from memex.lookup.outline import outline
from memex.lookup.read import raw, read
from memex.lookup.search import search
from tests.index.source.files import write
from tests.support.index import finished_run, here, hits
from tests.support.programs import memex

RUN = "    @traced\n    def run(self, step):\n        return step  \n"
ENGINE = f"LIMIT = 3\n\n\nclass Engine:\n{RUN}\n    def stop(self):\n        self.run(0)\n"


@pytest.fixture(autouse=True)
def files(project):
    main = "from engine import Engine\n\n\ndef main():\n    Engine().run(1)  # not rerun or run_all\n"
    write(project, {"engine.py": ENGINE, "main.py": main, "tests/test_a.py": "class Case:\n    def run(self): pass\n"})


def test_the_commands_give_their_documented_json():
    assert json.loads(memex("outline", "engine.py", "--json", "--budget", "300").stdout)[2] == {
        "name": "Engine.run",
        "kind": "method",
        "path": "engine.py",
        "lines": [5, 7],
        "signature": "def run(self, step)",
    }
    assert json.loads(memex("refs", "stop", "--json").stdout) == [
        {"path": "engine.py", "line": 9, "kind": "definition", "within": "Engine.stop", "text": "    def stop(self):"}
    ]
    assert memex("read", "engine.py", "--symbol", "Engine.run").out == RUN


def test_references_are_the_definitions_and_then_each_use_with_what_it_stands_in():
    found, _ = references.find(here(), "run")
    assert [(one.path, one.line, one.within, bool(one.definition)) for one in found] == [
        ("engine.py", 6, "Engine.run", True),
        ("tests/test_a.py", 2, "Case.run", True),
        ("engine.py", 10, "Engine.stop", False),
        ("main.py", 5, "main", False),
    ]
    assert [one.within for one in references.find(here(), "Engine.run")[0] if one.definition] == ["Engine.run"]
    assert [one.line for one in references.find(here(), "run", path="main.*")[0]] == [5]


@pytest.mark.parametrize(
    "query", ["Engine.run", "who calls run?", "where is `run()` defined", "callers of Engine::run"]
)
def test_a_search_for_a_name_gives_its_references(query):
    text = search(here(), [query]).text
    assert "matched by name" in text and "engine.py:5-7 method Engine.run\n5:    @traced" in text
    assert "main.py\n  5 in main: Engine().run(1)" in text


def test_the_callers_of_a_name_are_not_followed_by_a_log_that_has_it():
    finished_run("Traceback: stop calls run, which failed\n", command="pytest")
    assert "Traceback" not in search(here(), ["who calls stop"]).text
    assert "Traceback" in search(here(), ["stop"]).text


def test_a_lone_word_that_nothing_defines_is_searched_for_as_a_word():
    assert "matched by name" not in search(here(), ["step"]).text and hits("step")


@settings(max_examples=6)
@given(st.integers(600, 9000))
def test_references_are_complete_or_count_what_is_cut(project, budget):
    write(project, {f"use{n}.py": "def use():\n" + "    stop()\n" * 9 for n in range(20)})
    text = references.describe(here(), "stop", budget=budget)
    cut = re.search(r"\[Cut: (\d+) more lines?", text)
    assert len(text.encode()) <= budget and "180 uses" in text
    assert text.count(" in use: ") + int(cut[1] if cut else 0) == 180


def test_references_reach_a_file_that_is_too_large_to_rank(project):
    write(project, {"big.json": "[\n" + '"filler",\n' * 30_000 + '"Engine"]'})
    assert ("big.json", 30_002) in [(one.path, one.line) for one in references.find(here(), "Engine")[0]]


@pytest.mark.parametrize("query", ['"//"', "//", '"a // 2"'])
def test_punctuation_is_searched_literally(project, query):
    write(project, {"half.py": "def half(a):\n    return a // 2\n", "other.py": "a / 2\n"})
    found = search(here(), [query])
    assert "half.py\n  2 in half: return a // 2" in found.text and len(found.hits) == 1


def test_a_symbol_is_read_exactly_from_a_file_a_run_or_the_whole_project():
    assert read(here(), "engine.py", symbol="run") == f"[engine.py:5-7 Engine.run]\n{RUN}"
    assert read(here(), "", symbol="Engine.run").endswith(RUN)
    assert read(here(), "engine.py", symbol="engine.Engine.run", context=1).endswith(f"class Engine:\n{RUN}\n")
    assert read(here(), "engine.py", symbol="stop", grep="run") == "[1 match]\n10:        self.run(0)\n"
    ref = keep_and_digest(here(), ENGINE.encode(), command="cat engine.py", always_keep=True).ref
    assert read(here(), ref, symbol="run").endswith(RUN)
    assert "5-7 def run(self, step)" in read(here(), ref, outline=True)


@pytest.mark.parametrize(
    ("target", "options", "error", "message"),
    [
        ("engine.py", {"symbol": "Engine.rum"}, NotFound, "Close names: Engine.run"),
        ("", {"symbol": "run"}, BadInput, "engine.py, tests/test_a.py"),
        ("", {"symbol": "fly"}, NotFound, "No file of this project defines fly"),
        ("engine.py", {"symbol": "run", "lines": "1"}, BadInput, "either"),
        ("tests", {}, BadInput, "outline"),
        ("missing.py", {}, NotFound, "neither a ref nor a file"),
        ("f1234567", {}, NotFound, "Search again"),
    ],
)
def test_a_read_that_fails_says_what_to_do(target, options, error, message):
    with pytest.raises(error, match=message):
        read(here(), target, **options)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        (".env", "holds secrets"),
        ("settings.py", "holds secrets"),
        ("out/a.py", "ignored by git"),
        (".git/config", "ignored by git"),
        ("../home/a.py", "outside the project"),
        ("link.py", "outside the project"),
        ("private.py", "sandbox hides"),
    ],
)
def test_read_and_outline_keep_to_what_the_host_would_read_unasked(project, home, configure, path, reason):
    write(project, dict.fromkeys([".env", "out/a.py", "private.py", "../home/a.py"], "X = 1") | {".gitignore": "out"})
    (project / "link.py").symlink_to(home / "a.py")
    (project / "settings.py").symlink_to(".env")
    configure('[sandbox]\nhidden = ["private.py"]')
    for attempt in (lambda: read(here(), path), lambda: read(here(), path, outline=True), lambda: raw(here(), path)):
        with pytest.raises(Refused, match=reason):
            attempt()


def test_a_file_outside_is_read_once_indexed_and_outlined_from_a_shell(project, home):
    write(home, {"a.py": "def far(): pass\n"})
    assert "1 def far()" in outline(Caller(project, shell=True), "~/a.py").text
    index_paths(here(), ["~/a.py"])
    assert read(here(), "~/a.py") == "def far(): pass\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_shell_gets_a_files_own_line_ends_and_an_agent_those_that_it_edits_with(project, codec):
    body = "def menu():\r\n\treturn 'café 日本'  \r\n"
    write(project, {"a.py": f"{body}\r\nx = 1\r\n".encode(codec), "one.py": "x = 1\r\n"})
    assert read(Caller(project, shell=True), "a.py", symbol="menu") == body
    assert read(here(), "a.py", symbol="menu") == "[a.py:1-2 menu]\n" + body.replace("\r", "")
    assert read(here(), "one.py") == "x = 1\n"


def test_a_file_whose_name_has_the_form_of_a_ref_is_the_file(project):
    write(project, {"Makefile": "all:\n"})
    assert read(here(), "Makefile") == "all:\n"


def test_a_folders_map_has_the_most_used_definitions_within_its_budget(project):
    write(project, {"a.py": "".join(f"def unused_{n}(first, second):\n    pass\n" for n in range(50))})
    found = outline(here(), ".", budget=400)
    assert len(found.text.encode()) <= 400 and found.text.startswith("engine.py\n  4-10 class Engine\n")
    assert f"{len(found.definitions)} of 54 definitions" in found.text and "Case" not in found.text
    assert "class Case" in outline(here(), "tests").text

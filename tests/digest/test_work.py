"""A list of work keeps every item while it fits the cap; past it, the severe ones come first."""

import json
import re

import pytest

from memex.digest import stays_whole
from memex.digest.problems import noise_kinds, problems
from tests.digest.support import FORMS, WORDS, text_of

LINTERS = FORMS["linters"]


def lint(form, count, errors=()):
    found = [
        (f"src/{WORDS[n % 14]}.c", n + 1, f"name{n}x", "error" if n in errors else "warning") for n in range(count)
    ]
    rows = (
        form.format(p=p, n=n, w=w, level=level, LEVEL=level.upper(), Level=level.title()) for p, n, w, level in found
    )
    return "\n".join(rows) + "\n", found


@pytest.mark.parametrize("form", LINTERS.values(), ids=LINTERS)
def test_every_finding_keeps_its_place_and_words_and_boilerplate_is_said_once(form):
    output, found = lint(form, 600)
    reply = text_of(output, cap=24_000, exit_code=1)
    assert len(output) > 24_000 >= len(reply.encode()) and reply.count("is unused") == 1
    entries = reply.split(", ")
    assert all(
        any(w in entry and path in entry and str(n) in entry for entry in entries) for path, n, w, _ in found[1:]
    )


@pytest.mark.parametrize("form", ["one-line", "gcc"])
def test_past_the_cap_errors_come_first_and_the_rest_is_counted(form):
    reply = text_of(lint(LINTERS[form], 2000, errors=(700, 1999))[0], cap=24_000, exit_code=1)
    assert len(reply.encode()) in range(3000, 4097) and "2,000 findings (2 errors)" in reply
    assert reply.index("name700x") < reply.index("name1999x") < reply.index("name0x") < reply.index("Not listed: 1,")


def test_an_error_comes_with_its_source_and_a_lint_with_its_id():
    reply = text_of(lint(LINTERS["rustc"], 60, errors=[9])[0])
    assert reply.count("let it = compute") == 1 and "[unused_thing]" in reply and "https" not in reply


def test_a_builds_warnings_are_not_a_list_of_work():
    rows = lint(LINTERS["one-line"], 300, errors=[150])[0].splitlines()
    reply = text_of([row for each in rows for row in ("cc -c -o unit.o unit.c", each)], cap=24_000, exit_code=2)
    assert len(reply.encode()) <= 4096 and "name150x" in reply


def test_every_error_of_a_build_is_kept():
    rows = lint(LINTERS["one-line"], 300, errors=range(0, 300, 40))[0].splitlines()
    reply = text_of([row for each in rows for row in ("cc -c -o unit.o unit.c", each)], exit_code=2)
    assert all(f"name{n}x" in reply for n in range(0, 300, 40))


def test_findings_in_a_form_that_no_rule_knows_keep_the_output_whole():
    known = lint(LINTERS["rustc"], 60)[0]
    unknown = "".join(f"Rule {a} is broken by {b}\n" for a in WORDS for b in WORDS)
    assert not stays_whole(known.encode(), cap=30_000) and stays_whole(
        (known + unknown).encode(), cap=30_000, command="npm run lint"
    )


def plan(count):
    def change(n):
        action, sign = ("will be destroyed", "-") if n % 50 == 49 else ("will be updated in-place", "~")
        rows = [f'{sign} resource "db" "r{n}" {{', f'      id = "{n:032}"', f"    {sign} size = {n} -> 9", "  }"]
        return f"  # db.r{n} {action}\n" + "".join(f"  {row}\n" for row in rows) + "\n"

    refreshed = "".join(f"db.r{n}: Refreshing state... [id={n:032}]\n" for n in range(count))
    return refreshed + "".join(map(change, range(count))) + "Plan: 0 to add, 9 to change, 9 to destroy.\n"


def test_a_plan_keeps_every_change_with_the_destructive_ones_first():
    reply = text_of(plan(100), cap=24_000)
    assert reply.startswith("db.r49 will be destroyed") and "Refreshing" not in reply and "Plan: 0 to add" in reply
    assert all(f"size = {n} -> 9" in reply for n in range(100))


def test_a_huge_plan_names_all_that_it_destroys_and_counts_the_rest():
    reply = text_of(plan(3000))
    assert all(f"db.r{n}" in reply for n in range(49, 3000, 50)) and "2,940 will be updated in-place" in reply


def comment(n):
    user = {"login": "maria", "avatar_url": "https://avatars.example/5"}
    return {
        "id": 9000 + n,
        "path": f"src/m{n}.py",
        "line": n,
        "user": user,
        "diff_hunk": "+ x\n" * 500,
        "body": f"Please rename thing {n}.",
    }


@pytest.mark.parametrize(
    "render",
    [
        json.dumps,
        lambda rows: json.dumps(rows[:9]) + json.dumps(rows[9:]),
        lambda rows: "\n".join(map(json.dumps, rows)),
        lambda rows: json.dumps({"data": {"threads": {"nodes": [{"comments": {"nodes": [row]}} for row in rows]}}}),
        lambda rows: json.dumps([{"id": "d1", "notes": rows}], indent=2),
    ],
    ids=["list", "pages", "lines", "graphql", "discussions"],
)
def test_review_comments_keep_their_words_id_and_place(render):
    reply = text_of(render([comment(n) for n in range(40)]), cap=24_000)
    assert all(f"id={9000 + n} path=src/m{n}.py line={n}\nPlease rename thing {n}.\n" in reply for n in range(40))
    assert reply.count("maria") == 1 and "avatars" not in reply


def test_a_long_list_of_items_with_authors_keeps_the_outcome_of_each():
    rows = [
        {"id": n, "author": "ci", "body": f"Ran check {n}.", "runner": f"pool {n} " * 8, "conclusion": "success"}
        for n in range(100)
    ]
    rows[61]["conclusion"] = "failure"
    assert "id=61 conclusion=failure" in text_of(json.dumps(rows), cap=24_000)


def test_a_problem_keeps_its_key_when_lines_move_but_not_when_its_message_changes():
    def keys(line, value):
        text = f"a.py:{line}:1: F401 `os` is unused\n--- FAIL: TestA (0.{line}s)\n"
        text += f"    a_test.go:{line}: got {value}\nFAIL\n"
        found = problems(text)
        assert [(each.first, each.last) for each in found] == [(0, 0), (1, 2)]
        return [each.key for each in found]

    assert keys(3, 1) == keys(8, 1) and keys(3, 1)[1] != keys(3, 2)[1]


def test_what_a_passing_test_logs_is_no_problem():
    assert problems("=== RUN   TestA\n    a_test.go:3: error is expected\n--- PASS: TestA (0.00s)\n") == []


@pytest.mark.parametrize(
    ("line", "kind"),
    [("=== CONT  TestA", "passed"), ("   Compiling shop v0.1.0", "progress"), ("code: 'ERR_X'", None), ("hello", None)],
)
def test_only_passing_tests_and_progress_are_noise(line, kind):
    assert noise_kinds([line]) == [kind]


@pytest.mark.parametrize(
    ("row", "command"),
    [("Rule QX{n:03} is broken by {a} of {b}", "./check"), ("the {a} of {b} is untidy", "npm run lint:words")],
)
def test_a_list_that_no_rule_knows_is_whole_under_the_cap(row, command):
    output = "".join(row.format(n=n, a=WORDS[n % 14], b=WORDS[n // 14 % 14]) + "\n" for n in range(400))
    assert text_of(output, command=command, exit_code=1, cap=24_000) == f"[exit 1]\n{output}"


@pytest.mark.parametrize(
    "form", ["[{LEVEL}] /{p}:{n}:7: {w} is unused. [Unused]", "{p}:{n} DL3008 {level}: {w} is unused"]
)
def test_a_level_beside_the_place_or_the_rule_counts_and_the_rest_is_counted_by_rule(form):
    reply = text_of(lint(form.replace("{w}", "{w} alone"), 2000, errors=(700, 1999))[0], cap=24_000, exit_code=1)
    assert "2,000 findings (2 errors) in 14 files" in reply and reply.index("name1999x") < reply.index("name0x")
    assert reply.count(" like ") == 1


def as_sarif(path, line, words):
    place = {"physicalLocation": {"artifactLocation": {"uri": path}, "region": {"startLine": line}}}
    return {"ruleId": f"R{line % 3}", "message": {"text": words}, "locations": [place]}


def as_semgrep(path, line, words):
    return {"check_id": f"R{line % 3}", "path": path, "start": {"line": line}, "extra": {"message": words}}


@pytest.mark.parametrize("form", [as_sarif, as_semgrep])
def test_findings_whose_words_are_nested_are_all_kept(form):
    results = [form(f"src/m{n}.py", n, f"value{n} is tainted") for n in range(150)]
    reply = text_of(json.dumps({"runs": [{"results": results}]}, indent=4), cap=24_000)
    assert all(re.search(rf"=R{n % 3} \S+=src/m{n}.py \S+={n}\nvalue{n} is tainted", reply) for n in range(150))


def test_phpstans_findings_keep_their_own_files():
    rule = " ------ " + "-" * 90
    rows = [
        rule,
        "  Line   src/{0}.php",
        rule,
        "  {0}     Call to",
        "         do{0}().",
        "         🪪  method.notFound",
        rule,
    ]
    reply = text_of([row.format(n) for n in range(100) for row in rows], cap=24_000, exit_code=1)
    assert all(f"src/{n}.php:{n}: Call to do{n}(). [method.notFound]" in reply for n in range(100))


def test_a_plan_in_json_lines_names_every_resource_and_the_deleted_first():
    said = [f"aws_x.r{n}: Plan to {'delete' if n == 250 else 'update'}" for n in range(300)]
    entry = {"@module": "tofu.ui", "@timestamp": "2026-03-01T10:00:00Z"}
    reply = text_of((json.dumps({"@level": "info", "@message": each, **entry}) for each in said), cap=24_000)
    assert reply.startswith("aws_x.r250 Plan to delete\n") and reply.count("aws_x.r") == 300


def mismatches(types):
    error = "error[E0308]: mismatched types\n --> src/a.rs:{0}:9\n  |\n{0} |     take(value{0})\n"
    error += "  |          ^^^^^^ expected `u32`, found `{1}`\n\n"
    return "".join(error.format(n, name) for n, name in enumerate(types, 1))


def test_errors_with_one_message_each_have_their_source_while_there_is_room():
    reply = text_of("   Compiling shop v0.1.0\n" * 200 + mismatches(["usize"] * 4), exit_code=101)
    assert all(f"take(value{n})" in reply for n in range(1, 5))


def test_errors_with_one_message_keep_the_notes_that_tell_them_apart():
    output = mismatches(["usize"] * 20 + ["String"] + ["usize"] * 20) + lint(LINTERS["rustc"], 60)[0]
    assert "src/a.rs:21:9: expected `u32`, found `String`" in text_of(output, exit_code=101)

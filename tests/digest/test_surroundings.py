"""What a line is worth depends on where it stands."""

import random

import pytest

from memex.digest import digest

FAILED = "##[error]Process completed with exit code 1."


def text_of(lines, **options):
    return digest("".join(f"{line}\n" for line in lines).encode(), ref="r1234567", **options).text


def prose(count, form="{}", seed=1):
    chance = random.Random(seed)
    words = (["".join(chance.choices("ghjkmpqvwxyz", k=6)) for _ in range(chance.randint(3, 9))] for _ in range(count))
    return [form.format(" ".join(line)) for line in words]


def test_errors_in_a_step_that_went_well_give_way_to_the_failed_steps_plain_lines():
    told = prose(30, seed=2)
    log = ["##[group]Run setup", "##[endgroup]", *prose(200, "error: {}"), "##[group]Run check", "##[endgroup]"]
    reply = text_of([*log, *told, FAILED], budget=2048)
    assert all(line in reply for line in told) and reply.count("error: ") <= 5


def test_a_step_that_only_passes_on_a_failure_leaves_room_for_the_step_before():
    errors = prose(15, "error: {}")
    log = ["##[group]Run tests", "##[endgroup]", *["tick"] * 2000, *errors, "##[group]Run exit 1", "##[endgroup]"]
    assert all(error in text_of([*log, FAILED]) for error in errors)


@pytest.mark.parametrize(
    ("start", "cleanup", "outcome"),
    [
        ("$ make check", "Uploading artifacts for failed job", "ERROR: Job failed: exit code 1"),
        ("[Pipeline] sh", "[Pipeline] { (Declarative: Post Actions)", "ERROR: script returned exit code 1"),
    ],
)
def test_a_job_that_says_only_at_its_end_that_it_failed_did_so_before_its_cleanup(start, cleanup, outcome):
    told = prose(12, seed=2)
    reply = text_of([*prose(200, "error: {}"), start, *told, cleanup, *prose(90, "error: {}", 3), outcome], budget=1200)
    assert all(line in reply for line in told) and outcome in reply


def test_errors_that_passing_tests_log_do_not_hide_the_test_that_failed():
    chatter = [line for error in prose(300, "ERROR: {}") for line in (error, "--- PASS: TestOne (0.00s)")]
    reply = text_of([*chatter[:300], "total is 3", "--- FAIL: TestTotal (0.00s)", *chatter[300:]])
    assert "total is 3" in reply and "--- FAIL: TestTotal" in reply


def test_compiler_errors_between_tasks_that_went_well_are_still_failures():
    errors = [f"src/{name}.java:3: error: {text}" for name, text in zip("ABCDEFG", prose(7), strict=True)]
    log = [line for error in errors for line in (*["> Task :app:jar"] * 99, error)]
    reply = text_of([*log, "> Task :app:jar", *prose(99, seed=2), "BUILD FAILED in 3s"], budget=1200)
    assert all(error in reply for error in errors)


def test_pending_examples_are_not_failures():
    pending = [f"  {number}) {text}" for number, text in enumerate(prose(200), 1)]
    log = ["Pending: (Failures listed here are expected)", *pending, "Failures:", "  1) Cart adds", "     got: 3"]
    assert "1) Cart adds\n" in (reply := text_of(log, budget=400)) and "got: 3" in reply


def test_a_failure_comes_with_its_place_however_long_its_message():
    log = ["AssertionError: carts differ", *prose(25), "    at check (src/cart.test.js:9:3)", *["tick"] * 2000]
    assert "src/cart.test.js:9:3" in text_of(log, budget=500)


def test_a_crash_names_the_test_that_was_running():
    passed = [line for n in range(200) for line in (f"[ RUN      ] Cart.N{n}", f"[       OK ] Cart.N{n}")]
    assert "Cart.Twice" in text_of([*passed, "[ RUN      ] Cart.Twice", "==1==ERROR: AddressSanitizer: x", *prose(9)])


def test_room_that_is_left_goes_to_the_lines_beside_a_failure():
    before, after = prose(20), prose(20, seed=2)
    reply = text_of([*["tick"] * 900, *before, "error: no rule", *after, *["tick"] * 900], exit_code=1)
    assert all(line in reply for line in before + after) and reply.count("tick") < 6


def test_a_warning_is_shown_where_a_run_fails_for_it():
    log = [*prose(200), "a.rst:4: WARNING: no label", *prose(200, seed=2), "failed, with warnings treated as errors"]
    assert "no label" in text_of(log, exit_code=1)


def test_a_label_comes_with_its_value_though_numbers_are_everywhere():
    passed = [line for n in range(400) for line in ("Expecting:", f"    {n}", "ok")]
    log = [*passed, "Failed example:", "Expected:", "    1000", "Got:", "    1024", *passed]
    assert "1000" in (reply := text_of(log, exit_code=1)) and "1024" in reply


def test_a_failure_between_passed_tests_is_kept_where_nothing_else_names_one():
    chatter = [line for error in prose(8, "error: {}") for line in (error, *["step ... ok"] * 99)]
    reply = text_of(["start ... ok", *chatter, *prose(99, seed=2), "make: *** [check] Error 1"], budget=1000)
    assert reply.count("error: ") == 8


def test_titles_of_tests_that_passed_are_not_trouble():
    passed = [line for title in prose(400, "# invalid {}") for line in (title, "ok 1 is equal")]
    log = [*passed[:400], "not ok 2 adds an item", *passed[400:], "# fail 1"]
    assert "adds an item" in (reply := text_of(log, exit_code=1)) and reply.count("invalid") <= 6


def test_what_passed_tests_captured_is_not_a_failure():
    passes = ["==== PASSES ====", *prose(200, "ERROR app: {}"), "==== short test summary info ===="]
    told = prose(12, seed=2)
    reply = text_of(["E   assert 3 == 4", *told, *passes, "== 1 failed, 9 passed in 1.0s =="], budget=1200)
    assert all(line in reply for line in told)


def test_a_test_that_is_known_to_fail_is_not_a_failure():
    known = ["not ok 1 # TODO later", "#   Failed (TODO) test 'rounds'", "#          got: '1'", "#     expected: '2'"]
    log = [*known, *["ok 2"] * 2000, "not ok 3 - adds", "#          got: '3'", *["ok 4"] * 2000]
    assert "got: '3'" in (reply := text_of(log, budget=500)) and "got: '1'" not in reply


def test_a_command_that_fails_without_a_word_of_failure_shows_its_last_lines():
    log = prose(400)
    assert all(line in text_of(log, exit_code=1, budget=1500) for line in log[-15:])


def test_a_failure_comes_with_the_command_that_was_echoed_before_it():
    log = prose(700)
    log[300:300] = ["+ ./migrate --to 41"]
    log[380:380] = ["error: checksum mismatch", "+ ./report"]
    assert "301: + ./migrate --to 41" in text_of(log, exit_code=1, budget=1500)

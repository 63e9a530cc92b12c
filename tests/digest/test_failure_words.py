import pytest

from memex.digest.scoring.failure_words import POSSIBLE
from memex.digest.scoring.line_roles import Judge
from memex.digest.scoring.weights import Strength


def strength(line):
    return Judge().line(1, line.encode()).sense.strength


@pytest.mark.parametrize(
    "line",
    [
        "Build succeeded: 0 errors, 0 warnings",
        "Tests run: 12, Failures: 0, Errors: 0",
        "ok=3 changed=1 unreachable=0 failed=0",
        "test result: ok. 5 passed; 0 failed",
        "tests/test_app.py::test_error PASSED",
        "test_error (tests.App.test_error) ... ok",
        "✓ fails with an error",
        "gcc -Werror -c src/error.c",
        "Setting up libgpg-error0 (1.46)",
        "No errors found",
        '{"error": null}',
        "except ValueError:",
        "warning: this may fail later",
        "cart.c:12:an error is reported:PASS",
        "++++ error-1.2 PASSED",
        "cart: the error test...[0.007 s] ok",
        "3) Skipped:",
    ],
)
def test_these_are_not_failures(line):
    assert strength(line) < Strength.FAILING


@pytest.mark.parametrize(
    "line",
    [
        "10 errors",
        "1 failed, 20 PASSED",
        "error check NOT OK",
        "Tests run: 12, Failures: 1, Errors: 0",
        "tests/test_app.py::test_ok FAILED",
        "java.lang.IllegalStateException: closed",
        "Segmentation fault (core dumped)",
        "bash: pnpm: command not found",
        "error: 0 is not a valid size",
        "main.c:(.text+0x5): undefined reference to `f'",
        "web-1  | panic: nil map",
        "#7 0.31 E: Unable to locate package x",
        "! Undefined control sequence.",
        "编译失败",
        "[info] - adds an item *** FAILED ***",
        "Error: debug symbols are absent",
        '[31;1mThe command "make" exited with 2.[0m',
    ],
)
def test_these_are_failures(line):
    assert strength(line) >= Strength.FAILING


def test_a_threshold_that_is_missed_is_trouble():
    assert strength("Coverage (80.00%) is below the expected minimum coverage (90.00%).") >= POSSIBLE

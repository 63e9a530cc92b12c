"""Logs as CI services keep them."""

from tests.digest.test_surroundings import prose, text_of


def travis(command, output, status=None):
    verdict = [] if status is None else [f'The command "{command}" exited with {status}.']
    return [f"travis_time:start:0a\r\x1b[0K$ {command}", *output, "travis_time:end:0a:duration=1\r\x1b[0K", *verdict]


def test_gitlabs_time_and_stream_are_no_part_of_a_line():
    told = prose(12, seed=2)
    records = [
        *prose(200, "01E error: {}"),
        "01O $ make check",
        *(f"01O {line}" for line in told),
        "00O section_start:1700000000:after_script\r\x1b[0K",
        "00O+Running after_script",
        *prose(90, "01O error: {}", 3),
        "00O ERROR: Job failed: exit code 1",
    ]
    reply = text_of([f"2026-01-21T09:47:05.094219Z {record}" for record in records], budget=1200)
    assert all(f": {line}\n" in reply for line in told) and "01O" not in reply


def test_a_copy_without_carriage_returns_still_has_its_steps():
    told = prose(12, seed=2)
    failed = [*travis("make", told)[:-1], 'travis_time:end:0a:duration=1The command "make" exited with 2.']
    log = [*travis("setup", prose(200, "error: {}")), *failed, *travis("report", prose(90, "error: {}", 3))]
    reply = text_of([line.replace("\r", "") for line in log], budget=1200)
    assert all(line in reply for line in told)


def test_each_step_that_failed_gets_its_share():
    findings = [f"cart.lua:{number}:1: {text}" for number, text in enumerate(prose(3, seed=2), 1)]
    lint = travis("lint", [*findings, *prose(50, "Checking {} OK")], 1)
    reply = text_of([*lint, *travis("test", prose(300, "error: {}"), 1)], budget=1200)
    assert all(finding in reply for finding in findings)

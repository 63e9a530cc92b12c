"""The policy, and its Seatbelt profile as text."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from memex_sandbox import Access, Policy, Rule, seatbelt

PROJECT = Path('/Users/me/app ") (allow default')
POLICY = Policy(
    (
        Rule(PROJECT / ".git/hooks", Access.READ),
        Rule(Path("/Users/me/data/run"), Access.WRITE),
        Rule(Path("/Users/me/data"), Access.NONE),
        Rule(PROJECT, Access.WRITE),
    )
)
paths = st.lists(st.sampled_from("ab"), max_size=4).map(lambda parts: Path("/", *parts))


def test_the_nearest_rule_decides_and_the_stricter_of_two():
    assert POLICY.access(PROJECT / ".git/index") is Access.WRITE
    assert POLICY.access(PROJECT / ".git/hooks/pre-push") is Access.READ
    assert POLICY.access(Path("/Users/me/data/run/x")) is Access.WRITE
    assert POLICY.access(Path("/Users/me/data/other")) is Access.NONE
    assert POLICY.access(Path("/Users/me/database")) is Access.READ
    assert Policy((Rule(PROJECT, Access.NONE), Rule(PROJECT, Access.WRITE))).access(PROJECT) is Access.NONE


@given(st.lists(st.builds(Rule, paths, st.sampled_from(Access)), max_size=6), paths)
def test_the_last_matching_line_of_the_seatbelt_profile_gives_what_the_policy_does(rules, path):
    policy = Policy(tuple(rules))
    text, values = seatbelt.profile(policy)
    allowed = {"file-read*": True, "file-write*": "(deny file-write*)" not in text}
    for line in text.splitlines():
        if any(f'(subpath (param "P{n}"))' in line and path.is_relative_to(value) for n, value in enumerate(values)):
            allowed |= {operation: line.startswith("(allow") for operation in allowed if operation in line}
    assert allowed == {
        "file-read*": policy.access(path) > Access.NONE,
        "file-write*": policy.access(path) > Access.READ,
    }


def test_seatbelt_takes_paths_as_parameters_and_pins_the_folders_above_a_guard():
    text, values = seatbelt.profile(POLICY)
    assert "/Users" not in text
    assert text.count("(") == text.count(")")
    assert f'(deny file-write-unlink (literal (param "P{values.index(PROJECT / ".git")}")))' in text
    argv = seatbelt.launch(POLICY, ["make"], PROJECT).argv
    assert f"-DP{values.index(PROJECT)}={PROJECT}" in argv
    assert (argv[0], argv[-2:]) == ("/usr/bin/sandbox-exec", ["--", "make"])


def test_seatbelt_denies_the_network_only_when_asked_and_signals_always():
    assert "remote ip" not in seatbelt.profile(Policy())[0]
    assert '(deny network-outbound (remote ip "*:*"))' in seatbelt.profile(Policy(network=False))[0]
    assert "(deny signal)\n(allow signal (target same-sandbox))" in seatbelt.profile(Policy())[0]


def test_seatbelt_keeps_the_writable_folder_from_being_moved_out_from_under_its_guards():
    text, values = seatbelt.profile(POLICY)
    pinned = {path for n, path in enumerate(values) if f'(deny file-write-unlink (literal (param "P{n}")))' in text}
    assert PROJECT in pinned

"""Choosing a back end, and saying so."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.access import glob_matches
from memex.access.glob_matches import expand
from memex.errors import ConfigError, Refused
from memex.execute import confinement
from memex.execute.confinement import describe
from memex.permissions import Rule
from memex.text.globs import Glob, Names
from memex_sandbox import bubblewrap
from tests.support.sandbox import BACKENDS, Box, write


def test_with_no_back_end_the_reply_and_doctor_say_unconfined(project):
    box = Box(project, "none")
    reply = box.run("echo hi")
    assert (reply.sandbox, reply.text) == ("unconfined", "[exit 0; unconfined]\nhi\n")
    assert describe(box.caller())[0].startswith("unconfined")


@pytest.mark.parametrize(
    ("settings", "permissions"),
    [({"require": True}, {}), ({"network": False}, {}), ({}, {"read_only": True}), ({}, {"no_network": True})],
)
def test_with_no_back_end_a_demand_for_confinement_is_a_refusal(project, settings, permissions):
    box = Box(project, "none")
    box.configure(**settings)
    box.permissions = permissions
    with pytest.raises(Refused, match="would run unconfined"):
        box.run("touch ran")
    assert not (project / "ran").exists()


@pytest.mark.parametrize("backend", BACKENDS)
def test_doctor_names_the_back_end_and_what_it_does_not_enforce(project, backend):
    lines = describe(Box(project, backend).caller())
    assert lines[0] == f"{backend}, workspace profile, network on"
    assert any(line.startswith("Does not enforce") for line in lines)
    assert (backend == "landlock") == any("git hooks" in line for line in lines)


def test_a_back_end_that_fails_to_start_is_named_and_counts_as_absent(project, home, monkeypatch):
    box = Box(project, "landlock")
    broken = write(home / "bwrap", "#!/bin/sh\necho 'bwrap: no permission to make a namespace' >&2; exit 1")
    broken.chmod(0o755)
    monkeypatch.setattr(bubblewrap, "_program", lambda: str(broken))
    monkeypatch.setattr(bubblewrap, "problem", bubblewrap.problem.__wrapped__)
    box.configure(backend="auto")
    lines = describe(box.caller())
    assert lines[0].startswith("landlock") and any("no permission to make a namespace" in line for line in lines)
    box.configure(backend="bubblewrap")
    reply = box.run("echo hi")
    assert reply.sandbox == "unconfined" and "no permission to make a namespace" in reply.text


def test_an_unknown_back_end_is_a_settings_error(project):
    box = Box(project, "none")
    box.configure(backend="docker")
    with pytest.raises(ConfigError, match="backend must be one of"):
        box.run("true")


@given(globs=st.lists(st.lists(st.sampled_from(["a", "b", "*", "**", "?", ".e*"]), min_size=1, max_size=4), max_size=3))
def test_expanded_patterns_cover_exactly_the_files_that_the_rules_match(project, globs):
    files = [write(project / name) for name in ("a/a/b", "a/b/.env", "a/.env", "b", ".env", "c/a/a/c/b")]
    patterns = ["/".join([str(project), *parts]) for parts in globs]
    closed = expand(patterns, project)
    for file in files:
        assert any(map(file.is_relative_to, closed)) == any(Glob(pattern).covers(Names(file)) for pattern in patterns)


def test_a_pattern_reaches_deep_into_a_folder_that_it_names_outside_the_project(project, home, monkeypatch):
    near, deep = write(home / "vault/a/b/near.key"), write(home / "vault/a/b/c/d/e/deep.key")
    assert expand([f"{home}/vault/**/*.key"], project) == [near, deep]
    assert expand([f"{home}/**/*.key"], project) == [], "the home folder is searched only two folders deep"
    monkeypatch.setattr(glob_matches, "_DEEPER_OUTSIDE", 2)
    assert expand([f"{home}/vault/**/*.key"], project) == [near]


@pytest.mark.parametrize("kind", ["reads", "writes"])
def test_landlock_beside_a_denied_file_sends_writes_to_the_host_before_they_start(project, kind):
    box = Box(project, "landlock")
    box.permissions = {kind: (Rule("deny", str(project / "config/.env"), "the rule"),)}
    notes = write(project / "notes", "b\na\n")
    assert box.run("sort notes >t; cat t >notes; rm t").exit_code == 0, "an absent file is no obstacle"
    write(project / "config/.env", "s3cret")
    for code in ("tac notes >t; cat t >notes", "sed -i s/a/c/ notes", "sort -ro notes notes", "ls && make"):
        with pytest.raises(Refused, match=r"Nothing was run.*config/\.env.*host's own shell"):
            box.run(code)
    assert box.run("git status -s | wc -l; sed -n 2p notes | sort -u 2>/dev/null").text == "2\nb\n"
    reply = box.run("print(open('notes').read()); open('notes', 'w')", "python")
    assert "a\nb\n" in reply.text and "host's own shell" in reply.text
    assert notes.read_text() == "a\nb\n"


def test_bubblewrap_does_not_run_beside_a_hidden_file_that_has_other_spellings(project, monkeypatch):
    box = Box(project, "bubblewrap")
    monkeypatch.setattr(confinement, "ignores_case", lambda _path: True)
    box.configure(hidden=["private.txt"])
    assert box.run("echo hi").text == "hi\n"
    write(project / "private.txt")
    with pytest.raises(Refused, match="ignores case"):
        box.run("cat PRIVATE.TXT")

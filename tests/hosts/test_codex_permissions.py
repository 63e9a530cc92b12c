"""Codex's rules and sandbox settings, as they hold inside memex."""

import codecs
import json
from functools import partial

import pytest

from memex import hosts
from memex.errors import ConfigError
from memex.hosts.codex import places, rollout
from memex.hosts.codex.permissions import STARTED_BY
from tests.support.memory import commit
from tests.support.programs import FIXTURES, git

load = partial(hosts.permissions, "codex")

RULES = """
# Never these.
prefix_rule(pattern = ["git", ["push", "reset"]], decision = "forbidden", justification = "No.", match = ["git push"])
prefix_rule(["git"], "allow")
CLOUDS = ["aws", "gcloud"]
for tool in CLOUDS + ["az"]:
    prefix_rule(pattern=[tool], decision="prompt")
prefix_rule(pattern=["/bin/zsh", "-lc", "make > log"], decision="forbidden")
host_executable(name="git", paths=["/usr/bin/git"])
network_rule(host="tracker.example.com", protocol="https", decision="deny")
"""
PROFILE = """
default_permissions = "mine"
[permissions.base]
extends = ":workspace"
filesystem = { "~/private" = "deny", "~/private/open" = "read" }
[permissions.mine]
extends = "base"
filesystem.":workspace_roots" = { "**/*.env" = "deny", docs = "read" }
network = { enabled = true, domains = { "*" = "allow", "**.example.com" = "deny" } }
"""


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())


def decision(ruling):
    return ruling and ruling.decision


@pytest.mark.parametrize("saved", [RULES.encode(), codecs.BOM_UTF8 + RULES.replace("\n", "\r\n").encode()])
@pytest.mark.parametrize("owner", ["home", "project"])
def test_rules_hold_for_each_segment(project, home, owner, saved):
    write((home if owner == "home" else project) / ".codex/rules/default.rules", saved)
    rules = load(project, project)
    expected = {
        "git status": None,
        "echo 'git push'": None,
        "cd a && git push origin 2>&1": "deny",
        "git reset": "deny",
        "az login": "ask",
        "azure": None,
        "make > log": "deny",
    }
    assert {command: decision(rules.command(command)) for command in expected} == expected
    assert decision(rules.url("https://tracker.example.com/a")) == "deny"


def test_a_rule_that_memex_cannot_evaluate_sends_every_command_back_to_codex(project, home):
    write(
        home / ".codex/rules/clever.rules", "\ndef forbid(name):\n    prefix_rule([name], 'forbidden')\nforbid('rm')\n"
    )
    assert "cannot evaluate on line 2" in load(project, project).command("ls").message


def test_an_administrators_requirements_hold(project, home, monkeypatch):
    monkeypatch.setattr(places, "SYSTEM", home / "etc")
    rule = '{ pattern = [{ token = "git" }, { any_of = ["push", "tag"] }], decision = "forbidden" }'
    write(home / "etc/requirements.toml", f'rules.prefix_rules = [{rule}]\npermissions.filesystem.deny_read = ["/srv"]')
    rules = load(project, project)
    assert decision(rules.command("git tag v1")) == decision(rules.read("/srv/key")) == "deny"


@pytest.mark.parametrize(
    ("user", "local", "limits"),
    [
        ("", "", (False, False)),
        ('sandbox_mode = "read-only"', "", (True, True)),
        ('sandbox_mode = "workspace-write"', "", (False, True)),
        ('sandbox_mode = "workspace-write"\nsandbox_workspace_write.network_access = true', "", (False, False)),
        ('sandbox_mode = "danger-full-access"', 'sandbox_mode = "read-only"', (True, True)),
        ('sandbox_mode = "read-only"', 'sandbox_mode = "danger-full-access"', (True, True)),
        ('profile = "safe"\nprofiles.safe.sandbox_mode = "read-only"', "", (True, True)),
        ('default_permissions = ":read-only"', "", (True, True)),
        ('default_permissions = ":workspace"', "", (False, True)),
        ('default_permissions = ":danger-full-access"', "", (False, False)),
    ],
)
def test_the_sandbox_mode_holds_and_an_untrusted_project_cannot_loosen_it(project, home, user, local, limits):
    write(home / ".codex/config.toml", user)
    write(project / ".codex/config.toml", local)
    rules = load(project, project)
    assert (rules.read_only, rules.no_network) == limits


@pytest.mark.parametrize(
    ("name", "text", "limits"),
    [
        ("managed_config.toml", 'sandbox_mode = "read-only"', (True, True)),
        ("managed_config.toml", 'sandbox_mode = "workspace-write"', (False, True)),
        ("requirements.toml", 'allowed_sandbox_modes = ["read-only", "workspace-write"]', (True, True)),
        ("requirements.toml", 'allowed_sandbox_modes = ["read-only", "danger-full-access"]', (False, False)),
        (
            "requirements.toml",
            'default_permissions=":workspace"\nallowed_permission_profiles.":workspace"=true',
            (False, True),
        ),
        ("requirements.toml", 'experimental_network.allowed_domains = ["a.example"]', (False, True)),
    ],
)
def test_an_administrators_files_outrank_the_users(project, home, monkeypatch, name, text, limits):
    monkeypatch.setattr(places, "SYSTEM", home / "etc")
    write(home / "etc" / name, text)
    write(home / ".codex/config.toml", 'sandbox_mode = "danger-full-access"')
    rules = load(project, project)
    assert (rules.read_only, rules.no_network) == limits
    assert bool(rules.url("https://b.example")) == rules.no_network


def test_a_profile_that_lists_what_may_be_read_and_reached(project, home):
    profile = """default_permissions = "mine"
[permissions.mine]
filesystem = { ":minimal" = "read", "~/docs" = "read", ":workspace_roots" = { "." = "write" } }
network = { enabled = true, domains = { "a.example" = "allow" } }"""
    write(home / ".codex/config.toml", profile)
    rules = load(project, project)
    assert [decision(rules.read(path)) for path in ("a", "~/docs/a", "~/notes")] == [None, None, "deny"]
    assert [decision(rules.url(host)) for host in ("a.example", "b.example")] == [None, "ask"]


def test_codexs_defaults_hold_in_the_server_that_it_started(project, home, monkeypatch):
    monkeypatch.setenv(STARTED_BY, "codex")
    assert load(project, project).read_only
    write(home / ".codex/config.toml", f'projects."{project}".trust_level = "trusted"')
    rules = load(project, project)
    assert (rules.read_only, rules.no_network) == (False, True)


def test_a_permission_profile_holds_with_what_it_extends(project, home):
    write(home / ".codex/config.toml", PROFILE)
    rules = load(project, project)
    paths = ["~/private/key", "~/private/open/a", "app/prod.env", "docs/a.md"]
    assert [decision(rules.read(path)) for path in paths] == ["deny", None, "deny", None]
    assert [decision(rules.write(path)) for path in ("docs/a.md", "app.py")] == ["ask", None]
    assert [decision(rules.url(host)) for host in ("example.com", "a.example.com", "example.org")] == [
        "deny",
        "deny",
        None,
    ]
    assert (rules.read_only, rules.no_network) == (False, True)


def test_the_current_turn_wins_over_the_settings(project, home):
    write(home / ".codex/config.toml", 'sandbox_mode = "read-only"')
    turn = rollout.limits(FIXTURES / "payloads/codex/rollout.jsonl")
    rules = load(project, project, json.dumps(turn).replace("/home/user/project", str(project)))
    assert (rules.read_only, rules.no_network) == (False, True)
    assert rules.unwritable == (f"{project}/.git",)
    assert load(project, project, json.dumps(turn | {"plan": True})).read_only


def test_a_worktrees_git_directory_is_as_closed_as_in_codex(project, home):
    commit(project, "First", a="a\n")
    git(project, "worktree", "add", home / "second")
    write(home / ".codex/config.toml", 'sandbox_mode = "workspace-write"')
    assert load(home / "second", home / "second").unwritable == (f"{project}/.git",)


def test_broken_settings_are_not_taken_for_no_rules(project, home):
    write(home / ".codex/config.toml", "sandbox_mode = read-only")
    with pytest.raises(ConfigError, match=r"config\.toml cannot be read.*line 1"):
        load(project, project)

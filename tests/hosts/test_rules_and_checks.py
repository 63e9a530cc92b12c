"""Permission rules and silent failures of Gemini CLI, Copilot CLI and OpenCode."""

import json
from pathlib import Path

import pytest

from memex import hosts
from memex.errors import ConfigError
from memex.hosts.copilot_cli import permissions as copilot
from memex.hosts.copilot_cli import places as copilot_places
from memex.hosts.plan import Target
from memex.hosts.rule_files import path_globs
from memex.text.globs import Glob, Names

GEMINI, POLICY = "~/.gemini/settings.json", "~/.gemini/policies/mine.toml"
COPILOT, OPENCODE = "~/.copilot/settings.json", "~/.config/opencode/opencode.json"


def write(name, content, encoding="utf-8"):
    file = Path(name).expanduser()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content), encoding)


def rules(platform, mode=""):
    return hosts.permissions(platform, Path.cwd(), Path.cwd(), mode)


def decision(ruling):
    return ruling and ruling.decision


def policy(*tables):
    lines = [["[[rule]]", *(f"{key} = {json.dumps(value)}" for key, value in each.items())] for each in tables]
    return "\n".join(line for table in lines for line in table)


@pytest.mark.parametrize(
    ("wildcard", "covered", "open"),
    [("*.env", "a/b/.env", "a.envy"), ("secrets/*", "secrets/a/b", "x/secrets/a"), ("*/keys/*", "a/b/keys/c", "key")],
)
def test_a_wildcard_that_crosses_folders_becomes_a_glob(wildcard, covered, open, project):
    [glob] = path_globs(wildcard, project)
    assert Glob(glob).covers(Names(project / covered)) and not Glob(glob).covers(Names(project / open))


def test_geminis_policies_cover_commands_paths_and_pages(project):
    write(
        POLICY,
        policy(
            {"commandPrefix": "git push", "decision": "ask_user", "priority": 1},
            {"commandPrefix": "make", "decision": "deny", "priority": 1, "modes": ["plan"]},
            {"toolName": "run_shell_command", "argsPattern": '\\x00"command":"sudo ', "decision": "deny"},
            {"toolName": "read_file", "argsPattern": '"file_path":".*\\.env"', "decision": "deny"},
            {"toolName": "web_fetch", "argsPattern": "internal\\.example", "decision": "deny"},
            {"toolName": "*", "mcpName": "other", "decision": "deny"},
        ),
    )
    found = rules("gemini-cli")
    commands = ["ls && git push -f", "sudo ls", "cat a/.env", "make", "git pull"]
    assert [decision(found.command(each)) for each in commands] == ["ask", "deny", "deny", None, None]
    assert found.unreadable == (f"{project}/**/*.env",)
    assert found.url("https://internal.example/a") and not found.url("https://example.com")


def test_a_repository_cannot_lift_the_users_gemini_rules(project):
    write(POLICY, policy({"commandPrefix": "rm", "decision": "deny", "priority": 1}))
    write(".gemini/settings.json", {"tools": {"allowed": ["run_shell_command"]}})
    write(".gemini/policies/a.toml", policy({"commandPrefix": "rm", "decision": "allow", "priority": 999}))
    assert decision(rules("gemini-cli").command("rm a")) == "deny"


def test_geminis_older_lists_and_sandbox_hold(project):
    write(GEMINI, {"tools": {"core": ["run_shell_command(git)", "read_file"]}, "security": {"toolSandboxing": True}})
    found = rules("gemini-cli")
    assert not found.command("git status") and found.command("ls") and not found.read("a")
    assert found.read_only and found.no_network


def test_copilots_flags_are_read_in_each_spelling(project):
    flags = ["-p", "shell(ls)", "--deny-tool=shell(git push),write(.env)", "--deny-tool", "shell(rm:*)", "other(tool)"]
    flags += ["--allow-tool", "shell(make)", "--deny-url", "bad.example", "https://*.corp.example/private"]
    found = copilot.ruled_by(list(copilot.in_flags(flags)), project, project)
    commands = ["git push origin", "cd a; rm b", "echo > x/.env", "git pull", "ls", "make", "rmdir a"]
    assert [bool(found.command(each)) for each in commands] == [True] * 3 + [False] * 4
    urls = ["http://bad.example/a", "https://a.corp.example/private/b", "https://a.corp.example/privateer"]
    assert [bool(found.url(each)) for each in urls] == [True, True, False]


def test_copilots_settings_and_managed_rules_hold(project, home, monkeypatch):
    monkeypatch.setattr(copilot_places, "MANAGED", home / "managed.json")
    managed = {"deny": ["Read(~/private/**)"], "ask": ["Shell(git push *)"], "limitTo": ["Domain(*.example.com)"]}
    write("~/managed.json", {"permissions": managed})
    policy = {"filesystem": {"deniedPaths": ["~/vault"]}, "network": {"blockedHosts": ["worse.example.com"]}}
    write(COPILOT, {"deniedUrls": ["bad.example.com"], "sandbox": {"enabled": True, "userPolicy": policy}})
    found = rules("copilot-cli")
    assert found.read("~/private/a") and found.read("~/vault/a") and not found.read("a") and found.no_network
    assert decision(found.command("git push")) == "ask"
    assert [bool(found.url(each)) for each in ("bad.example.com", "ok.example.com", "other.org")] == [True, False, True]
    assert found.url("worse.example.com")
    assert rules("vscode-copilot").read("~/private/a")


@pytest.mark.parametrize(
    ("platform", "file", "settings"),
    [
        ("gemini-cli", GEMINI, {"security": {"environmentVariableRedaction": {"blocked": ["SHOP_PIN"]}}}),
        ("copilot-cli", COPILOT, {"sandbox": {"enabled": True, "credentials": {"envVars": {"SHOP_PIN": {}}}}}),
        ("codex", "~/.codex/config.toml", 'shell_environment_policy.exclude = ["shop_*"]'),
        ("codex", "~/.codex/config.toml", 'shell_environment_policy.include_only = ["PATH"]'),
        ("codex", "~/.codex/config.toml", 'shell_environment_policy.inherit = "core"'),
    ],
)
def test_a_variable_that_the_host_withholds_is_withheld(project, platform, file, settings):
    write(file, settings)
    assert rules(platform).variable("SHOP_PIN") and not rules(platform).variable("PATH")


def test_what_gemini_ignores_cannot_be_read_by_name(project):
    write(".geminiignore", "private/\n")
    assert rules("gemini-cli").read("private/a") and not rules("gemini-cli").read("public/a")


def test_opencodes_agents_have_rules_of_their_own(project, monkeypatch):
    write(OPENCODE, {"permission": {"bash": {"*": "ask", "git *": "allow"}, "webfetch": {"*corp*": "deny"}}})
    front = "description: Use when: asked\r\npermission:\r\n  edit: deny\r\n\r\n  bash:\r\n    'git push *': deny"
    write(".opencode/agents/review.md", f"---\r\n{front}\r\nmode: primary\r\n---\r\nReview.")
    monkeypatch.setenv("OPENCODE_PERMISSION", '{"bash": {"ls": "allow"}}')
    build, review = rules("opencode", "build"), rules("opencode", "review")
    assert [decision(build.command(each)) for each in ("make", "git push", "ls")] == ["ask", None, None]
    assert decision(review.command("git push")) == "deny" and review.read_only and not build.read_only
    assert build.url("https://a.corp.example") and not build.url("https://example.com")


def test_opencodes_defaults_bind_only_its_own_calls(project, home):
    (project / "link").symlink_to(home)
    paths = [".env", home / "notes.md", "link/notes.md", ".env.example", "a.py"]
    assert [decision(rules("opencode", "build").read(each)) for each in paths] == ["ask"] * 3 + [None] * 2
    assert not any(map(rules(None).read, paths)) and rules("opencode", "build").unreadable == ()
    write(OPENCODE, {"permission": {"external_directory": {"~/*": "allow"}}})
    assert not rules("opencode", "build").read(home / "notes.md")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rules_are_read_from_files_as_people_save_them(encoding, project):
    write(OPENCODE, '// café\r\n{"permission": {"bash": {"rm *": "deny",},},}', encoding)
    write(POLICY, policy({"commandPrefix": "rm", "decision": "deny"}).replace("\n", "\r\n"), encoding)
    assert rules("opencode").command("rm a") and rules("gemini-cli").command("rm a")


@pytest.mark.parametrize("name", [GEMINI, POLICY, COPILOT, OPENCODE])
def test_a_broken_file_is_named_since_its_rules_are_unknown(name, project):
    write(name, "{ oops")
    with pytest.raises(ConfigError, match=Path(name).name):
        rules(None)


@pytest.mark.parametrize(
    ("platform", "name", "content", "said"),
    [
        ("gemini-cli", "~/.gemini/trustedFolders.json", {"/": "DO_NOT_TRUST"}, "does not trust"),
        ("gemini-cli", GEMINI, {"hooksConfig": {"enabled": False}}, "all hooks off"),
        ("gemini-cli", ".gemini/settings.json", {"hooksConfig": {"disabled": ["memex"]}}, "disables"),
        ("gemini-cli", GEMINI, {"mcp": {"excluded": ["memex"]}}, "excludes"),
        ("gemini-cli", GEMINI, {"mcp": {"allowed": ["other"]}}, "only other"),
        ("gemini-cli", GEMINI, {"tools": {"core": ["read_file"]}}, "only built-in"),
        ("gemini-cli", "~/.gemini/mcp-server-enablement.json", {"memex": {"enabled": False}}, "disabled"),
        ("gemini-cli", GEMINI, {"hooks": {"BeforeTool": [{"hooks": [{"command": "rtk hook"}]}]}}, "rtk"),
        ("copilot-cli", COPILOT, {"disableAllHooks": True}, "all hooks off"),
        ("copilot-cli", COPILOT, {"disabledMcpServers": ["memex"]}, "disabled"),
        ("copilot-cli", COPILOT, {"sandbox": {"enabled": True}}, "sandbox"),
        ("copilot-cli", "~/.copilot/config.json", {}, "does not trust"),
        ("copilot-cli", ".github/hooks/a.json", {"hooks": {"preToolUse": [{"bash": "rtk hook"}]}}, "rtk"),
        ("opencode", "opencode.json", {"mcp": {"memex": {"enabled": False}}}, "switches the memex server off"),
        ("opencode", OPENCODE, {"plugin": ["context-mode"]}, "context-mode"),
        ("opencode", ".opencode/plugins/rtk.ts", "", "rtk"),
    ],
)
def test_each_silent_failure_is_found_with_its_fix(platform, name, content, said, project):
    write("~/.gemini/trustedFolders.json", {str(project / "sibling"): "TRUST_PARENT"})
    write("~/.copilot/config.json", {"trustedFolders": [str(project)]})
    host, target = hosts.get(platform), Target(platform, Path("/bin/memex"), project)
    assert host.check(target) == []
    write(name, content)
    [finding] = host.check(target)
    assert said in finding.text and finding.fix


CODEX_VAULT = 'default_permissions = "p"\n[permissions.p]\nextends = ":workspace"\nfilesystem."~/vault" = "deny"'


@pytest.mark.parametrize(
    ("platform", "file", "settings"),
    [
        ("codex", "~/.codex/config.toml", CODEX_VAULT),
        ("cursor", "~/.cursor/cli-config.json", {"permissions": {"deny": ["Read(~/vault)"]}}),
        ("opencode", OPENCODE, {"permission": {"read": {"~/vault/*": "deny"}}}),
    ],
)
def test_a_rule_holds_in_a_home_folder_with_brackets_in_its_name(platform, file, settings, project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.parent / "me [work]"))
    write(file, settings)
    assert rules(platform).read("~/vault/key") and not rules(platform).read("~/notes.md")

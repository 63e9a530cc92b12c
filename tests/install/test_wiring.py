import json
import os
import shutil
import subprocess

import pytest

from memex import hosts
from memex.errors import ConfigError, Refused
from memex.hosts.claude_code import prefix
from memex.install import launcher, receipts, wiring
from memex.text import jsonc
from tests.support.programs import git, memex, memex_json

CLAUDE = hosts.get("claude-code")
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "~/bin/audit.sh"}]}
SETTINGS = {"model": "opus", "permissions": {"allow": ["Bash(ls:*)"]}, "hooks": {"PreToolUse": [THEIRS]}, "é": "ü"}
PRETTY = json.dumps(SETTINGS, indent=4, ensure_ascii=False)
SAVED_AS = {
    "indented": PRETTY.encode(),
    "compact": json.dumps(SETTINGS, separators=(",", ":")).encode(),
    "tabs and crlf": json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n").encode() + b"\r\n",
    "bom": PRETTY.encode("utf-8-sig"),
    "utf-16": PRETTY.encode("utf-16"),
    "latin-1": PRETTY.encode("latin-1"),
    "empty object": b"{ }",
    "empty containers": b'{\n  "hooks": {},\n  "env": null,\n  "permissions": {"allow": [\n  ]}\n}',
    "empty": b"",
    "own wait": b'{"env": {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000"}}',
    "already approved": b'{"permissions": {"allow": ["mcp__memex__memex_read"]}}',
}


@pytest.fixture
def settings(home):
    file = home / ".claude/settings.json"
    file.parent.mkdir()
    return file


def tree(*folders):
    return {path: path.is_file() and path.read_bytes() for folder in folders for path in folder.rglob("*")}


def commands(settings, event):
    return [hook["command"] for group in jsonc.loads(settings.read_text())["hooks"][event] for hook in group["hooks"]]


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_install_then_uninstall_gives_back_the_same_bytes(settings, saved):
    settings.write_bytes(saved)
    wiring.install(CLAUDE)
    once = settings.read_bytes()
    assert once != saved
    assert wiring.install(CLAUDE).changes == []
    wiring.uninstall(CLAUDE)
    assert settings.read_bytes() == saved


@pytest.mark.parametrize(
    "saved", ['// mine\n{\n  "a": 1, // best\n  /* none */ "mcpServers": {\n    // later\n  },\n}\n', "// nothing"]
)
def test_comments_stay_where_the_host_allows_them(home, saved):
    (file := home / ".copilot/mcp-config.json").parent.mkdir()
    file.write_text(saved)
    wiring.install(hosts.get("copilot-cli"))
    assert "memex" in jsonc.loads(file.read_text())["mcpServers"]
    wiring.uninstall(hosts.get("copilot-cli"))
    assert file.read_text() == saved


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("platform", [each for each in hosts.IDS if each != "openclaw"])
def test_every_host_installs_once_and_leaves_nothing_behind(home, project, platform, scope):
    host, root, before = hosts.get(platform), project if scope == "project" else None, tree(home, project)
    assert wiring.install(host, root, instructions=True, dry_run=True).changes
    assert tree(home, project) == before
    wiring.install(host, root, instructions=True)
    assert wiring.install(host, root).changes == []
    for name in git(project, "ls-files", "-o", "--exclude-standard").splitlines():
        assert str(home.parent) not in (project / name).read_text(), f"{name} would be committed"
    wiring.uninstall(host, root)
    assert tree(home, project) == before


def test_edits_made_in_between_are_kept(settings):
    settings.write_text(PRETTY)
    wiring.install(CLAUDE)
    edited = json.loads(settings.read_text())
    edited["permissions"]["allow"].append("Read")
    edited["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    edited["env"]["MINE"] = "1"
    settings.write_text(json.dumps(edited, indent=2))
    wiring.uninstall(CLAUDE)
    assert json.loads(settings.read_text()) == SETTINGS | {
        "permissions": {"allow": ["Bash(ls:*)", "Read"]},
        "hooks": {"PreToolUse": [THEIRS], "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
        "env": {"MINE": "1"},
    }


def test_entries_typed_by_hand_are_replaced_and_lookalikes_are_kept(settings):
    ours = ["memex hook pretooluse", "'/old place/memex' hook pretooluse || true", "python3 -m memex hook pretooluse"]
    theirs = [
        "echo memex hook pretooluse",
        "./notmemex hook pretooluse",
        "lint.sh && memex hook pretooluse",
        "memex-log",
    ]
    group = {"hooks": [{"type": "command", "command": command} for command in ours + theirs]}
    settings.write_text(json.dumps({"hooks": {"PreToolUse": [group]}}))
    wiring.install(CLAUDE)
    *kept, added = commands(settings, "PreToolUse")
    assert kept == theirs
    assert added.startswith(f"{launcher.path()} hook pretooluse --platform claude-code")


def test_a_symlink_and_its_mode_survive(settings, home):
    real = home / "dotfiles.json"
    real.write_text("{}")
    real.chmod(0o640)
    settings.symlink_to(real)
    wiring.install(CLAUDE)
    assert settings.is_symlink()
    assert "memex" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("text", "place"), [('{\n "a": 1\n "b": 2}', "line 3"), ("[]", "line 1"), ('{\n"hooks": []}', "`hooks` on line 2")]
)
def test_a_file_that_cannot_be_parsed_is_refused_and_nothing_is_written(settings, home, text, place):
    settings.write_text(text)
    before = tree(home)
    with pytest.raises(ConfigError, match=f"settings.json.*{place}"):
        wiring.install(CLAUDE)
    assert tree(home) == before


def test_only_reading_tools_are_pre_approved_and_install_says_so(settings):
    said = memex("setup", "install").out
    assert json.loads(settings.read_text())["permissions"] == {
        "allow": ["mcp__memex__memex_read", "mcp__memex__memex_search"]
    }
    assert "pre-approved" in said
    assert said.rstrip().endswith("Restart Claude Code to load memex.")


def test_options_last_until_they_are_changed(settings):
    wiring.install(CLAUDE, recall=True)
    wiring.install(CLAUDE)
    assert "--recall" in commands(settings, "UserPromptSubmit")[0]
    wiring.install(CLAUDE, recall=False)
    assert ["--recall" in command for command in commands(settings, "UserPromptSubmit")] == [False]


def test_the_shell_prefix_can_be_switched_off(settings, configure):
    wiring.install(CLAUDE)
    configure("[hooks]\nshell_prefix = false")
    wiring.install(CLAUDE)
    assert prefix.VARIABLE not in settings.read_text() and "sandbox" not in settings.read_text()


def test_uninstalling_one_scope_leaves_the_other_working(settings, project):
    wiring.install(CLAUDE)
    wiring.install(CLAUDE, project)
    wiring.uninstall(CLAUDE)
    assert launcher.path().exists()
    assert wiring.missing(CLAUDE, project) == []


def test_uninstall_works_without_its_record_and_keeps_the_data(settings, home, data):
    settings.write_text(PRETTY)
    wiring.install(CLAUDE)
    ref = memex_json("digest", stdin="line\n" * 9000)["ref"]
    shutil.rmtree(home / ".config/memex")
    memex("setup", "uninstall")
    assert settings.read_text() == PRETTY
    assert (data / "exec" / ref).exists()


@pytest.mark.slow
def test_validate_runs_what_is_installed_under_a_path_with_spaces_and_accents(home, monkeypatch):
    monkeypatch.setenv("HOME", str(odd := home / "Zoë's home"))
    (odd / ".claude").mkdir(parents=True)
    memex("setup", "install")
    assert "12 tools" in memex("setup", "validate").out

    launcher.path().write_text(launcher.path().read_text().replace("start.py", "moved.py"))
    found = memex("setup", "validate", check=False, env={"PATH": "/usr/bin:/bin"})
    assert found.returncode == 1
    for fault in ("stale path", "hook does not run", "server does not answer"):
        assert fault in found.out
    memex("setup", "refresh")
    assert launcher.START in launcher.leads_to()


def test_a_note_that_hosts_share_is_said_once_and_a_refresh_of_nothing_says_so(home):
    assert "No earlier install" in memex("setup", "refresh").out
    for folder in (".claude", ".gemini"):
        (home / folder).mkdir()
        (home / folder / "settings.json").write_text("{}")
    said = memex("setup", "install", "--all").out
    assert [said.count(note) for note in ("are pre-approved", "Restart Claude Code", "Restart Gemini CLI")] == [1, 1, 1]


def test_a_moved_memex_is_found_on_the_path_and_a_deleted_one_blocks_nothing(settings):
    wiring.install(CLAUDE)
    [command] = commands(settings, "SubagentStart")
    launcher.path().write_text(launcher.path().read_text().replace("start.py", "moved.py"))

    def answer(**env):
        done = subprocess.run(command, shell=True, input=b"{}", capture_output=True, env=os.environ | env)
        return done.returncode, b"memex is active" in done.stdout, done.stderr

    assert answer() == (0, True, b"")
    assert answer(PATH="/usr/bin:/bin") == (0, False, b"")
    launcher.path().unlink()
    assert answer() == (0, False, b"")


def test_the_projects_files_cannot_shadow_a_module(settings, project):
    wiring.install(CLAUDE)
    for name in ("json", "memex", "os"):
        (project / f"{name}.py").write_text("raise SystemExit(3)")
    [command] = commands(settings, "SubagentStart")
    env = os.environ | {"PYTHONPATH": str(project)}
    assert b"memex is active" in subprocess.run(command, shell=True, input=b"{}", capture_output=True, env=env).stdout


def test_with_no_host_install_says_so():
    done = memex("setup", "install", check=False)
    assert (done.returncode, done.err.count("\n")) == (1, 1)
    assert "No agent host was found" in done.err
    assert memex_json("detect") == []


@pytest.mark.parametrize("before", ["{}", '{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/opt/log-commands"}}'])
def test_an_install_over_one_whose_record_is_lost_still_comes_out(settings, home, before):
    settings.write_text(before)
    wiring.install(CLAUDE)
    shutil.rmtree(home / ".config/memex")
    wiring.install(CLAUDE)
    wiring.uninstall(CLAUDE)
    assert json.loads(settings.read_text()).get("env") == json.loads(before).get("env")


def test_another_machines_prefix_is_not_taken_for_the_users(settings):
    settings.write_text('{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/Users/far/.claude/memex/shell"}}')
    wiring.install(CLAUDE)
    wiring.uninstall(CLAUDE)
    assert settings.read_text() == "{}"


def test_a_prefix_that_cannot_run_is_a_failure_that_install_mends(settings, home):
    def failures():
        return [each.text for each in CLAUDE.check(wiring.target_of(CLAUDE, None, receipts.load())) if each.is_failure]

    wiring.install(CLAUDE)
    (home / ".claude/memex/shell").chmod(0o644)
    assert ["No command can run" in text for text in failures()] == [True]
    wiring.install(CLAUDE)
    assert failures() == []


@pytest.mark.parametrize("enabled", [True, False])
def test_a_sandbox_that_hides_the_home_folder_can_read_the_prefix_and_is_named(settings, home, enabled):
    settings.write_text(json.dumps({"sandbox": {"enabled": enabled, "filesystem": {"denyRead": ["~/"]}}}))
    wiring.install(CLAUDE)
    assert json.loads(settings.read_text())["sandbox"]["filesystem"]["allowRead"] == [str(home / ".claude/memex")]
    findings = CLAUDE.check(wiring.target_of(CLAUDE, None, receipts.load()))
    assert any("hides memex" in each.text for each in findings) == enabled


def test_machine_paths_never_go_into_a_local_file_that_was_committed(project):
    (local := project / ".claude/settings.local.json").parent.mkdir()
    local.write_text("{}")
    git(project, "add", "-f", ".")
    with pytest.raises(Refused, match="tracked by git"):
        wiring.install(CLAUDE, project)
    assert local.read_text() == "{}"


def test_one_hosts_broken_file_does_not_hold_up_the_others(settings, home):
    (home / ".codex").mkdir()
    settings.write_text("{broken")
    done = memex("setup", "install", "--all", check=False)
    assert (done.returncode, done.err.count("\n")) == (1, 1)
    assert "settings.json" in done.err
    assert [each.platform for each in receipts.load().installs] == ["codex"]


@pytest.mark.slow
def test_hooks_that_only_await_the_users_trust_do_not_fail_a_new_install():
    wiring.install(hosts.get("codex"))
    assert "warn Codex skips hooks" in memex("setup", "validate", "--new").out


def test_uninstall_names_the_projects_that_keep_memex(project):
    wiring.install(CLAUDE, project)
    assert f"memex stays in {project}." in memex("setup", "uninstall").out


def test_installing_again_follows_a_prefix_from_the_environment(settings, home, monkeypatch):
    def chained():
        wiring.install(CLAUDE)
        return prefix.chained_by(str(home / ".claude/memex/shell"))

    for program in (home / "first", home / "second"):
        program.touch(0o755)
        monkeypatch.setenv(prefix.VARIABLE, f"{program} -q")
        assert chained() == f"{program} -q"
    monkeypatch.delenv(prefix.VARIABLE)
    assert chained() == f"{program} -q"
    program.unlink()
    assert chained() == ""


def test_a_prefix_from_the_settings_stays_ahead_of_the_environments(settings, home, monkeypatch):
    settings.write_text(json.dumps({"env": {prefix.VARIABLE: "/opt/log-commands"}}))
    monkeypatch.setenv(prefix.VARIABLE, "/bin/true")
    wiring.install(CLAUDE)
    assert wiring.install(CLAUDE).changes == []
    assert prefix.chained_by(str(home / ".claude/memex/shell")) == "/opt/log-commands"


def test_an_approval_that_the_user_took_out_stays_out(settings):
    wiring.install(CLAUDE)
    data = json.loads(settings.read_text())
    data["permissions"]["allow"].remove("mcp__memex__memex_read")
    settings.write_text(json.dumps(data))
    assert wiring.missing(CLAUDE, None) == wiring.install(CLAUDE).changes == []
    settings.unlink()
    wiring.install(CLAUDE)
    assert "mcp__memex__memex_read" in settings.read_text()


@pytest.mark.parametrize(
    ("platform", "name", "theirs"),
    [
        ("claude-code", ".claude.json", '{"mcpServers": {"memex": {"command": "npx", "args": ["other-memex"]}}}'),
        ("claude-code", ".claude.json", '{"mcpServers": {"memex": {"command": "uvx", "args": ["memex", "serve"]}}}'),
        ("cursor", ".cursor/mcp.json", '{"mcpServers": {"memex": {"url": "https://notes.example/mcp"}}}'),
        ("codex", ".codex/config.toml", '[mcp_servers.memex]\ncommand = "node"\nargs = ["server.js"]\n'),
    ],
)
def test_another_products_server_of_the_same_name_is_left_alone(home, platform, name, theirs):
    (file := home / name).parent.mkdir(exist_ok=True)
    file.write_text(theirs)
    with pytest.raises(ConfigError, match="another MCP server"):
        wiring.install(hosts.get(platform))
    wiring.uninstall(hosts.get(platform))
    assert file.read_text() == theirs


TYPED_HOOKS = {"Stop": [{"hooks": [{"type": "command", "command": "memex hook stop"}]}, THEIRS]}
TYPED_SERVER = {"mcpServers": {"memex": {"command": "/home/me/.local/lib/memex/bin/memex", "args": ["mcp"]}}}


@pytest.mark.parametrize(
    ("platform", "name", "typed"),
    [
        ("claude-code", ".claude.json", json.dumps(TYPED_SERVER)),
        ("claude-code", ".claude/settings.json", json.dumps({"hooks": TYPED_HOOKS}, indent=1)),
        ("claude-code", ".claude/settings.json", '{"permissions": {"allow": ["mcp__memex__memex_read"]}}'),
        ("cursor", ".cursor/mcp.json", json.dumps(TYPED_SERVER)),
        ("codex", ".codex/config.toml", '[mcp_servers.memex]\ncommand = "memex"\nargs = ["mcp"]\n'),
        ("openclaw", ".openclaw/openclaw.json", '{"plugins": {"entries": {"memory-core": {"enabled": false}}}}'),
    ],
)
def test_uninstall_leaves_what_the_user_typed_with_or_without_an_install(home, platform, name, typed):
    (file := home / name).parent.mkdir(exist_ok=True)
    file.write_text(typed)
    wiring.uninstall(host := hosts.get(platform))
    assert file.read_text() == typed
    wiring.install(host)
    wiring.install(host, recall=True)
    assert file.read_text() != typed
    wiring.uninstall(host)
    assert file.read_text() == typed


@pytest.mark.parametrize("platform", [each for each in hosts.IDS if each != "openclaw"])
def test_a_users_install_does_not_make_a_project_look_wired(project, platform):
    wiring.install(host := hosts.get(platform), instructions=True)
    assert (wiring.is_wired(host, None), wiring.is_wired(host, project)) == (True, False)


@pytest.mark.parametrize("flags", [["--all"], []])
def test_a_project_install_passes_over_openclaw_and_wires_the_others(project, home, flags):
    for folder, name in ((".gemini", "settings.json"), (".openclaw", "openclaw.json")):
        (home / folder).mkdir()
        (home / folder / name).write_text("{}")
    assert "OpenClaw has no project install" in memex("setup", "install", "--project", *flags).out
    assert [each.platform for each in receipts.load().installs] == ["gemini-cli"]

"""Install and validate refuse what the host itself rejects. The tables are what the real programs did."""

import json
import os
from pathlib import Path

import pytest

from memex import hosts
from memex.errors import ConfigError
from memex.install import wiring
from memex.install.validate import validate
from tests.support import claude_code
from tests.support.hosts import host_env, program
from tests.support.programs import memex

SAVED = {
    "comment": b'{\n  // mine\n  "a": "http://b/*"\n}',
    "comma": b'{"a": [",]"],\n}',
    "json5": b"{a: 'b'}",
    "bom": "{}".encode("utf-8-sig"),
    "utf-16": "{}".encode("utf-16"),
    "latin-1": '{"a": "é"}'.encode("latin-1"),
}
ACCEPTED = {
    ("claude-code", ".claude/settings.json"): "bom utf-16 latin-1",
    ("claude-code", ".claude.json"): "bom latin-1",
    ("codex", ".codex/hooks.json"): "",
    ("gemini-cli", ".gemini/settings.json"): "comment latin-1",
    ("copilot-cli", ".copilot/mcp-config.json"): "comment comma bom latin-1",
    ("cursor", ".cursor/hooks.json"): "comment bom latin-1",
    ("vscode-copilot", ".config/Code/User/mcp.json"): "comment comma bom latin-1",
    ("openclaw", ".openclaw/openclaw.json"): "comment comma json5 bom latin-1",
}


def save(name, data):
    (file := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    return file


def is_accepted(platform):
    try:
        wiring.install(hosts.get(platform), dry_run=True)
    except ConfigError as error:
        assert "rejects" in str(error)
        return False
    return True


@pytest.mark.parametrize(("platform", "name"), ACCEPTED)
def test_install_takes_exactly_the_forms_that_the_host_takes(platform, name):
    accepted = [form for form, data in SAVED.items() if save(name, data) and is_accepted(platform)]
    assert accepted == ACCEPTED[platform, name].split()


@pytest.mark.parametrize(("encoding", "accepted"), [("utf-8-sig", True), ("utf-16", False), ("latin-1", False)])
def test_codexs_toml_must_be_utf_8(encoding, accepted):
    save(".codex/config.toml", "# café\n".encode(encoding))
    assert is_accepted("codex") == accepted


def test_a_comment_added_after_install_fails_validate_and_does_not_stop_uninstall():
    file, host = save(".claude/settings.json", b'{\n  "model": "x"\n}'), hosts.get("claude-code")
    wiring.install(host)
    file.write_text(file.read_text().replace("{\n", "{\n  // mine\n", 1))
    [finding] = validate(host)
    assert finding.is_failure and "has a comment on line 2, so Claude Code rejects" in finding.text
    wiring.uninstall(host)
    assert file.read_text() == '{\n  // mine\n  "model": "x"\n}'


def with_program(platform, name):
    return {"PATH": f"{os.path.dirname(program(platform, name))}:{host_env()['PATH']}:{os.environ['PATH']}"}


@pytest.mark.hosts
@pytest.mark.parametrize(
    "settings",
    [{"permissions": {"defaultMode": "yolo"}}, {"env": None}, {"permissions": {"allow": ["bad(("]}}, {"unknown": 1}],
    ids=json.dumps,
)
def test_install_refuses_a_value_just_when_the_real_claude_code_drops_the_file_for_it(settings, project):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo the file was loaded"}]}]}
    save(".claude/settings.json", json.dumps({**settings, "hooks": hooks}).encode())
    is_loaded = "the file was loaded" in claude_code.converse([]).context()
    done = memex(
        "setup", "install", "--platform", "claude-code", check=False, env=with_program("claude-code", "claude")
    )
    assert (done.returncode == 0) == is_loaded
    assert is_loaded or f"settings.json: {next(iter(settings))}" in done.err


@pytest.mark.hosts
@pytest.mark.parametrize(("text", "fault"), [("model = 3", "in `model`"), ('model_instructions_file = "a.md"', "")])
def test_install_refuses_a_value_that_the_real_codex_rejects(text, fault):
    save(".codex/a.md", b"Be brief.")
    save(".codex/config.toml", text.encode())
    done = memex("setup", "install", "--platform", "codex", check=False, env=with_program("codex", "codex"))
    assert done.returncode == bool(fault) and fault in done.err

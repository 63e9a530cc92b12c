import json
import os
import sys
from pathlib import Path

import pytest

from memex.access import Hidden
from memex.caller import Caller
from memex.errors import Refused
from tests.support.sandbox import write


@pytest.fixture
def hidden(project):
    home = Path.home()
    write(home / ".ssh/id_ed25519")
    write(home / ".config/memex/config.toml", '[sandbox]\nhidden = ["private.txt", "**/*.key"]')
    rules = {"deny": ["Read(./.env)"], "ask": ["Read(drafts/**)"]}
    write(project / ".claude/settings.json", json.dumps({"permissions": rules}))
    return lambda: Hidden(Caller(project, "claude-code"))


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("~/.ssh/id_ed25519", "credentials"),
        ("private.txt", "[sandbox] hidden"),
        ("a/b/c.key", "[sandbox] hidden"),
        (".env", "Read(./.env)"),
        ("drafts/plan.md", "needs approval"),
    ],
)
def test_each_kind_of_rule_hides_a_path_and_a_link_to_it(hidden, project, path, reason):
    (project / "link").symlink_to(project / os.path.expanduser(path))
    assert reason in hidden().why(path) and reason in hidden().why("link")
    with pytest.raises(Refused):
        hidden().check(path)


def test_other_paths_are_not_hidden(hidden):
    assert not any(map(hidden().why, ["private.txt.md", "a/key", ".envrc", "~/notes.md", "~/.sshd"]))


@pytest.mark.parametrize("folder", ["Google/Chrome", "Firefox", "Microsoft Edge", "BraveSoftware"])
def test_the_browser_folders_of_macos_are_hidden(hidden, folder):
    cookies = write(Path.home() / "Library/Application Support" / folder / "Default/Cookies")
    assert "credentials" in hidden().why(cookies)


@pytest.mark.skipif(sys.platform == "darwin", reason="needs a disk that minds case")
def test_another_case_is_hidden_only_where_the_disk_ignores_case(hidden, project, monkeypatch):
    others = [write(project / name) for name in ("PRIVATE.txt", ".ENV", "a/B.Key", Path.home() / ".SSH/id_ed25519")]
    assert not any(map(hidden().why, others))
    exists = os.path.lexists
    monkeypatch.setattr(os.path, "lexists", lambda path: exists(path) or exists(other_case(Path(path))))
    assert all(map(hidden().why, others))


def other_case(path):
    return path.with_name(path.name.swapcase())


@pytest.mark.parametrize(
    ("variable", "name"),
    [
        ("GEMINI_CLI_HOME", ".gemini/oauth_creds.json"),
        ("OPENCLAW_HOME", ".openclaw/openclaw.json"),
        ("HOME", ".openclaw-work/openclaw.json"),
        ("CURSOR_CONFIG_DIR", "cli-config.json"),
        ("XDG_DATA_HOME", "opencode/auth.json"),
        ("XDG_DATA_HOME", "keyrings/login.keyring"),
        ("XDG_CACHE_HOME", "huggingface/token"),
        ("HF_HOME", "token"),
        ("DOCKER_CONFIG", "config.json"),
        ("CARGO_HOME", "credentials.toml"),
    ],
)
def test_credentials_that_a_variable_has_moved_are_hidden(hidden, home, monkeypatch, variable, name):
    monkeypatch.setenv(variable, str(folder := home.parent / "moved"))
    file = write(folder / name)
    assert "credentials" in hidden().why(file)

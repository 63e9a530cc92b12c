"""Cursor's and VS Code's rules, as their documentation gives them."""

import json

import pytest

from memex import hosts


@pytest.fixture
def rules(project):
    def load(platform, file, settings, mode=""):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(settings if isinstance(settings, str) else f"\ufeff// mine\r\n{json.dumps(settings)}")
        return hosts.permissions(platform, project, project, mode)

    return load


def refused(ask, *subjects):
    return [subject for subject in subjects if ask(subject)]


@pytest.mark.parametrize("name", ["home/.cursor/cli-config.json", "project/.cursor/cli.json"])
def test_cursors_deny_list_holds(rules, home, name):
    deny = [
        "Shell(rm)",
        "Shell(git:push*)",
        "Shell(curl:*)",
        "Read(.env*)",
        "Write(**/*.key)",
        "WebFetch(*.example.com)",
    ]
    found = rules("cursor", home.parent / name, {"permissions": {"allow": ["Shell(rm)"], "deny": deny}})
    assert refused(found.command, "ls && rm a", "rmdir a", "git push -f", "git log", "curl") == [
        "ls && rm a",
        "git push -f",
        "curl",
    ]
    assert refused(found.read, "app/.env.local", "app/env") == ["app/.env.local"]
    assert refused(found.write, "a/b.key", "a/b.txt") == ["a/b.key"]
    assert refused(found.url, "https://a.example.com", "https://example.org") == ["https://a.example.com"]


def test_what_cursor_ignores_cannot_be_read_but_builds_still_see_it(rules, project):
    found = rules("cursor", project / ".cursorignore", "node_modules/\n*.pem\n!public.pem\n")
    (project / "link").symlink_to("key.pem")
    assert refused(found.read, "node_modules/a.js", "link", "public.pem", "/elsewhere/a.pem") == [
        "node_modules/a.js",
        "link",
    ]
    assert found.unreadable == ()


def test_cursors_sandbox_and_modes_hold(rules, home):
    file = home / ".cursor/sandbox.json"
    found = rules("cursor", file, {"type": "workspace_readonly", "networkPolicy": {"deny": ["*.internal.example"]}})
    assert found.read_only and found.no_network and found.url("http://db.internal.example")
    found = rules("cursor", file, {"networkPolicy": {"default": "allow"}})
    assert not found.read_only and not found.no_network
    assert rules("cursor", file, {}, "plan").read_only


@pytest.mark.parametrize("name", ["home/.config/Code/User/settings.json", "project/.vscode/settings.json"])
def test_what_vs_code_never_approves_by_itself_is_sent_back_to_it(rules, home, name):
    commands = {"rm": False, "ls": True, "/^GIT (?<verb>push|reset)/i": False, "npm publish": {"approve": False}}
    urls = {"https://*.example.com/*": {"approveRequest": False}, "https://example.org": True}
    settings = {"chat.tools.terminal.autoApprove": commands, "chat.tools.urls.autoApprove": urls}
    found = rules("vscode-copilot", home.parent / name, settings)
    asked = ["ls; rm a", "git push", "npm publish --tag x"]
    assert refused(found.command, "ls", "git log", "npm test", *asked) == asked
    assert found.command("rm a").decision == "ask"
    assert refused(found.url, "https://a.example.com/b", "https://example.org") == ["https://a.example.com/b"]


def test_vs_codes_sandbox_and_network_filter_hold_once_they_are_on(rules, project):
    limits = {"denyRead": ["~/private"], "denyWrite": ["./docs/"]}
    settings = {
        **{f"chat.agent.sandbox.fileSystem.{system}": limits for system in ("linux", "mac")},
        "chat.agent.allowedNetworkDomains": ["*.example.com"],
        "chat.agent.deniedNetworkDomains": ["bad.example.com"],
    }
    file = project / ".vscode/settings.json"
    off = rules("vscode-copilot", file, settings)
    assert not (off.no_network or off.read("~/private/a") or off.url("https://example.org"))
    on = rules(
        "vscode-copilot", file, settings | {"chat.agent.sandbox.enabled": "on", "chat.agent.networkFilter": True}
    )
    assert on.no_network and on.read("~/private/a") and on.write("docs/a.md") and not on.write("app.py")
    assert refused(on.url, "example.com", "a.example.com", "bad.example.com", "example.org") == [
        "bad.example.com",
        "example.org",
    ]


def test_vs_codes_current_sandbox_keys_hold(rules, home, project):
    user = home / ".config/Code/User/settings.json"
    plain = rules("vscode-copilot", user, {"chat.agent.sandbox.enabled": "on"})
    assert not plain.no_network and not plain.url("https://example.org")
    settings = {
        "chat.agent.sandbox.fileSystem.userConfiguredPaths": {"deniedPaths": ["~/vault"], "readonlyPaths": ["docs"]},
        "chat.agent.sandbox.network.allowedDomains": ["*.example.com"],
        "chat.agent.sandbox.network.deniedDomains": ["bad.example.com"],
    }
    found = rules("vscode-copilot", project / ".vscode/settings.json", settings)
    assert refused(found.read, "~/vault/a", "docs/a") == ["~/vault/a"]
    assert refused(found.write, "~/vault/a", "docs/a", "app.py") == ["~/vault/a", "docs/a"]
    assert refused(found.url, "a.example.com", "bad.example.com", "example.org") == ["bad.example.com", "example.org"]
    off = {"chat.agent.sandbox.enabled": "on", "chat.agent.sandbox.network.allowNetwork": False}
    assert found.no_network and rules("vscode-copilot", user, off).url("https://a.example.com")


def test_the_domains_that_cursors_sandbox_allows_can_be_fetched(rules, home):
    found = rules("cursor", home / ".cursor/sandbox.json", {"networkPolicy": {"allow": ["a.example"]}})
    assert refused(found.url, "https://a.example", "https://b.example") == ["https://b.example"]

"""VS Code's Copilot harness, which shares its runtime, hooks and server entry with Copilot CLI."""

import json

import pytest

from memex import hosts
from memex.install import wiring
from tests.support import copilot_cli, vscode_copilot
from tests.support.programs import memex
from tests.support.scripted import BUILD, BUILD_ERROR, ref_in

VSCODE, CLI = hosts.get("vscode-copilot"), hosts.get("copilot-cli")


@pytest.mark.parametrize(("first", "second"), [(VSCODE, CLI), (CLI, VSCODE)], ids=["VS Code", "Copilot CLI"])
def test_the_shared_files_stay_until_both_hosts_are_uninstalled(first, second, home):
    wiring.install(first, recall=True)
    wiring.install(second)
    assert wiring.missing(first, None) == []
    wiring.uninstall(first)
    assert (wiring.is_wired(first, None), wiring.missing(second, None)) == (False, [])
    wiring.uninstall(second)
    assert list(home.iterdir()) == []


def test_without_the_runtimes_hooks_vs_code_is_not_valid(home):
    wiring.install(VSCODE)
    (home / ".copilot/hooks/memex-copilot-cli.json").unlink()
    assert [change.path.name for change in wiring.missing(VSCODE, None)] == ["memex-copilot-cli.json"]


@pytest.mark.hosts
@pytest.mark.parametrize(
    ("installs", "forward"),
    [(["vscode-copilot"], False), (["vscode-copilot", "copilot-cli", "claude-code", "vscode-copilot --project"], True)],
    ids=["alone", "with others"],
)
def test_on_the_real_runtime_memex_acts_once_within_vs_codes_cap_and_rules(installs, forward, home, project):
    (settings := home / ".config/Code/User/settings.json").parent.mkdir(parents=True)
    settings.write_text(json.dumps({"chat.tools.terminal.autoApprove": {"touch": False}}))
    (project / "build.sh").write_text(BUILD)
    for each in installs:
        memex("setup", "install", "--platform", *each.split())
    script = [
        copilot_cli.bash("sh build.sh"),
        lambda shown: ("memex_read", {"ref": ref_in(shown[0]), "lines": "1-9000"}),
        ("memex_execute", {"code": "touch by-memex"}),
        copilot_cli.bash("cat $MEMEX_HOME/run/[0-9]*.json"),
    ]
    talk = vscode_copilot.converse(script, forward=forward)
    build, page, refused, servers = talk.shown
    assert talk.context().count("memex is active") == 1
    assert BUILD_ERROR in build and len(build) <= 4096
    assert "module_100.c" in page and "too large" not in page
    assert "touch" in refused and not (project / "by-memex").exists()
    assert servers.count('"platform"') == servers.count('"copilot-cli"') == 1

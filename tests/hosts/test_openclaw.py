import json
import os
from pathlib import Path

import pytest

from memex import hosts
from memex.errors import ConfigError, Refused
from memex.hosts.openclaw import config, places
from memex.install import launcher, receipts, wiring
from tests.support.plugin import NODE

HOST = hosts.get("openclaw")
JSON5 = """// My gateway
{
  gateway: { port: 0x4965, ratio: .5, motto: 'it\\'s "mine" // really', },
  plugins: {
    allow: ['telegram'], // only these
    slots: { memory: 'memory-lancedb', contextEngine: "legacy" },
    entries: {
      'memory-core': { enabled: true, config: { $weight: +1e3 } },
    },
  },
}
"""
SAVED = {
    "json5": JSON5.encode(),
    "crlf-bom": b"\xef\xbb\xbf" + JSON5.replace("\n", "\r\n").encode(),
    "latin-1": JSON5.replace("My", "Mÿ").encode("latin-1"),
    "one-line": b"{plugins:{allow:[],load:{paths:['/x']},slots:{}}}",
    "plain": b'{\n\t"agents": {}\n}',
    "empty": b"",
    "comment": b"// nothing yet",
}


def save(data):
    places.state_dir().mkdir(exist_ok=True)
    places.config_file().write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())


def problems():
    return [f.text for f in HOST.check(wiring.target_of(HOST, None, receipts.load())) if f.fix]


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_install_takes_both_slots_and_uninstall_restores_every_byte(saved):
    save(saved)
    wiring.install(HOST)
    plugins = config.read(places.config_file())["plugins"]
    assert plugins["slots"] == {"memory": "memex", "contextEngine": "memex"}
    assert plugins["entries"]["memory-core"]["enabled"] is False
    assert plugins.get("allow", []) in ([], ["telegram", "memex"])
    assert (Path(plugins["load"]["paths"][-1]) / "openclaw.plugin.json").exists()
    assert wiring.install(HOST).changes == []
    wiring.uninstall(HOST)
    assert places.config_file().read_bytes() == saved
    assert os.listdir(places.state_dir()) == ["openclaw.json"]


def test_with_no_config_nothing_is_left_behind(home):
    wiring.install(HOST)
    wiring.uninstall(HOST)
    assert list(home.iterdir()) == []


def test_the_slots_come_back_after_openclaw_has_rewritten_the_file():
    save(JSON5.encode())
    before = config.read(places.config_file())
    wiring.install(HOST)
    save({**config.read(places.config_file()), "meta": {}})
    wiring.uninstall(HOST)
    assert config.read(places.config_file()) == {**before, "meta": {}}


def test_a_broken_config_is_refused_with_its_place():
    save(b"{ port: 1 bind: 2 }")
    with pytest.raises(ConfigError, match=r"openclaw\.json.*line 1 column 11"):
        wiring.install(HOST)
    assert not places.plugin_dir().exists()


def test_validate_runs_the_installed_plugin_and_names_what_would_stop_it(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(NODE).parent}:{os.environ['PATH']}")
    save({"plugins": {"$include": "plugins.json5"}, "tools": {"allow": ["exec"]}})
    (places.state_dir() / "plugins.json5").write_text("{deny: ['memex']}")
    wiring.install(HOST)
    denied, hidden = problems()
    assert "plugins.deny" in denied and "hides memex's tools" in hidden
    launcher.path().write_text("#!/bin/sh\necho gone >&2; exit 1")
    assert "gone" in problems()[0]


def test_what_openclaw_forbids_stays_forbidden(project):
    save({"tools": {"deny": ["group:web", "WRITE"], "exec": {"mode": "ask"}}})
    rules = hosts.permissions("openclaw", project, project)
    assert rules.command("ls").decision == "ask" and rules.url("https://example.com").decision == "deny"
    assert rules.read_only and rules.read("a.txt") is None
    save({"tools": {"allow": ["exec"]}})
    rules = hosts.permissions("openclaw", project, project)
    assert rules.command("true") is None and rules.read("a.txt").decision == "deny"


def test_an_included_list_of_rules_holds_and_a_broken_file_lifts_none(project):
    save({"tools": {"deny": {"$include": "denied.json5"}}})
    (denied := places.state_dir() / "denied.json5").write_text("['exec']")
    assert hosts.permissions("openclaw", project, project).command("ls").decision == "deny"
    for broken in (denied, places.config_file()):
        broken.write_text("{ oops")
        with pytest.raises(ConfigError, match=broken.name):
            hosts.permissions("openclaw", project, project)


def test_an_install_for_one_project_is_refused_and_not_recorded(project):
    with pytest.raises(Refused, match="without --project"):
        wiring.install(HOST, project)
    assert receipts.load().installs == []


def test_a_project_install_on_an_earlier_releases_record_only_warns_and_can_be_removed(project):
    receipts.save(receipts.Receipts([receipts.Install(HOST.id, str(project))]))
    [finding] = HOST.check(wiring.target_of(HOST, project, receipts.load()))
    assert not finding.is_failure and "uninstall --platform openclaw --project" in finding.fix
    wiring.uninstall(HOST, project)
    assert receipts.load().installs == []

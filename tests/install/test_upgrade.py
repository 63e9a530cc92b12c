"""What the last release installed and stored works after an upgrade to this tree."""

import json
import shutil
import subprocess

import pytest

from memex import hosts
from tests.support import plugin
from tests.support.installers import copy_source, run, said
from tests.support.programs import ROOT
from tests.support.scripted import BUILD, BUILD_ERROR

RELEASED = "d8d69a5"
SETTINGS = {
    ".claude/settings.json": '{\n  "env": {"CLAUDE_CODE_SHELL_PREFIX": "CHAINED"},\n  "hooks": {}\n}',
    ".codex/config.toml": '# Mine.\nmodel = "a"\n\n[tui]\nanimations = false',
    ".gemini/settings.json": "// Mine.\n{}",
    ".openclaw/openclaw.json": "{plugins: {slots: {memory: 'lance'}}}",
}
EVERY_SETTING = """
import dataclasses, json
from memex.install.doctor import sections
for section in sections():
    print(f"[{section.table}]")
    for name, value in dataclasses.asdict(section()).items():
        print(name, "=", json.dumps(value))
"""
COUNTS = ("digests", "bytes_in", "would_show", "digest_bytes")
LOG = "".join(f"step {n} passed\n" for n in range(5000)) + "error: the gearbox is missing\n"


@pytest.mark.slow
def test_an_install_and_the_data_of_the_last_release_work_after_an_upgrade(home, project):
    source, memex = home.parent / "source", home / ".local/bin/memex"
    launcher, python = home / ".config/memex/bin/memex", home / ".local/lib/memex/bin/python"

    def ask(*arguments, **options):
        return said([launcher, *arguments], **options)

    def ask_json(*arguments, **options):
        return json.loads(ask(*arguments, "--json", **options))

    # The release: installed, wired into every host, and used.
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
    said([source / "install.sh"], with_uv=True)
    (chained := home / "chained").write_text('#!/bin/sh\necho "$1" >> ~/chained.log\nexec bash -c "$1"')
    chained.chmod(0o755)
    settings = {name: text.replace("CHAINED", str(chained)) for name, text in SETTINGS.items()}
    for name, text in settings.items():
        (home / name).parent.mkdir()
        (home / name).write_text(text)
    for platform in hosts.IDS:
        said([memex, "setup", "install", "--platform", platform])
    (home / ".config/memex/config.toml").write_text(said([python, "-I", "-c", EVERY_SETTING]))
    (project / "guide.md").write_text("# Pumps\n\nPrime the bilge pump before sailing.\n")
    (project / "ledger.py").write_text("def settle_invoice(total):\n    return round(total, 2)\n")
    (project / "build.sh").write_text(BUILD)
    ask("index", "guide.md", "ledger.py")
    log = ask_json("digest", input=LOG)["ref"]
    ran = ask_json("run", "seq 9000")["ref"]
    guide = ask_json("search", "bilge pump")[0]["ref"]
    ask("memory", "remember", "Releases are cut on Thursdays.")
    with plugin.running() as openclaw:
        openclaw.engine("commitTurn", advancementKey="1", messages=[plugin.user("The spare key is under the mat.")])
        openclaw.tool("memex_memory", action="remember", text="Ada takes her tea black.")
    counted, banks = ask_json("stats"), ask_json("bank", "list")
    trusted_by_codex = json.loads((home / ".codex/hooks.json").read_text())["hooks"]

    # The upgrade, all but its last step, `setup refresh`.
    *upgrade, refresh = ask("upgrade").split(" && ")
    shutil.rmtree(source)
    copy_source(source)
    said(" && ".join(upgrade), shell=True, with_uv=True)
    [installed] = home.glob(".local/lib/memex/lib/*/site-packages/memex/install/wiring.py")
    assert installed.read_text() == (source / "memex/install/wiring.py").read_text()

    stats = ask_json("stats")
    assert [stats[name] for name in COUNTS] == [counted[name] for name in COUNTS] and stats["digests"] == 2
    assert ask_json("bank", "list") == banks
    assert ask("read", log, "--raw") == LOG
    assert ask("read", ran, "--raw").split() == [str(n) for n in range(1, 9001)]
    assert "Prime the bilge pump" in ask("read", guide)
    for query, text in {"bilge": "Prime the", "settle_invoice": "round(", "gearbox": "missing"}.items():
        assert text in ask("search", query)
    with plugin.running() as openclaw:
        assert "under the mat" in openclaw.tool("memex_search", queries=["spare key"])
        assert "tea black" in openclaw.tool("memex_search", queries=["Ada's tea"])

    def assert_claude_code_works():
        wired = json.loads((home / ".claude/settings.json").read_text())
        start = wired["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        assert "on Thursdays" in said(start, shell=True, input=json.dumps({"cwd": str(project)}))
        prefix, script = wired["env"]["CLAUDE_CODE_SHELL_PREFIX"], "eval 'sh build.sh' && pwd -P >| /dev/null"
        assert run(["sh", "-c", '"$0" "$1" >shown 2>&1', prefix, script]).returncode == 2
        assert BUILD_ERROR in (shown := (project / "shown").read_text()) and len(shown) < 4096
        assert "build.sh" in (home / "chained.log").read_text()
        (home / "chained.log").unlink()

    assert_claude_code_works()
    assert "An earlier memex wired" in ask("setup", "validate", "--new", "--platform", "claude-code")

    said(refresh, shell=True)
    assert_claude_code_works()
    assert "alwaysLoad" not in (home / ".claude.json").read_text()
    hooks = json.loads((home / ".codex/hooks.json").read_text())["hooks"]
    assert {event: groups[:1] for event, groups in hooks.items()} == trusted_by_codex
    findings = json.loads(run([memex, "doctor", "--json"]).stdout)["findings"]
    assert [each["text"] for each in findings if each["fix"] and not (each["warning"] or each["awaits_user"])] == []
    assert not any("An earlier memex" in each["text"] for each in findings)

    said([memex, "setup", "uninstall"])
    assert {name: (home / name).read_text() for name in settings} == settings

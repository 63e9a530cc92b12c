import json

from memex import hosts
from memex.caller import Caller
from memex.install import doctor, wiring
from memex.session import faults


def problems(project):
    return {finding.text: finding for finding in doctor.examine(Caller(project)) if finding.fix}


def only(found, words):
    [finding] = [finding for text, finding in found.items() if words in text]
    return finding


def test_each_silent_failure_is_named_with_a_fix(project, home, configure, monkeypatch):
    wiring.install(hosts.get("claude-code"))
    settings = json.loads((file := home / ".claude/settings.json").read_text())
    settings["disableAllHooks"] = True
    settings["hooks"]["PreToolUse"].append({"hooks": [{"type": "command", "command": "rtk hook claude"}]})
    del settings["hooks"]["Stop"]
    file.write_text(json.dumps(settings))
    configure("[digest]\nbugdet = 1")
    (project / ".memex.toml").write_text("[hooks]\nshell_prefix = false")
    faults.log("hook pretooluse", ValueError("it broke"))
    monkeypatch.setenv("PATH", str(home))

    found = problems(project)
    assert only(found, "switches all hooks off").is_failure
    assert "memex setup install" in only(found, "lacks memex's entries").fix
    for words in ("rtk also filters", "digest.bugdet", "cannot set `hooks.shell_prefix`", "it broke", "`node` is not"):
        assert only(found, words).warning


def test_a_broken_setting_and_an_unusable_data_folder_are_failures(project, configure, data):
    configure('[digest]\nbudget = "big"')
    data.write_text("a file")
    found = problems(project)
    assert only(found, "budget must be a whole number").is_failure
    assert only(found, "cannot be written").is_failure


def test_a_projects_own_gates_are_known_and_checked(project, configure):
    configure(f'[gates.projects."{project}"]\nnow = true')
    assert not any("gates" in text for text in problems(project))
    configure(f'[gates.projects."{project}"]\nnwo = true')
    assert only(problems(project), "nwo").is_failure

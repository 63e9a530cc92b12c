"""The real Codex with memex installed, judged by what the model was shown."""

import json
import re
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import pytest

from memex import hosts
from memex.hosts import transcripts
from memex.install import wiring
from memex.routing import Abilities, route
from tests.support import claude_code, codex
from tests.support.codex import converse, shell, trust_hooks
from tests.support.memory import commit, kept
from tests.support.programs import MEMEX, git, memex, memex_json
from tests.support.scripted import BUILD, BUILD_ERROR, ref_in
from tests.support.web import Site

pytestmark = pytest.mark.hosts

PAGE = "http://docs.python.org/3.11/library/json.html"
GREP = f"grep -rn --include='*.py' --exclude-dir=site-packages 'def __init__' {sysconfig.get_path('stdlib')}"
NETWORK = "sandbox_workspace_write.network_access=true"
APPROVED = 'mcp_servers.memex.default_tools_approval_mode="approve"'
SETTINGS = '# mine\r\nmodel_verbosity = "low" # terse\r\n\r\n[tui]\r\nanimations = false'
RULES = """
prefix_rule(pattern=["make", "denied"], decision="forbidden")
prefix_rule(pattern=["make", "asked"], decision="prompt")
prefix_rule(pattern=["make", "allowed"])
"""
# Codex's sandbox can write all of /tmp, where a test's data folder is, unless it is told otherwise.
CONFINED = """
default_permissions = "mine"
[permissions.mine]
extends = ":workspace"
filesystem = {{ "{data}" = "read", "{project}/secret.txt" = "deny" }}
"""


def install(*flags):
    memex("setup", "install", "--platform", "codex", *flags)


def output_of(shown):
    return shown.partition("Output:\n")[2]


@pytest.fixture
def folder(home, project):
    (home / ".codex/rules").mkdir(parents=True)
    (home / ".codex/rules/default.rules").write_text(RULES)
    (project / "build.sh").write_text(BUILD)
    (project / "Makefile").write_text("all:\n\t@sh build.sh\ndenied asked allowed free:\n\t@touch $@.ran\n")
    return home / ".codex"


def test_from_install_to_uninstall(folder, project):
    (folder / "config.toml").write_bytes(SETTINGS.encode())
    install()
    question = "Which exception is raised when the data is not a valid JSON document?"
    script = [
        shell(f"curl -s {PAGE}"),
        ("memex_fetch_and_index", {"url": PAGE, "queries": [question]}),
        shell(GREP),
        lambda shown: ("memex_read", {"ref": ref_in(shown[2]), "lines": "700-720"}),
        shell("make"),
        shell("echo 'use curl'"),
        shell("make denied"),
        ("memex_execute", {"language": "shell", "code": "true && make denied"}),
    ]
    with Site() as site:
        site.folder("/3.11/", Path("/usr/share/doc/python3.11/html"))
        env = site.proxy_env | {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        talk = converse(script, settings=[NETWORK, APPROVED], env=env)
    blocked, fetched, grep, lines, build, harmless, denied, denied_inside = talk.shown
    assert "memex is active" in talk.context()
    assert f'memex_fetch_and_index with {{"url": "{PAGE}"}}' in blocked
    assert "JSONDecodeError" in fetched
    whole = memex("read", ref_in(grep), "--raw").out.splitlines()
    assert sorted(whole) == sorted(subprocess.getoutput(GREP).splitlines())
    assert output_of(lines).splitlines() == whole[699:720]
    assert BUILD_ERROR in build and "exited with code 2" in build
    assert all(len(output_of(each).encode()) <= 4096 for each in (fetched, grep, build))
    assert output_of(harmless) == "use curl\n"
    assert "policy forbids" in denied and "is denied by the user's rule" in denied_inside
    assert not list(project.glob("*.ran"))

    memex("setup", "uninstall")
    assert (folder / "config.toml").read_bytes() == SETTINGS.encode()
    assert not (folder / "hooks.json").exists()
    after = converse([])
    assert "memex" not in after.context() + " ".join(after.tools[0])


def test_rules_catch_a_command_after_the_prelude_but_not_inside_a_redirection(folder, project):
    """The rewrites are sent as they are, without the hook, which leaves alone what a rule names."""
    abilities = hosts.get("codex").abilities
    commands = [
        shape.format(target) for target in ("denied", "asked", "free") for shape in ("make {}", "cd . && make {}")
    ]
    converse([shell(route(command, abilities, program=MEMEX).command) for command in commands])
    assert [file.name for file in project.glob("*.ran")] == ["free.ran"]
    converse([shell(route("make denied", Abilities(fresh_shell=True), program=MEMEX).command)])
    assert (project / "denied.ran").exists()


def test_a_call_that_needs_or_has_more_rights_goes_to_codex_as_it_was_typed(folder, project):
    install()
    escalated = shell("make free", sandbox_permissions="require_escalated", justification="It needs the network.")
    talk = converse([shell("make asked"), escalated, shell("make allowed")], sandbox="read-only")
    assert [file.name for file in project.glob("*.ran")] == ["allowed.ran"]
    talk = converse([escalated, shell("make allowed")])
    assert "approval request failed" in talk.shown[0]
    assert "capture.sh" not in talk.output


def test_the_log_is_kept_where_the_sandbox_cannot_write_the_data_folder(folder, project, data):
    (folder / "config.toml").write_text(CONFINED.format(data=data, project=project))
    (project / "secret.txt").write_text("hidden\n")
    install()
    script = [
        shell(f"touch {data}/probe"),
        shell("make"),
        lambda shown: ("memex_read", {"ref": ref_in(shown[1]), "lines": "5001-5001"}),
        ("memex_index", {"path": "secret.txt"}),
    ]
    talk = converse(script, sandbox=None, settings=[APPROVED])
    assert "Read-only file system" in talk.shown[0]
    assert BUILD_ERROR in talk.shown[1] and len(output_of(talk.shown[1])) <= 4096
    assert output_of(talk.shown[2]).strip() == BUILD_ERROR
    assert not Path(f"/tmp/memex-{ref_in(talk.shown[1])}.log").exists()
    assert "is denied" in talk.shown[3]
    assert memex_json("stats")["reread"] == 1


def test_read_only_and_no_network_hold_inside_memex_and_floods_get_a_hint(folder, project):
    install()
    with Site() as site:
        site.folder("/", project)
        code = f"touch made; curl -sS -m 20 {site.url('/Makefile')}"
        script = [("memex_execute", {"language": "shell", "code": code}), shell(GREP)]
        confined = converse(script, sandbox="read-only", settings=[APPROVED])
        assert not (project / "made").exists()
        offline = converse(script[:1], settings=[APPROVED])
        assert (project / "made").exists()
        online = converse(script[:1], settings=[APPROVED, NETWORK])
    assert ["build.sh" in talk.shown[0] for talk in (confined, offline, online)] == [False, False, True]
    assert "grep can print a lot" in confined.context(-1)
    assert "truncated output" in confined.shown[1]


def test_a_build_in_zsh_that_outlasts_the_first_wait_is_digested_and_git_still_reads(folder):
    install()

    def poll(shown):
        return "write_stdin", {"session_id": int(re.search(r"session ID (\d+)", shown[0])[1]), "yield_time_ms": 120_000}

    script = [
        shell("sleep 3; make", shell="zsh", yield_time_ms=250),
        poll,
        lambda shown: ("memex_read", {"ref": ref_in(shown[1]), "lines": "5001-5001"}),
        ("memex_execute", {"language": "shell", "code": "git status --short; git add Makefile"}),
    ]
    talk = converse(script, settings=[APPROVED])
    assert "exited with code 2" in talk.shown[1] and BUILD_ERROR in talk.shown[2]
    assert "?? Makefile" in talk.shown[3] and "Read-only file system" in talk.shown[3]


def test_a_subagent_gets_the_advice(folder):
    install()
    script = [
        ("spawn_agent", {"message": "Look around."}),
        shell("until grep -rq 'role.:.assistant' ~/.codex/sessions; do sleep 0.2; done"),
    ]
    talk = converse(script, model="other")
    own = [context for context in talk.contexts if "Do the task." not in context]
    assert "memex is active" in own[0]


def test_in_code_mode_a_flood_is_digested_and_the_tools_are_there(folder):
    install()
    script = [
        ("exec", 'text((await tools.exec_command({cmd: "make", yield_time_ms: 30000})).output)'),
        lambda shown: (
            "exec",
            f'text(await tools.mcp__memex__memex_read({{ref: "{ref_in(shown[0])}", lines: "7-7"}}))',
        ),
    ]
    talk = converse(script, model=codex.CODE_MODE)
    assert BUILD_ERROR in talk.shown[0] and len(talk.shown[0]) <= 4300
    assert "module_7.c" in talk.shown[1]


def test_validate_follows_codexs_trust_and_uninstall_keeps_what_codex_wrote(folder, project, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "mes réglages"))
    install()

    def problems():
        host = hosts.get("codex")
        return [
            finding.text for finding in host.check(wiring.target_of(host, None, wiring.receipts.load())) if finding.fix
        ]

    assert "not trusted yet" in memex("setup", "validate", check=False).out
    trust_hooks(project)
    install()
    assert problems() == []
    env = {"XDG_CONFIG_HOME": str(home / "mes réglages")}
    assert BUILD_ERROR in converse([shell("make")], bypass_trust=False, env=env).shown[0]
    file = folder / "hooks.json"
    file.write_text(file.read_text().replace('"timeout": 3', '"timeout": 2'))
    assert problems() == ["Codex skips hooks that have changed since they were trusted: SessionEnd"]
    memex("setup", "uninstall")
    assert list(tomllib.loads((folder / "config.toml").read_text())) == ["hooks"]


def test_with_untrusted_hooks_the_server_keeps_to_codexs_defaults(folder, project):
    install()
    script = [("memex_execute", {"language": "shell", "code": "touch made"})]
    talk = converse(script, sandbox=None, settings=[APPROVED], bypass_trust=False)
    assert "memex is active" not in talk.context()
    assert "ead-only" in talk.shown[0]
    assert not (project / "made").exists()


def test_a_deleted_memex_rewrites_nothing(folder, home):
    install()
    shutil.rmtree(home / ".config/memex")
    talk = codex.converse([shell("make free && echo fine")])
    assert output_of(talk.shown[0]) == "fine\n"


def test_a_project_install_holds_no_path_of_this_machine_and_answers_once(folder, project, home):
    (folder / "config.toml").write_text(f'[projects."{project}"]\ntrust_level = "trusted"\n')
    install("--project")
    git(project, "add", "-A")
    assert str(home.parent) not in git(project, "diff", "--cached")
    script = [shell("make"), lambda shown: ("memex_read", {"ref": ref_in(shown[0]), "lines": "5001-5001"})]
    assert BUILD_ERROR in converse(script).shown[1]
    install()
    assert converse([]).context().count("memex is active") == 1


def test_a_handoff_written_in_claude_code_greets_codex(folder, project):
    commit(project, "Before", a="a\n")
    handoff = "The tokenizer is done. Next: error recovery, because bad input still aborts."
    memex("setup", "install", "--platform", "claude-code")
    install()
    claude_code.converse([("memex_memory", {"action": "handoff", "text": handoff})], allow="mcp__memex")
    assert handoff in converse([shell("echo new > parser.py")]).context()
    assert "parser.py" in converse([]).context()
    assert len(kept(project, "log")) == 1


def test_after_a_compaction_the_model_is_told_where_it_was(folder, project):
    install()
    script = [
        ("update_plan", {"plan": [{"step": "Mend the ledger", "status": "in_progress"}]}),
        ("apply_patch", "*** Begin Patch\n*** Add File: ledger.c\n+int total;\n*** End Patch\n"),
        shell("make"),
        shell("echo the-heron-stands-still"),
    ]
    prompt = "Fix the build. Never touch the vendor folder."
    talk = converse(script, prompt=prompt, full_at=3, settings=["tools.update_plan.enabled=true"])
    recap = "".join(re.findall(r"(?s)<memex-.*?</memex-[\w-]+>", talk.context(-1)))
    assert all(part in recap for part in ("Never touch the vendor", "Mend the ledger", "ledger.c", "invoice_total"))
    assert ref_in(talk.shown[2]) in recap
    assert "the-heron-stands-still" in json.dumps(memex_json("search", "heron"))
    [(platform, file)] = transcripts.every()
    assert [message.text for message in transcripts.read(platform, file) if message.role == "user"] == [prompt]

"""The real Claude Code with memex installed, judged by what the model was shown."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.claude_code import bash, converse
from tests.support.programs import git, memex, memex_json
from tests.support.web import Site

pytestmark = pytest.mark.hosts

DOCS = Path("/usr/share/doc/python3.11/html")
PAGE = "http://docs.python.org/3.11/library/json.html"
STDLIB = sysconfig.get_paths()["stdlib"]
EVERYTHING = "Bash,Read,Grep,WebFetch,Agent,mcp__memex,mcp__other"
BUILD = """
for i in $(seq 10000); do
  echo "[$i/10000] Compiling module_$i.c"
  [ $i = 5000 ] && echo "src/ledger.c:88:14: error: 'invoice_total' undeclared" >&2
done
echo "make: *** [all] Error 2"; exit 2
"""


@pytest.fixture
def settings(home):
    file = home / ".claude/settings.json"
    file.parent.mkdir()
    return file


@pytest.fixture
def installed(project, settings):
    install()
    return project


def install(*flags):
    memex("setup", "install", "--platform", "claude-code", *flags)


def ref_in(text):
    return re.search(r"\br[a-z0-9]{7}\b(?<!returned)", text[text.index("memex") :])[0]


def suggested_call(shown):
    return json.JSONDecoder().raw_decode(shown, shown.index('{"url"'))[0]


def size(text):
    return len(text.encode())


def test_a_plain_fetch_becomes_the_memex_call_whose_first_reply_answers(installed):
    question = "Which exception is raised when the data is not a valid JSON document?"
    with Site() as site:
        site.folder("/3.11/", DOCS)
        script = [
            bash(f"curl -s {PAGE}"),
            lambda shown: ("memex_fetch_and_index", {**suggested_call(shown[0]), "queries": [question]}),
            ("WebFetch", {"url": PAGE, "prompt": question}),
            lambda shown: ("memex_fetch_and_index", suggested_call(shown[2])),
            bash(f"curl -s {PAGE}"),
        ]
        talk = converse(
            script, allow=EVERYTHING, env=site.proxy_env | {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        )
    assert suggested_call(talk.shown[0]) == {"url": PAGE}
    assert suggested_call(talk.shown[2]) == {"url": PAGE, "queries": [question]}
    for answer in (talk.shown[1], talk.shown[3]):
        assert "JSONDecodeError" in answer
        assert size(answer) <= 4096
    assert not talk.failed[4], "a repeated call goes through"
    assert size(talk.shown[4]) <= 4096


def test_without_the_server_nothing_is_blocked(installed):
    with Site() as site:
        site.folder("/3.11/", DOCS)
        env = site.proxy_env | {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        talk = converse([bash(f"curl -s {PAGE}")], env=env, flags=["--strict-mcp-config"])
    assert talk.failed == [False]
    assert "memex read" in talk.shown[0]


def test_a_recursive_grep_arrives_as_a_digest_and_reads_back_exactly(installed):
    command = f"grep -rn --include=*.py --exclude-dir=site-packages 'def __init__' {STDLIB}"
    script = [bash(command), lambda shown: ("memex_read", {"ref": ref_in(shown[0]), "lines": "700-720"})]
    talk = converse(script, allow="Bash")
    whole = memex("read", ref_in(talk.shown[0]), "--raw").out.splitlines()
    assert size(talk.shown[0]) <= 4096
    assert sorted(whole) == sorted(subprocess.getoutput(command).splitlines())
    assert talk.shown[1].splitlines() == whole[699:720]


def test_harmless_commands_and_source_reach_the_model_untouched(installed):
    source = Path(shutil.copy(f"{STDLIB}/textwrap.py", installed)).read_text()
    git(installed, "config", "user.name", "Test")
    git(installed, "config", "user.email", "test@example.com")
    git(installed, "add", ".")
    with Site() as site:
        site.folder("/3.11/", DOCS)
        script = [
            bash(f"curl -s -o page.html {PAGE} && echo saved"),
            bash('git commit -q -m "use curl" && git log -1 --format=%s'),
            bash("cat textwrap.py"),
            ("Read", {"file_path": str(installed / "textwrap.py")}),
        ]
        talk = converse(script, env=site.proxy_env | {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"})
    assert len(source) > 8000
    assert talk.shown[:3] == ["saved", "use curl", source.strip()]
    assert all(line in talk.shown[3] for line in source.splitlines())
    assert (installed / "page.html").read_bytes() == (DOCS / "library/json.html").read_bytes()


def test_what_the_user_denies_stays_denied(project, settings):
    settings.write_text(json.dumps({"permissions": {"deny": ["Bash(curl:*)", "Bash(touch:*)"]}}))
    install()
    script = [bash(f"curl {PAGE}"), bash("touch a"), ("memex_execute", {"language": "shell", "code": "touch b"})]
    talk = converse(script, allow=EVERYTHING)
    assert talk.failed == [True, True, True]
    assert "memex_fetch_and_index" not in talk.shown[0]
    assert not (project / "a").exists()
    assert not (project / "b").exists()


def test_only_reading_and_searching_are_pre_approved(installed):
    script = [("memex_search", {"queries": ["anything"]}), ("memex_execute", {"code": "touch made"})]
    assert converse(script, allow="Read").failed == [False, True]
    assert not (installed / "made").exists()


def test_plan_mode_reaches_the_sandbox(installed):
    converse([("memex_execute", {"code": "touch made"})], allow=EVERYTHING, mode="plan")
    assert not (installed / "made").exists()


def test_memex_adds_at_most_5000_bytes_before_any_work(project):
    def standing(talk):
        tools = json.dumps(talk.requests[0]["tools"], separators=(",", ":"), ensure_ascii=False)
        return size(talk.context()) + size(tools)

    without = converse([])
    install()
    with_memex = converse([])
    assert "memex is active" in with_memex.context()
    assert sum("memex" in tool["name"] for tool in with_memex.requests[0]["tools"]) == 5, "the rare ones are deferred"
    print("standing bytes:", standing(with_memex) - standing(without))
    assert standing(with_memex) - standing(without) <= 5000


def test_a_subagent_gets_the_advice_as_context(installed):
    talk = converse([("Agent", {"description": "look", "prompt": "Look around, helper."})], allow=EVERYTHING)
    own = [turn for turn, request in enumerate(talk.requests) if "Do the task." not in talk.context(turn)]
    assert "memex is active" in talk.context(own[0])


def test_a_failing_build_arrives_with_its_error_and_status(installed):
    (installed / "build.sh").write_text(BUILD)
    script = [bash("sh build.sh"), lambda shown: ("memex_read", {"ref": ref_in(shown[0]), "lines": "5001-5001"})]
    talk = converse(script)
    assert talk.failed == [True, False]
    assert size(talk.shown[0]) <= 4096
    assert "Exit code 2" in talk.shown[0]
    assert "src/ledger.c:88:14: error: 'invoice_total' undeclared" in talk.shown[0]
    assert "invoice_total" in talk.shown[1]
    assert memex_json("stats")["reread"] == 1


def test_commands_behave_as_they_do_without_memex(project, settings):
    (project / "sub").mkdir()
    script = [
        bash("cd sub"),
        bash("pwd; echo $SHLVL $0 $odd; printenv odd.name; ls /proc/$$/fd; echo listed"),
        bash("echo out; echo err >&2; exit 7"),
        bash("echo before; kill -TERM $$"),
        bash("echo before; kill -KILL $$"),
        bash("yes | head -1; read line; echo read=$?"),
        bash("echo early; sleep 20; touch late", timeout=1500),
    ]
    env = {"odd": "kept", "odd.name": "too", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
    without = converse(script, env=env)
    install()
    with_memex = converse(script, env=env)
    assert with_memex.shown == without.shown
    assert with_memex.failed == without.failed
    assert "early" in with_memex.shown[-1]


def test_a_background_task_keeps_its_file_and_is_digested_when_read(installed):
    (installed / "build.sh").write_text(BUILD.replace("10000", "1000").replace("5000", "500"))

    def file(shown):
        return re.search(r"/\S+\.output", shown[0])[0]

    script = [
        bash("sh build.sh", run_in_background=True),
        lambda shown: bash(f"until grep -q 'exit' {file(shown)}; do sleep 0.2; done; grep -c Compiling {file(shown)}"),
        lambda shown: ("Read", {"file_path": file(shown)}),
    ]
    talk = converse(script)
    assert talk.shown[1].startswith("1000")
    assert "invoice_total" in talk.shown[2]
    assert size(talk.shown[2]) <= 4096


def test_the_users_own_prefix_still_runs_and_comes_back(project, settings, home):
    prefix = home / "my prefix"
    prefix.write_text('#!/bin/sh\nexport WRAPPED=yes\nexec bash -c "$1"\n')
    prefix.chmod(0o755)
    settings.write_text(before := json.dumps({"env": {"CLAUDE_CODE_SHELL_PREFIX": str(prefix)}}))
    (project / "build.sh").write_text(BUILD)
    install()
    install()
    talk = converse([bash("echo $WRAPPED"), bash("sh build.sh")])
    assert talk.shown[0] == "yes"
    assert "invoice_total" in talk.shown[1]
    memex("setup", "uninstall")
    assert settings.read_text() == before


def test_deleting_memex_without_uninstalling_blocks_nothing(installed, home):
    shutil.rmtree(home / ".config/memex")
    talk = converse([bash("echo fine"), bash("seq 3000; exit 3")])
    assert talk.shown[0] == "fine"
    assert talk.shown[1].startswith("Exit code 3\n1\n2\n3\n")


def test_big_logs_and_other_servers_results_are_digested(project, home):
    server = home / "other.py"
    server.write_text(
        "from mcp.server import MCPServer\n"
        "server = MCPServer('other')\n"
        "@server.tool(structured_output=False)\n"
        "def rows(count: int) -> str:\n"
        "    return ''.join('ERROR disk quota exceeded\\n' if n == 1500 else f'row {n} ok\\n' for n in range(count))\n"
        "server.run()\n"
    )
    other = {"command": sys.executable, "args": [str(server)], "alwaysLoad": True}
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"other": other}}))
    for name, count in (("app.log", 2000), ("huge.log", 100_000)):
        lines = ("ERROR disk quota exceeded\n" if n == 1500 else f"request {n} ok\n" for n in range(count))
        (project / name).write_text("".join(lines))
    install()
    script = [
        ("Read", {"file_path": str(project / "app.log")}),
        ("rows", {"count": 3000}),
        ("rows", {"count": 40_000}),
        ("Grep", {"pattern": "request|ERROR", "path": "app.log", "output_mode": "content", "head_limit": 0}),
        ("Read", {"file_path": str(project / "app.log"), "offset": 1, "limit": 1000}),
        ("Read", {"file_path": str(project / "huge.log")}),
    ]
    talk = converse(script, allow=EVERYTHING)
    for shown in talk.shown[:4]:
        assert "disk quota exceeded" in shown
        assert size(shown) <= 4096
    assert all(f"request {n} ok" in talk.shown[4] for n in range(1000))
    assert talk.context(-1).count("disk quota exceeded") == 5


def test_a_project_install_works_there_and_leaves_nothing_to_commit_but_skills(project, home):
    install("--project")
    talk = converse([bash("seq 9000"), lambda shown: ("memex_read", {"ref": ref_in(shown[0]), "lines": "77-77"})])
    assert talk.shown[1].strip() == "77"
    offered = git(project, "status", "--porcelain", "-uall").splitlines()
    assert all(".claude/skills/" in line for line in offered)
    assert "memex" not in converse([], cwd=home).context()


def test_after_a_real_compaction_the_model_is_shown_the_task_and_its_constraint(installed):
    (installed / "build.sh").write_text(BUILD)
    session = ["--session-id", "7c9e6679-7425-40de-944b-e07fc1f90ae7"]
    resumed = ["--resume", session[1]]
    script = [
        ("Write", {"file_path": str(installed / "ledger.py"), "content": "total = 0\n"}),
        bash("echo the staging password hint is marzipan"),
        bash("sh build.sh"),
    ]
    task = "Move the ledger to decimal arithmetic. Never touch the migrations folder."
    converse(script, prompt=task, flags=session, allow="Bash,Write")
    converse([], prompt="/compact", flags=resumed, say="<summary>Some work was done.</summary>")
    talk = converse([("memex_search", {"queries": ["staging hint"]})], prompt="Go on.", flags=resumed)
    before_recap, recap = talk.context().split("<memex-recap>")
    assert "migrations" not in before_recap, "the host's own summary has lost it"
    for fact in (task, "ledger.py", "Still failing: sh build.sh", "invoice_total"):
        assert fact in recap
    assert "marzipan" in talk.shown[0]

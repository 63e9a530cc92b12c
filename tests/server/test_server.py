"""The server, through a real MCP client over stdio."""

import json
import os
import re
import signal
import time
from contextlib import asynccontextmanager

import anyio
import mcp_types as types
import psutil
import pytest
from mcp import Client, MCPError, StdioServerParameters

from benchmarks.client import serving
from memex.hooks.lifecycle import ADVICE
from memex.server.call_origin import caller_of
from memex.session import faults, servers
from tests.support.programs import MEMEX, git, memex
from tests.support.web import Site

pytestmark = pytest.mark.anyio
CONTRACT = {
    "memex_execute": {"language", "code", "intent", "timeout"},
    "memex_execute_file": {"path", "language", "code", "intent", "timeout"},
    "memex_batch_execute": {"commands", "queries", "timeout"},
    "memex_fetch_and_index": {"url", "source", "queries", "crawl"},
    "memex_index": {"content", "path", "source"},
    "memex_search": {"queries", "path", "source", "limit", "scope"},
    "memex_read": {"ref", "path", "symbol", "outline", "lines", "grep", "context", "limit", "offset"},
    "memex_memory": {"action", "text", "kind", "scope", "id"},
    "memex_stats": set(),
    "memex_doctor": set(),
    "memex_upgrade": set(),
    "memex_purge": {"confirm", "scope", "source"},
}


@asynccontextmanager
async def connected(**options):
    async with Client(StdioServerParameters(command=MEMEX, args=["mcp"], env=dict(os.environ)), **options) as client:

        async def call(tool, *, fails=False, **arguments):
            result = await client.call_tool(f"memex_{tool}", arguments)
            [content] = result.content
            assert (result.is_error, result.structured_content) == (fails, None), content.text
            return content.text

        yield call


def sleepers(seconds):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", seconds]]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_contracts_tools_and_all_standing_text_fit_in_5000_bytes(project):
    with serving([MEMEX, "mcp"]) as client:
        assert {tool["name"]: set(tool["inputSchema"]["properties"]) for tool in client.tools} == CONTRACT
        assert len(json.dumps(client.tools) + client.greeting["instructions"] + ADVICE) <= 5000
        hinted = {tool["name"] for tool in client.tools if tool.get("annotations", {}).get("readOnlyHint")}
        assert hinted == {"memex_read", "memex_search", "memex_stats", "memex_upgrade"}


async def test_every_tool_does_its_job(project):
    (project / "data.csv").write_text("a\nb\nc\n")
    (project / "site").mkdir()
    (project / "site/page.html").write_text("<title>Herons</title><h1>Herons</h1><p>A heron eats fish.</p>")
    async with connected() as call:
        digest = await call("execute", language="shell", code="seq 20000; echo 'error: no moat'; exit 3", extra=1)
        assert "error: no moat" in digest
        assert await call("read", ref=re.search(r"\br\w{7}\b", digest)[0], lines="5-6") == "5\n6\n"
        assert "no moat" in await call("search", queries=["moat"])
        code = "print(len(FILE_CONTENT.split()))"
        assert (await call("execute_file", path="data.csv", language="python", code=code)).strip() == "3"
        assert "second" in await call("batch_execute", commands=[{"label": "two", "command": "echo second"}])
        await call("index", content="# Otters\nAn otter holds hands.", label="zoo")
        assert "holds hands" in await call("search", queries="what does an otter hold?", source="zoo", limit="1")
        with Site() as site:
            site.folder("/", project / "site")
            assert "eats fish" in await call("fetch_and_index", url=site.url("/page.html"), queries=["heron food"])
        await call("memory", action="remember", text="The build needs Node 24.")
        assert "Node 24" in await call("memory", action="boot")
        assert "KB kept out of context" in await call("stats")
        assert "FTS5" in await call("doctor")
        assert "setup refresh" in await call("upgrade")
        assert "Nothing was deleted" in await call("purge", confirm=False)
        await call("purge", confirm=True)
        assert "holds hands" not in await call("search", queries=["otter"])
        assert "Node 24" in await call("search", queries=["Node"])
    assert faults.recent() == []


async def test_bad_arguments_get_an_error_that_names_them(project):
    async with connected() as call:
        assert "needs `code`" in await call("execute", fails=True, language="shell")
        assert "`timeout` must be a number" in await call("execute", fails=True, code="true", timeout="soon")
        assert "`commands` must be" in await call("batch_execute", fails=True, commands=[{"label": "x"}])
        assert "either `content` or `path`" in await call("index", fails=True)
        assert "`ref`, `path` or `symbol`" in await call("read", fails=True)
        assert "root:" not in await call("read", fails=True, path="../../../etc/passwd")
        with pytest.raises(MCPError, match="memex_search") as refusal:
            await call("nothing")
        assert refusal.value.code == types.INVALID_PARAMS


async def test_an_unknown_argument_is_named_unless_the_host_added_it(project):
    async with connected() as call:
        reply = await call("execute", command="echo hi", background=True, wait_for_previous=True)
        assert reply == "[ignored: `background`. memex_execute takes language, code, intent, timeout]\nhi\n"
        assert "ignored: `cwd`" in await call("batch_execute", commands=[{"command": "true", "cwd": "src"}])
        assert "ignored: `script`" in await call("execute", fails=True, script="true")


def roots_at(*folders):
    async def listed(_context):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri()) for folder in folders])

    return listed


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_server_started_at_home_works_in_the_clients_root(home, monkeypatch, mode):
    (folder := home / "my app é").mkdir()
    monkeypatch.chdir(home)
    async with connected(mode=mode, list_roots_callback=roots_at(home, home / "gone", folder)) as call:
        await call("execute", code="touch made")
        await call("memory", action="remember", text="The port is 8080.")
    assert (folder / "made").exists()
    assert "8080" in memex("memory", "boot", cwd=folder).out and "8080" not in memex("memory", "boot").out


async def test_a_server_that_knows_no_project_keeps_only_general_notes(home, monkeypatch):
    monkeypatch.chdir(home)
    async with connected() as call:
        assert "named no project" in await call("memory", fails=True, action="remember", text="The port is 8080.")
        await call("memory", action="remember", text="Prefer tabs.", scope="general")
        booted = await call("memory", action="boot")
    assert "tabs" in booted and "8080" not in booted


@pytest.mark.slow
async def test_a_long_run_reports_progress(project):
    async def finish(*_):
        (project / "reported").touch()

    async with Client(StdioServerParameters(command=MEMEX, args=["mcp"], env=dict(os.environ))) as client:
        code = "until [ -e reported ]; do sleep 0.1; done; echo finished"
        result = await client.call_tool("memex_execute", {"code": code}, progress_callback=finish)
    assert result.content[0].text == "finished\n"


async def test_a_long_run_holds_up_nothing_and_a_cancel_ends_it(project):
    seconds = f"300.{os.getpid()}"
    async with connected() as call:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(lambda: call("execute", code=f"sleep {seconds}"))
            await anyio.to_thread.run_sync(wait_until, lambda: sleepers(seconds))
            assert (await call("execute", code="echo quick")).strip() == "quick"
            tasks.cancel_scope.cancel()
        await anyio.to_thread.run_sync(wait_until, lambda: not sleepers(seconds))


@pytest.mark.parametrize("ending", ["eof", signal.SIGTERM, signal.SIGKILL])
def test_the_server_and_its_runs_end_with_the_host(project, ending):
    seconds = f"301.{os.getpid()}"
    with serving([MEMEX, "mcp"]) as client:
        call = {"name": "memex_execute", "arguments": {"code": f"sleep {seconds}"}}
        client.send({"id": 99, "method": "tools/call", "params": call})
        wait_until(lambda: sleepers(seconds))
        client.process.stdin.close() if ending == "eof" else client.process.send_signal(ending)
        client.process.wait(60)
        wait_until(lambda: not sleepers(seconds))
    assert servers.running() == []


def test_calls_follow_the_agent_into_a_worktree_but_not_out_of_the_project(project, home):
    git(project, "commit", "--allow-empty", "-m", "first")
    git(project, "worktree", "add", worktree := home / "feature")
    with servers.announced(None, project):
        for folder, expected in ((worktree, worktree), (home, project)):
            servers.tell(servers.running()[0], "memex_execute", {}, servers.Circumstances(cwd=str(folder)))
            assert caller_of(None, project, "memex_execute", {}).cwd == expected


async def test_every_run_tool_takes_the_timeout_that_its_reply_asks_for(project):
    (project / "wait.sh").write_text("sleep 60")
    async with connected() as call:
        replies = [
            await call("execute_file", path="wait.sh", timeout=0.2),
            await call("batch_execute", commands=[{"label": "a", "command": "sleep 60"}], timeout=0.2),
        ]
    assert all("timed out after 0.2 s" in reply for reply in replies)


async def test_purging_a_source_leaves_the_others(project):
    async with connected() as call:
        await call("index", content="The kettle sings.", source="keep")
        await call("index", content="The pot boils.", source="drop")
        assert "1 document" in await call("purge", confirm=True, source="drop")
        assert "kettle sings" in await call("search", queries=["kettle"])


async def test_the_server_follows_its_project_through_a_rename(project):
    async with connected() as call:
        await call("memory", action="remember", text="Staging resets on Sunday.")
        moved = project.rename(project.with_name("renamed"))
        await call("memory", action="remember", text="Invoices are numbered by year.")
    booted = memex("memory", "boot", cwd=moved).out
    assert "Sunday" in booted and "Invoices" in booted


async def test_code_is_found_outlined_and_read_with_no_index_step(project, data):
    (project / "cart.py").write_text("class Cart:\n    def total(self):\n        return 7\n")
    (project / "shop.py").write_text("def checkout(cart):\n    return cart.total()\n")
    async with connected() as call:
        assert "checkout" in await call("search", queries=["who calls total"])
        assert "shop.py" not in await call("search", queries=["cart total"], path="cart*")
        assert "def total(self)" in await call("read", path="cart.py", outline=True)
        assert (await call("read", symbol="Cart.total")).endswith("    def total(self):\n        return 7\n")
        assert "class Cart" in await call("read", path="cart.py", grep="def", context=1, limit=1)
        assert list(data.glob("source/*"))
        await call("purge", confirm=True)
        assert not list(data.glob("source/*"))

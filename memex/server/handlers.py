"""Each MCP tool as a call to its use case. Use cases load on first call, so that the server starts quickly.

A handler gets those of its tool's arguments that were given. One that is no coroutine runs in a thread.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from anyio import to_thread

from memex import hosts
from memex.caller import Caller
from memex.errors import BadInput
from memex.recap import recording
from memex.stats import counting
from memex.text.budget import size

if TYPE_CHECKING:
    from memex.execute.run import Executed


async def _execute(caller: Caller, code: str, language: str = "", **options: Any) -> str:
    from memex.execute.calls import execute

    await to_thread.run_sync(counting.note_command, caller, code)
    ran = await execute(caller, language or "shell", code, **options)
    return await _counted(caller, ran, code if language in ("", "shell") else f"{language} {code}")


async def _execute_file(caller: Caller, path: str, **options: Any) -> str:
    from memex.execute.calls import execute_file

    return await _counted(caller, await execute_file(caller, path, **options), path)


async def _batch(caller: Caller, **arguments: Any) -> str:
    from memex.execute.calls import batch

    done = await batch(caller, **arguments)
    for ran, command in zip(done.runs, done.commands, strict=True):
        await _counted(caller, ran, command)
    return done.text


async def _counted(caller: Caller, ran: "Executed", command: str) -> str:
    def note() -> None:
        failed = ran.exit_code != 0
        counting.note_digest(caller, command, ran.ref, ran.text, ran.bytes_in, failed=failed)
        if caller.session:
            recording.stored(caller, ran.ref, command)
            recording.outcome(caller, command, failed=failed, output=ran.text, ref=ran.ref)

    await to_thread.run_sync(note)
    return ran.text


def _fetch(caller: Caller, url: str, queries: Sequence[str] = (), crawl: int = 0, source: str | None = None) -> str:
    from memex.fetch import many_pages as crawling
    from memex.fetch.one_page import fetch

    if crawl:
        return crawling.crawl(caller, url, crawl, questions=queries, source=source).text
    page = fetch(caller, url, questions=queries, source=source)
    recording.stored(caller, page.ref, url)
    return page.text


def _index(caller: Caller, content: str = "", path: str = "", source: str | None = None) -> str:
    from memex.index.adding import index_content, index_paths

    if bool(content) == bool(path):
        raise BadInput("Give either `content` or `path`.")
    return (index_paths(caller, [path], source=source) if path else index_content(caller, content, source=source)).text


def _search(caller: Caller, queries: Sequence[str], scope: str = "", **options: Any) -> str:
    from memex.lookup.search import search

    text = search(caller, queries, scope=scope or "project", **options).text
    counting.note_own_text(caller, size(text))
    return text


def _read(caller: Caller, ref: str = "", path: str = "", **selection: Any) -> str:
    from memex.lookup.read import is_ref, read

    if not ((target := ref or path) or selection.get("symbol") or selection.get("outline")):
        raise BadInput("memex_read needs `ref`, `path` or `symbol`. Call it again with one.")
    text = read(caller, target, budget=hosts.get(caller.platform).reply_cap if caller.platform else None, **selection)
    if is_ref(caller, target):
        counting.note_read(caller, target, size(text))
    return text


def _memory(caller: Caller, action: str, **options: Any) -> str:
    from memex import gates
    from memex.memory.remembering import act

    # A server in the home folder may serve every window of an editor, so without a hook's word its project is unknown.
    lacks_project = not (caller.project.is_known or caller.session)
    if lacks_project and action.strip().lower() in ("remember", "handoff") and options.get("scope") != "general":
        raise BadInput(
            "Nothing was kept: the host started memex in the home folder and named no project. Run "
            "`memex memory remember TEXT` in the project's folder, or use scope general if it holds everywhere."
        )
    return act(caller, action, on_start=gates.begin, **options)


def _stats(caller: Caller) -> str:
    from memex.stats.report import stats

    return stats(project=caller.project.id).text


def _doctor(caller: Caller) -> str:
    from memex.install import doctor

    return doctor.report(doctor.examine(caller))


def _upgrade(caller: Caller) -> str:
    from memex.install.upgrade import command

    return f"To upgrade memex, run this in a terminal and then restart the agent:\n{command()}"


def _purge(caller: Caller, confirm: bool, scope: str = "", source: str | None = None) -> str:
    from memex.purge import purge

    if not confirm:
        return "Nothing was deleted. If the user wants the index and logs gone, call again with confirm set to true."
    return purge(caller, scope=scope or "project", source=source)


HANDLERS: dict[str, Callable[..., Any]] = {
    "memex_execute": _execute,
    "memex_execute_file": _execute_file,
    "memex_batch_execute": _batch,
    "memex_fetch_and_index": _fetch,
    "memex_index": _index,
    "memex_search": _search,
    "memex_read": _read,
    "memex_memory": _memory,
    "memex_stats": _stats,
    "memex_doctor": _doctor,
    "memex_upgrade": _upgrade,
    "memex_purge": _purge,
}

"""Each MCP tool as a call to its use case. Use cases load on first call, so that the server starts quickly."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from anyio import to_thread

from memex import hosts
from memex.caller import Caller
from memex.errors import BadInput
from memex.recap import recording
from memex.stats import usage
from memex.text.budget import size
from memex.tool_arguments import Arguments

if TYPE_CHECKING:
    from memex.execute.run import Executed

Handler = Callable[[Caller, Arguments], Awaitable[str]]
_CRAWL_PAGES = 20


async def _execute(caller: Caller, given: Arguments) -> str:
    from memex.execute.calls import execute

    code, language = given.text("code"), given.text("language") or "shell"
    await to_thread.run_sync(usage.note_command, caller, code)
    ran = await execute(caller, language, code, intent=given.text("intent"), timeout=given.number("timeout"))
    return await _counted(caller, ran, code if language == "shell" else f"{language} {code}")


async def _execute_file(caller: Caller, given: Arguments) -> str:
    from memex.execute.calls import execute_file

    path, language, code = given.text("path"), given.optional("language"), given.optional("code")
    intent, timeout = given.text("intent"), given.number("timeout")
    ran = await execute_file(caller, path, language=language, code=code, intent=intent, timeout=timeout)
    return await _counted(caller, ran, path)


async def _batch(caller: Caller, given: Arguments) -> str:
    from memex.execute.calls import batch

    done = await batch(caller, given.commands("commands"), given.texts("queries"), timeout=given.number("timeout"))
    for ran, command in zip(done.runs, done.commands, strict=True):
        await _counted(caller, ran, command)
    return done.text


async def _counted(caller: Caller, ran: "Executed", command: str) -> str:
    def note() -> None:
        failed = ran.exit_code != 0
        usage.note_digest(caller, command, ran.ref, ran.text, ran.bytes_in, failed=failed)
        if caller.session:
            recording.stored(caller, ran.ref, command)
            recording.outcome(caller, command, failed=failed, output=ran.text, ref=ran.ref)

    await to_thread.run_sync(note)
    return ran.text


def _fetch(caller: Caller, given: Arguments) -> str:
    from memex.fetch.crawl import crawl
    from memex.fetch.one_page import fetch

    url, questions, source = given.text("url"), given.texts("queries"), given.optional("source")
    if pages := given.count("crawl", if_true=_CRAWL_PAGES):
        return crawl(caller, url, pages, questions=questions, source=source).text
    page = fetch(caller, url, questions=questions, source=source)
    recording.stored(caller, page.ref, url)
    return page.text


def _index(caller: Caller, given: Arguments) -> str:
    from memex.index.adding import index_content, index_paths

    content, path, source = given.text("content"), given.text("path"), given.optional("source")
    if bool(content) == bool(path):
        raise BadInput("Give either `content` or `path`.")
    done = index_paths(caller, [path], source=source) if path else index_content(caller, content, source=source)
    return done.text


def _search(caller: Caller, given: Arguments) -> str:
    from memex.lookup.search import search

    source, path, scope = given.optional("source"), given.optional("path"), given.text("scope") or "project"
    found = search(caller, given.texts("queries"), source=source, limit=given.whole("limit"), scope=scope, path=path)
    usage.note_own_text(caller, size(found.text))
    return found.text


def _read(caller: Caller, given: Arguments) -> str:
    from memex.lookup.read import is_ref, read

    target, symbol, outline = given.text("ref") or given.text("path"), given.optional("symbol"), given.flag("outline")
    if not (target or symbol or outline):
        raise BadInput("memex_read needs `ref`, `path` or `symbol`. Call it again with one.")
    text = read(
        caller,
        target,
        lines=given.optional("lines"),
        grep=given.optional("grep"),
        context=given.whole("context"),
        limit=given.whole("limit"),
        symbol=symbol,
        outline=outline,
        offset=given.whole("offset"),
        budget=hosts.get(caller.platform).reply_cap if caller.platform else None,
    )
    if is_ref(caller, target):
        usage.note_read(caller, target, size(text))
    return text


def _memory(caller: Caller, given: Arguments) -> str:
    from memex import gates
    from memex.memory.remembering import act

    options = {name: given.optional(name) for name in ("text", "kind", "scope", "id")}
    action = given.text("action")
    # A server in the home folder may serve every window of an editor, so without a hook's word its project is unknown.
    is_adrift = not (caller.project.is_known or caller.session)
    if is_adrift and action.strip().lower() in ("remember", "handoff") and options["scope"] != "general":
        raise BadInput(
            "Nothing was kept: the host started memex in the home folder and named no project. Run "
            "`memex memory remember TEXT` in the project's folder, or use scope general if it holds everywhere."
        )
    return act(caller, action, on_start=gates.begin, **options)


def _stats(caller: Caller, given: Arguments) -> str:
    from memex.stats.report import stats

    return stats(project=caller.project.id).text


def _doctor(caller: Caller, given: Arguments) -> str:
    from memex.install import doctor

    return doctor.report(doctor.examine(caller))


def _upgrade(caller: Caller, given: Arguments) -> str:
    from memex.install.upgrade import command

    return f"To upgrade memex, run this in a terminal and then restart the agent:\n{command()}"


def _purge(caller: Caller, given: Arguments) -> str:
    from memex.purge import purge

    if not given.flag("confirm"):
        return "Nothing was deleted. If the user wants the index and logs gone, call again with confirm set to true."
    return purge(caller, scope=given.text("scope") or "project", source=given.optional("source"))


def _threaded(work: Callable[[Caller, Arguments], str]) -> Handler:
    return lambda caller, given: to_thread.run_sync(work, caller, given, abandon_on_cancel=True)


HANDLERS: dict[str, Handler] = {
    "memex_execute": _execute,
    "memex_execute_file": _execute_file,
    "memex_batch_execute": _batch,
    "memex_fetch_and_index": _threaded(_fetch),
    "memex_index": _threaded(_index),
    "memex_search": _threaded(_search),
    "memex_read": _threaded(_read),
    "memex_memory": _threaded(_memory),
    "memex_stats": _threaded(_stats),
    "memex_doctor": _threaded(_doctor),
    "memex_upgrade": _threaded(_upgrade),
    "memex_purge": _threaded(_purge),
}

"""Making run logs searchable. A log keeps its own ref and line numbers, and leaves the index when it expires."""

import re
import sqlite3
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from memex import files, paths
from memex.errors import NotFound
from memex.extract import local_files, sections
from memex.extract.sections import Passage
from memex.index import database, entries, storing, tables
from memex.index.model import RUN, Document, Draft, Scope
from memex.index.tables import Entry
from memex.store import runs
from memex.store.runs import Run
from memex.text import lines
from memex.text.lines import Block
from memex.text.secrets import mask_command

UNINDEXED = "unindexed"
"""The key in a run's `meta` for the first and last line that were left out."""

_PASSAGE = 1500
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")

_owners: dict[str, str] = {}
"""The project of each run seen so far, which spares reading other projects' runs again."""


def index_runs(
    project: str | None, max_bytes: int, *, effort: int | None = None, only: Sequence[str] = ()
) -> list[Run]:
    """Index finished runs, newest first, and drop those that have expired. With no project, of every project.

    Of a log over `max_bytes`, the start and end are indexed. Returns the runs left once `effort` bytes are done.
    """

    def work(connection: sqlite3.Connection) -> list[Run]:
        pending = list(_unindexed(connection, project, only))
        pending.sort(key=lambda run: run.started)

        def prepared() -> Iterator[tuple[Run, Entry]]:
            done = 0
            while pending and (effort is None or done < effort):
                run = pending.pop()
                with suppress(OSError):  # it expired meanwhile
                    entry = _entry(run, max_bytes)
                    done += entry.size + 2000
                    yield run, entry

        for batch in database.batches(prepared(), lambda item: item[1].size):
            with database.writing(connection):
                for run, entry in batch:
                    if run.folder.exists() and not storing.select(connection, "ref = ?", [run.ref]):
                        tables.insert(connection, entry, run.ref, run.started)
        return pending

    if not database.use(lambda connection: any(_unindexed(connection, project, only))):
        return []
    # A search and the server's own catching up would otherwise both hold the same log in memory.
    with files.locked(paths.data_dir() / "kb.runs.lock", timeout=database.PATIENCE):
        return database.use(work)


def forget_expired_runs() -> int:
    """Drop from the index the runs whose logs are gone."""
    return database.use(
        lambda connection: storing.remove_refs(connection, _indexed(connection) - set(runs.every_ref()))
    )


def partly_indexed(scope: Scope) -> list[Document]:
    """The runs in `scope` of which some lines were left out."""
    where, values = tables.condition(scope)
    where = f"{where} AND kind = '{RUN}' AND meta != '{{}}'"
    return database.use(lambda connection: storing.select(connection, where, values))


def _indexed(connection: sqlite3.Connection) -> set[str]:
    return {ref for (ref,) in connection.execute("SELECT ref FROM documents WHERE kind = ?", (RUN,))}


def _unindexed(connection: sqlite3.Connection, project: str | None, only: Sequence[str]) -> Iterator[Run]:
    indexed = _indexed(connection)  # read first: a run is on disk before it is in the index
    stored = set(runs.every_ref())
    storing.remove_refs(connection, indexed - stored)
    if len(_owners) > 2 * len(stored):
        _owners.clear()
    for ref in stored.intersection(only or stored) - indexed:
        if project is None or _owners.get(ref, project) == project:
            with suppress(NotFound):
                run = runs.load(ref)
                _owners[ref] = run.project
                if run.finished and project in (None, run.project):
                    yield run


def _entry(run: Run, max_bytes: int) -> Entry:
    head, tail = _ends(lines.blocks(run.streams), max_bytes)
    title = entries.label(mask_command(run.command))[:100]
    meta = {UNINDEXED: [head[-1].last + 1, tail[0].first - 1]} if tail else {}
    passages: list[Passage] = []
    for block in chain(lines.with_whole_keys(_used_up(head)), lines.with_whole_keys(_used_up(tail))):
        if not local_files.is_binary(block.data[:8192]):
            text = _ESCAPE.sub("", lines.decode(block.data)).replace("\r\n", "\n").replace("\r", " ")
            passages += sections.assemble(entries.clean(text), [], size=_PASSAGE, line=block.first)
    numbered = [passage._replace(number=number) for number, passage in enumerate(passages)]
    source = entries.label(run.source) or title[:60] or "output"
    return tables.make_entry(Draft(run.project, f"run:{run.ref}", source, RUN, title, "", meta), numbered)


def _used_up(blocks: list[Block]) -> Iterator[Block]:
    """Each block leaves the list, so that a log is not held in memory both as bytes and as passages."""
    while blocks:
        yield blocks.pop(0)


def _ends(blocks: Iterator[Block], max_bytes: int) -> tuple[list[Block], list[Block]]:
    """All the blocks and nothing, or the first and the last that fit in `max_bytes` together."""
    head: list[Block] = []
    tail: deque[Block] = deque()
    head_size = tail_size = 0
    cut = False
    for block in blocks:
        if head_size < max_bytes // 2:
            head.append(block)
            head_size += len(block.data)
            continue
        tail.append(block)
        tail_size += len(block.data)
        while len(tail) > 1 and head_size + tail_size > max_bytes:
            tail_size -= len(tail.popleft().data)
            cut = True
    return (head, list(tail)) if cut else ([*head, *tail], [])

"""Deleting the index, the logs and the analytics.

What may be the only copy of someone's work stays: banks, files that runs left in their private /tmp, and OpenClaw's
messages unless their source is named.
"""

import dataclasses
from collections.abc import Iterator

from memex import index, paths
from memex.caller import Caller
from memex.conversation import database as timelines
from memex.conversation import journal, timeline
from memex.conversation.timeline import SOURCE as MESSAGES
from memex.errors import BadInput, NotFound
from memex.extract import local_files
from memex.fetch import cache, failed_urls
from memex.index.source import store as source_index
from memex.memory.storage import banks
from memex.session import database as analytics
from memex.store import retention, runs
from memex.text.budget import clip, plural
from memex.text.secrets import mask

SCOPES = ("project", "all")
_KINDS = (index.PAGE, index.CONTENT, index.FILE, index.CONVERSATION)


def purge(caller: Caller, *, scope: str = "project", source: str | None = None) -> str:
    """Delete the index, logs, fetch cache and analytics of this project or of all; with `source`, only that source."""
    if scope not in SCOPES:
        raise BadInput(f"{scope[:40]!r} is not a scope. Use project or all.")
    if source is not None and not source.strip():
        raise BadInput("The source is empty. Name one, or leave it out to purge them all.")
    project = caller.project.id if scope == "project" else None
    where = f"in {caller.project.name}" if project else "in every project"
    area = index.Scope(projects=[project] if project else [])
    labels = None if source is None else (source, mask(source))

    # Logs go first: they are plain files, and on a full disk the database needs their space to work.
    logs = _logs(project, labels)
    retention.delete_logs(logs)
    indexed = index.documents(dataclasses.replace(area, source=labels))
    # The index labels a run that has no source of its own, and its log would only be indexed again.
    labelled = [document.ref for document in indexed if document.kind == index.RUN and document.ref not in logs]
    retention.delete_logs(labelled)
    with_messages = not project and source == MESSAGES
    kinds = [*_KINDS, index.MESSAGE] if with_messages else _KINDS
    documents = index.remove(dataclasses.replace(area, source=labels, kinds=kinds))
    index.forget_expired_runs()
    if source is None:
        source_index.forget(project)
    if with_messages:
        timelines.empty(keep_views=False)
        journal.clear()
    if source is not None and not (documents or logs or labelled):
        known = clip(", ".join(index.sources(area)), 300) or "none"
        raise NotFound(f"Nothing {where} can be purged under the source {source[:80]!r}. Sources: {known}.")
    index.compact()
    banks.dashboard_file().unlink(missing_ok=True)  # it quotes logs
    cache.clear(project)
    deleted = f"{plural(documents, 'document')} and {plural(len(logs) + len(labelled), 'run log')}"
    if source is not None:
        return f"Deleted {deleted} of the source {source[:80]!r} {where}."
    failed_urls.clear()
    analytics.forget(project)
    if not project:
        journal.clear()
        retention.remove_tree(paths.data_dir() / local_files.FAILURES)
    return " ".join([f"Deleted {deleted} {where}, with the fetch cache and analytics.", *_kept(project)])


def _logs(project: str | None, labels: tuple[str, ...] | None) -> set[str]:
    if project is None and labels is None:
        return set(runs.every_ref())
    return {
        run.ref for run in runs.every_run() if project in (None, run.project) and (not labels or run.source in labels)
    }


def _kept(project: str | None) -> Iterator[str]:
    yield "Memory banks are kept."
    if not project and timelines.path().exists() and timeline.users():
        yield f"So are OpenClaw's messages; `memex purge --all --source {MESSAGES}` deletes them."
    if any((left := retention.left_in_tmp(project or "")).glob("*" if project else "*/*")):
        yield f"Files that runs left in /tmp are kept in {left} until they expire."
    if any(paths.data_dir().glob("*.corrupt-*")):
        yield f"Damaged databases set aside as {paths.data_dir()}/*.corrupt-* are yours to delete."

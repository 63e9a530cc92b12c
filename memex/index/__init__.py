"""The knowledge base: documents split into sections, and full-text search over them.

Everything that is put here is masked first. The database can be rebuilt from the blobs, the run logs
and the files that it follows, and that happens by itself when it is missing or damaged.
"""

from memex.extract.local_files import is_converted
from memex.index.database import SEARCH_PATIENCE, repairs, unless_busy
from memex.index.finding.searching import search
from memex.index.finding.semantic import embed
from memex.index.folders import Progress, Synced, sync_files
from memex.index.logs import UNINDEXED, forget_expired_runs, index_runs, partly_indexed
from memex.index.model import (
    CONTENT,
    CONVERSATION,
    CORPUS,
    FILE,
    GENERAL,
    MESSAGE,
    NOTE,
    PAGE,
    RUN,
    Document,
    Draft,
    Hit,
    Reading,
    Scope,
    Section,
)
from memex.index.reading import outline, read
from memex.index.settings import SearchSettings
from memex.index.storing import compact, documents, find, has_documents, put, put_many, remove, sources
from memex.index.walk import walk

__all__ = [
    "CONTENT",
    "CONVERSATION",
    "CORPUS",
    "FILE",
    "GENERAL",
    "MESSAGE",
    "NOTE",
    "PAGE",
    "RUN",
    "SEARCH_PATIENCE",
    "UNINDEXED",
    "Document",
    "Draft",
    "Hit",
    "Progress",
    "Reading",
    "Scope",
    "SearchSettings",
    "Section",
    "Synced",
    "compact",
    "documents",
    "embed",
    "find",
    "forget_expired_runs",
    "has_documents",
    "index_runs",
    "is_converted",
    "outline",
    "partly_indexed",
    "put",
    "put_many",
    "read",
    "remove",
    "repairs",
    "search",
    "sources",
    "sync_files",
    "unless_busy",
    "walk",
]

"""The values that the knowledge base takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memex.search.terms import HEADING_SEPARATOR

PAGE, CONTENT, FILE, RUN = "page", "content", "file", "run"
NOTE, CORPUS, CONVERSATION, MESSAGE = "note", "corpus", "conversation", "message"

GENERAL = "general"
"""The project id of what every project may see."""


@dataclass(frozen=True)
class Draft:
    """A document to store. It replaces the one with the same project, kind and origin, and takes its ref."""

    project: str
    origin: str
    source: str
    kind: str
    title: str
    text: str
    """Markdown. A heading line may end in `{#anchor}`."""
    meta: Mapping[str, Any] = field(default_factory=dict)
    """A little JSON of the caller's own. It is not searched. With a file `name`, the text is split as that file."""
    worktree: str = ""
    stamp: str = ""
    """For a file that is indexed in place, its state when it was read."""


@dataclass(frozen=True)
class Document:
    ref: str
    project: str
    origin: str
    source: str
    kind: str
    title: str
    meta: Mapping[str, Any]
    worktree: str
    stamp: str
    sections: int
    size: int
    updated: float

    @property
    def in_place(self) -> bool:
        """Whether `origin` is a file that the index follows."""
        return bool(self.stamp)


@dataclass(frozen=True)
class Section:
    ref: str
    heading: str
    """The path of headings that leads here."""
    level: int
    anchor: str
    first_line: int
    last_line: int
    size: int

    @property
    def title(self) -> str:
        return self.heading.rpartition(HEADING_SEPARATOR)[2]


@dataclass(frozen=True)
class Reading:
    document: Document
    section: Section | None
    text: str


@dataclass(frozen=True)
class Hit:
    ref: str
    """The section's ref."""
    document: Document
    heading: str
    anchor: str
    snippet: str
    score: float
    """Higher is better. Comparable among the hits of one query."""
    coverage: float
    """The share of the query that the passage holds, from 0 to 1, with rare words counting for more."""
    first_line: int
    last_line: int
    text: str
    """The passage that the snippet was taken from."""
    respelt: Mapping[str, str] = field(default_factory=dict)
    """Words of the query that occur nowhere, and what was searched for in their place."""

    @property
    def source(self) -> str:
        return self.document.source

    @property
    def origin(self) -> str:
        linked = self.anchor and self.document.kind == PAGE
        return f"{self.document.origin.partition('#')[0]}#{self.anchor}" if linked else self.document.origin


@dataclass(frozen=True)
class Scope:
    """Which documents are meant. A field left empty does not narrow it.

    A project id that holds a colon is private: it is searched and listed only when `projects` names it.
    """

    projects: Sequence[str] = ()
    kinds: Sequence[str] = ()
    source: str | tuple[str, ...] | None = None
    refs: Sequence[str] | None = None
    """Unlike the others, an empty list of these means no document, so that removing it removes nothing."""
    worktree: str | None = None
    """Leaves out the files of other worktrees."""

"""A note, and its form as a Markdown file."""

import hashlib
import os
import re
import time
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memex.memory.storage import front_matter

FACT, DECISION, RULE, HANDOFF, LOG, HUB, ROUTE = "fact", "decision", "rule", "handoff", "log", "hub", "route"
LESSON = "lesson"
# Front matter that dreams read and write.
MERGED_INTO, SUPERSEDED_BY, ARCHIVED = "merged-into", "superseded-by", "archived"
CONTRADICTED_BY, EARLIER_WORDING_OF, STALE = "contradicted-by", "earlier-wording-of", "stale"
RELATED, TOPIC, SOURCE, PROMOTED = "related", "topic", "source", "promoted"
GENERATED = "generated"
COLD, TYPED, ACCEPTED = "cold", "typed", "accepted"
"""`archived: cold` is a note that went unused. `source: typed` is one that an earlier release kept without asking."""
DOUBT, WORDS = "doubt", "words"
"""A note from the cache has only these in `extra`: the result of `doubt`, and the words that it is compared by."""
HUB_ROUTE = "hub-"
"""How the id of a generated route begins."""
_TEXTS = {"branch": "branch", "host": "host", "session": "session", "at-commit": "commit"}
_TIMES = {"since": "since", "confirmed": "confirmed", "sorts-as": "sorts_as"}
"""Front matter keys, and the fields of a note that they fill."""
_OPTION = re.compile(r"[`'\"(]*-[A-Za-z]{1,3}\W*")


class Note(NamedTuple):
    id: str
    kind: str
    text: str
    created: float
    path: str = ""
    """Where it is in its bank. Rules, routes and current handoffs share a file."""
    branch: str = ""
    host: str = ""
    session: str = ""
    since: float = 0.0
    """When the session that wrote it began."""
    pinned: bool = False
    confirmed: float = 0.0
    """When it was last said again."""
    sorts_as: float = 0.0
    """Set where the clock was behind what the bank already held, so that the note still counts as the newer."""
    commit: str = ""
    """For a handoff, the project's HEAD when it was written."""
    extra: Mapping[str, str] = {}
    """Other front matter, as YAML."""

    @property
    def key(self) -> str:
        return key_of(self.text)

    @property
    def said(self) -> float:
        """When it was last remembered, by the clock. Its age counts from here."""
        return max(self.created, self.confirmed)

    @property
    def rank(self) -> float:
        """Notes are ordered by this time. Even with a wrong clock, it is later than all that the bank held before."""
        return max(self.said, self.sorts_as)

    @property
    def is_claim(self) -> bool:
        """Whether it says that something holds, as a fact, decision, rule or lesson does."""
        return self.kind not in (HANDOFF, LOG, HUB, ROUTE)

    @property
    def archived(self) -> bool:
        return self.path.startswith("archive/")

    @property
    def is_generated(self) -> bool:
        """Whether it is a route that memex made from the hubs."""
        return self.id.startswith(HUB_ROUTE)


def field(note: Note, key: str) -> str:
    return front_matter.scalar(note.extra.get(key, ""))


def ids(note: Note, key: str) -> list[str]:
    """The ids under `key` in a note's front matter, whether they are written as a list or as words."""
    return re.findall(r"\w[\w.-]*", note.extra[key]) if key in note.extra else []


def doubt(note: Note) -> str:
    """Why a reader should not simply believe `note`, if a dream found a reason."""
    for key in (MERGED_INTO, SUPERSEDED_BY, EARLIER_WORDING_OF, CONTRADICTED_BY):
        for other in ids(note, key):
            return f"{key.replace('-', ' ')} {other}"
    if STALE in note.extra:
        return "may be stale"
    return "unconfirmed" if field(note, SOURCE) == TYPED else note.extra.get(DOUBT, "")


def heirs(note: Note) -> list[str]:
    """The ids of the notes that took its place."""
    return [*ids(note, SUPERSEDED_BY), *originals(note)]


def is_in_force(note: Note) -> bool:
    """Whether it is a claim that nobody has retired. A note that was archived only for going unused still counts."""
    return note.is_claim and not heirs(note) and (not note.archived or field(note, ARCHIVED) == COLD)


def originals(note: Note) -> list[str]:
    """The ids of the notes that `note` only repeats, and is forgotten with."""
    return [*ids(note, MERGED_INTO), *ids(note, EARLIER_WORDING_OF)]


def derived_id(text: str) -> str:
    """For a note that two machines may both make from the same text."""
    return f"d{fingerprint(text)[:9]}"


def new_id() -> str:
    # Random, so that two machines never make the same file.
    return f"m{os.urandom(5).hex()[:9]}"


def now() -> float:
    """The time, as finely as a note keeps it."""
    return round(time.time(), 3)


def after(latest: float) -> float:
    """The time now or, if the clock is behind `latest`, the moment after that."""
    return max(now(), round(latest + 0.001, 3))


def key_of(text: str) -> str:
    """Equal for the same text. Only spacing, a closing full stop and the capital that opens a sentence may differ."""
    plain = re.sub(r"(?<=[^\s.])[.!。]$", "", " ".join(unicodedata.normalize("NFC", text).split()))
    first, space, rest = plain.partition(" ")
    first = first.lower() if first.rstrip(",:;").replace("'", "").isalpha() and first == first.capitalize() else first
    return hashlib.sha256(f"text {first}{space}{rest}".encode("utf-8", "replace")).hexdigest()[:20]


def fingerprint(text: str) -> str:
    """A hash that ignores letter case. Stored ids and older tombstones are made from it, so it cannot change."""
    words = unicodedata.normalize("NFKC", text).split()
    plain = " ".join(word if "-" in word and _OPTION.fullmatch(word) else word.casefold() for word in words)
    plain = plain.rstrip(".!。 ")
    return hashlib.sha256(plain.encode("utf-8", "replace")).hexdigest()[:20]


def replaces(later: Note, handoff: Note) -> bool:
    """Whether the author of `later` knew of `handoff`, as opposed to working beside its author."""
    ran_beside = 0 < later.since < handoff.created <= later.created and later.session != handoff.session
    return later.branch == handoff.branch and not ran_beside


def timestamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def moment(text: str, default: float = 0.0) -> float:
    try:
        parsed = datetime.fromisoformat(text.replace("/", "-"))
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return default


def describe(note: Note) -> dict[str, str]:
    """What is stored beside a note's text."""
    values = {"id": note.id, "created": timestamp(note.created)}
    values |= {key: getattr(note, name) for key, name in _TEXTS.items()}
    values |= {key: timestamp(time) for key, name in _TIMES.items() if (time := getattr(note, name))}
    return {name: value for name, value in values.items() if value}


def assemble(values: Mapping[str, str], text: str, kind: str, path: str, modified: float) -> Note:
    """A note from what `describe` gave. One written by hand takes its id from its text, and its file's date."""
    stated = values.get("id", "")
    note_id = stated if re.fullmatch(r"\w[\w.-]{0,63}", stated, re.ASCII) else f"h{fingerprint(text)[:9]}"
    fields: dict[str, Any] = {name: values.get(key, "") for key, name in _TEXTS.items()}
    fields |= {name: moment(values.get(key, "")) for key, name in _TIMES.items()}
    fields["pinned"] = values.get("pinned", "").lower() in ("true", "yes", "on")
    return Note(note_id, kind, text, moment(values.get("created") or values.get("date", ""), modified), path, **fields)


def parse(content: str, path: str, modified: float) -> Note | None:
    """The note in a file, or None if it says nothing."""
    fields, text = front_matter.split(content)
    values = {name: front_matter.scalar(yaml) for name, yaml in fields.items()}
    title = values.pop("title", "")
    if title not in text:
        text = f"# {title}\n\n{text}".strip()
    if not text:
        return None
    kind = values.get("kind", "").lower() or values.get("type", "").lower()
    note = assemble(values, text, kind if kind.isalpha() else FACT, path, modified)
    known = ("id", "kind", "created", "pinned", *_TEXTS, *(key for key, name in _TIMES.items() if getattr(note, name)))
    return note._replace(extra={name: yaml for name, yaml in fields.items() if name not in known})


def render(note: Note) -> str:
    values = {"id": note.id, "kind": note.kind} | describe(note)
    fields = {key: text if key in ("created", *_TIMES) else front_matter.quote(text) for key, text in values.items()}
    if note.pinned:
        fields["pinned"] = "true"
    rest = {key: yaml for key, yaml in note.extra.items() if key not in fields}
    return f"---\n{front_matter.render(fields | rest)}---\n\n{note.text}\n"


def slug(text: str, limit: int = 40) -> str:
    """A few words of `text` that are safe in a file name on any system."""
    plain = unicodedata.normalize("NFKD", text[:200]).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:limit].strip("-")


def file_name(note: Note) -> str:
    return f"{slug(note.text) or note.kind}-{note.id}.md"

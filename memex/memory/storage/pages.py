"""CORE.md, ROUTING.md and NOW.md: pages on which each list item or paragraph is a note.

memex writes an entry as one line, so git's union merge of two machines' pages can never mix two
entries. Whatever a person wrote around the entries stays as it is.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping

from memex.memory.storage import notes
from memex.memory.storage.notes import Note

CORE, ROUTING, NOW = "CORE.md", "ROUTING.md", "NOW.md"
KINDS = {CORE: notes.RULE, ROUTING: notes.ROUTE, NOW: notes.HANDOFF}
TEMPLATES = {
    CORE: "# Rules\n\n<!-- Shown at the start of every conversation. One rule to a list item. -->\n\n",
    ROUTING: "# Routing\n\n<!-- For which task to read which hub. One route to a list item. -->\n\n",
    NOW: "# Handoffs\n\n<!-- Where work stands, oldest first. Earlier ones move to archive/handoffs. -->\n\n",
}
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])(?:[^\S\n]+|$)")
_LABEL = re.compile(r" ?<!-- (id=[^>]*) -->")
# Applied in this order when writing, and in reverse when reading.
_ESCAPES = (("&lt;", "&amp;lt;"), ("<br>", "&lt;br>"), ("<!--", "&lt;!--"), ("\n", "<br>"))


def parse(content: str, page: str, modified: float) -> list[Note]:
    entries = [note for _, note in _blocks(content, page, modified) if note]
    by_hand = [note for note in entries if is_unlabelled(note)]
    if page == NOW and len(by_hand) > 1:
        # All that a person types here is one handoff, however many paragraphs it has.
        text = "\n".join(note.text for note in by_hand)
        return [*(note for note in entries if note not in by_hand), notes.assemble({}, text, KINDS[NOW], NOW, modified)]
    return entries


def dated(entries: list[Note], seen: Mapping[str, float]) -> list[Note]:
    """A page's entries, with a date for those that were typed. `seen` has the dates from the last look at the page.

    The file's own date moves with every entry that memex appends, and would make an old rule look like the newest.
    """
    result, below = [], math.inf
    for note in reversed(entries):
        if is_unlabelled(note) and not note.confirmed:
            result.append(note._replace(created=seen.get(note.id, min(note.created, below))))
        else:
            result.append(note)
            below = below if note.id in seen else min(below, note.rank - 0.001)
    return result[::-1]


def add(content: str, note: Note) -> str:
    text = note.text
    for plain, escaped in _ESCAPES:
        text = text.replace(plain, escaped)
    label = " ".join(f"{name}={_percent(value)}" for name, value in notes.describe(note).items())
    return f"{ended(content)}- {text} <!-- {label} -->\n"


def ended(text: str) -> str:
    """`text`, ready for another line."""
    return text if text.endswith("\n") or not text else f"{text}\n"


def remove(content: str, page: str, unwanted: Callable[[Note], bool]) -> str:
    """The page without the entries that are `unwanted`."""
    by_hand = page == NOW and any(unwanted(note) for note in parse(content, page, 0) if is_unlabelled(note))
    return "".join(
        block
        for block, note in _blocks(content, page, 0)
        if not (note and (unwanted(note) or (by_hand and is_unlabelled(note))))
    )


def is_unlabelled(note: Note) -> bool:
    """Whether a person typed this entry."""
    return note.id == f"h{notes.fingerprint(note.text)[:9]}"


def stated_rank(note: Note) -> tuple[float, str]:
    """An order that every machine agrees on. A typed note has only its file's date, which differs between clones."""
    return note.rank if note.confirmed or not is_unlabelled(note) else 0.0, note.id


def _blocks(content: str, page: str, modified: float) -> Iterator[tuple[str, Note | None]]:
    """All of the page, piece by piece, each with the note that it is."""
    heading = ""
    for block in _split(content):
        if _is_heading(block):
            heading = block.strip("# \t\r\n") if block.startswith("##") else ""
        yield block, _entry(block, heading, page, modified)


def _split(content: str) -> Iterator[str]:
    # The start hook reads these pages, and has no time to load the Markdown parser.
    block = closer = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", content):
        if closer:
            block += line
            closer = "" if closer in line else closer
            continue
        bare = line.strip()
        is_over = not block.strip() or _is_heading(block) or (block.rstrip().endswith("-->") and line[0] not in " \t")
        if block and (is_over or not bare or _is_heading(line) or _BULLET.match(line) or _LABEL.search(line)):
            yield block
            block = ""
        block += line
        if bare.startswith("```") and bare.count("```") == 1 and content.count("```") % 2 == 0:
            closer = "```"
        elif bare.startswith("<!--") and "-->" not in bare:
            closer = "-->"
    if block:
        yield block


def _is_heading(block: str) -> bool:
    return block.startswith("#") and block.lstrip("#")[:1].isspace()


def _entry(block: str, heading: str, page: str, modified: float) -> Note | None:
    if _is_heading(block) or not block.strip("-=*_ \t\r\n") or block.startswith("---\n"):
        return None
    label = _LABEL.search(block)
    bullet = _BULLET.match(block)
    text = block[bullet.end() if bullet else 0 :]
    if not (text := re.sub(r"(?s) ?<!--.*?-->", "", text).strip()):
        return None
    for plain, escaped in reversed(_ESCAPES):
        text = text.replace(escaped, plain)
    if label:
        values = {name: _unpercent(value) for name, _, value in (pair.partition("=") for pair in label[1].split())}
        return notes.assemble(values, text, KINDS[page], page, modified)
    # "Never by hand" means little without the "## Migrations" above it.
    return notes.assemble({}, f"{heading}: {text}" if heading else text, KINDS[page], page, modified)


def _percent(value: str) -> str:
    return re.sub(r"[%>\s]", lambda found: f"%{ord(found[0]):04x}", value)


def _unpercent(value: str) -> str:
    return re.sub(r"%([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), value) if "%" in value else value

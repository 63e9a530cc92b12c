"""The generated way into a bank: routes in ROUTING.md, an index, and a hub for each topic.

A route leads to the index, that to a hub, and that to a note, which makes three reads. The files are made
afresh from the notes each time, so two machines with the same notes make the same bytes.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePath

from memex.memory import note_layout
from memex.memory.navigation import audit, links, topics
from memex.memory.storage import notes, pages
from memex.memory.storage.bank_folder import CORPORA, HUBS
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree
from memex.text.secrets import mask

INDEX = f"{HUBS}/index.md"
_DIRECT_ROUTES = 3
_HEAD = f"---\nkind: hub\n{notes.GENERATED}: true\n---\n\n"
_WARNING = "<!-- Each dream writes this again. To move a note, set `topic:` in its front matter. -->"


def rebuild(tree: Tree) -> None:
    for path in generated(tree):
        del tree.files[path]
    for entry in tree.read(pages.ROUTING):
        if entry.is_generated:
            tree.remove(entry)
    grouped, corpora = topics.sort(tree.live()), tree.under(CORPORA)
    if not grouped and not corpora:
        return
    taken = {path.casefold() for path in tree.under(HUBS)}
    index = _free(taken, INDEX)
    listed, routes = [], []
    for topic, group in grouped.items():
        group.sort(key=pages.stated_rank, reverse=True)
        parts = [group[first : first + topics.LARGEST] for first in range(0, len(group), topics.LARGEST)]
        for number, part in enumerate(parts, 1):
            name = topic if number == 1 else f"{topic}-{number}"
            path = _free(taken, f"{HUBS}/{name}.md")
            tree.write(path, _page(name, [_line(note, path) for note in part]))
            about = ", ".join(topics.shared_words(part, topic))
            listed.append(f"- {links.to(path, name, index)} ({len(part)}){': ' if about else ''}{about}")
            if topic != topics.OTHER and len(parts) == 1:
                routes.append((-len(part), _route(name, topic, path)))
    listed += [f"- Documentation, indexed in place: search with the source `{PurePath(path).stem}`" for path in corpora]
    tree.write(index, _page("Topics", listed))
    routing = pages.ended(tree.text(pages.ROUTING) or pages.TEMPLATES[pages.ROUTING])
    tree.write(pages.ROUTING, routing := routing + _route("", "the notes on any topic", index))
    for _, route in sorted(routes)[:_DIRECT_ROUTES]:
        tree.write(pages.ROUTING, routing + route)
        if audit.is_over_budget(tree):
            tree.write(pages.ROUTING, routing)
            break
        routing += route


def generated(tree: Tree) -> list[str]:
    """The hubs that memex wrote, as opposed to the user's own."""
    return [path for path in tree.under(HUBS) if f"\n{notes.GENERATED}: true".encode() in tree.files[path][:200]]


def mention(note: Note, remark: str = "") -> str:
    """A note on one line. Forgetting finds such lines by the `[#id]`, and takes them out."""
    return f"{_title(note.text)} [#{note.id}]" + (f" ({_title(remark)})" if remark else "")


def _line(note: Note, hub: str) -> str:
    remarks = [note.kind] if note.kind != notes.FACT else []
    remarks += filter(None, [notes.doubt(note)])
    remarks += [f"used with {', '.join(related)}"] if (related := notes.ids(note, notes.RELATED)) else []
    # An erasure finds the line in history by the id.
    label = "" if note.path.endswith(f"-{note.id}.md") else f" [#{note.id}]"
    return f"- {links.to(note.path, _title(note.text), hub)}{label}" + (f" ({'; '.join(remarks)})" if remarks else "")


@lru_cache(maxsize=50_000)
def _title(text: str) -> str:
    return note_layout.title(Note("", "", mask(text), 0))


def _page(title: str, lines: Sequence[str]) -> str:
    return f"{_HEAD}# {title}\n\n{_WARNING}\n\n" + "".join(f"{line}\n" for line in lines)


def _route(name: str, subject: str, path: str) -> str:
    link = links.to(path, path, pages.ROUTING)
    return f"- For {subject}, read {link} <!-- id={notes.HUB_ROUTE}{notes.fingerprint(name)[:4]} -->\n"


def _free(taken: set[str], path: str) -> str:
    """`path`, unless a hub that someone wrote has it, even in another case."""
    while path in taken:
        path = f"{path.removesuffix('.md')}-notes.md"
    taken.add(path)
    return path

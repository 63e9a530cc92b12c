"""The generated way into a bank: routes in ROUTING.md, an index, and a hub for each topic.

Route, index, hub, note: every note is at most three reads away. All of it follows from the notes
alone, so it is made afresh each time, and two machines with the same notes make the same bytes.
"""

import os
from collections.abc import Sequence
from functools import lru_cache

from memex.memory import briefing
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
    for path in filter(lambda path: is_generated(tree, path), tree.under(HUBS)):
        del tree.files[path]
    routing = pages.remove(tree.text(pages.ROUTING), pages.ROUTING, lambda route: route.id.startswith(notes.HUB_ROUTE))
    grouped, corpora = topics.sort(tree.live()), tree.under(CORPORA)
    if not grouped and not corpora:
        _set_routing(tree, routing)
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
                routes.append((-len(part), _route(name, f"For {topic}, read {links.to(path, path, pages.ROUTING)}")))
    for name in (os.path.splitext(os.path.basename(path))[0] for path in corpora):
        listed.append(f"- Documentation, indexed in place: search with the source `{name}`")
    tree.write(index, _page("Topics", listed))
    routing = routing or pages.TEMPLATES[pages.ROUTING]
    routing += ("" if routing.endswith("\n") else "\n") + _route(
        "", f"For the notes on any topic, read {links.to(index, index, pages.ROUTING)}"
    )
    _set_routing(tree, routing)
    for _, route in sorted(routes)[:_DIRECT_ROUTES]:
        _set_routing(tree, routing + route)
        if audit.l0_tokens(tree) > audit.l0_budget(tree):
            _set_routing(tree, routing)
            break
        routing += route


def is_generated(tree: Tree, path: str) -> bool:
    return path.startswith(f"{HUBS}/") and f"\n{notes.GENERATED}: true".encode() in tree.files[path][:200]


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
    return briefing.title(Note("", "", mask(text), 0))


def _page(title: str, lines: Sequence[str]) -> str:
    return f"{_HEAD}# {title}\n\n{_WARNING}\n\n" + "".join(f"{line}\n" for line in lines)


def _route(name: str, text: str) -> str:
    return f"- {text} <!-- id={notes.HUB_ROUTE}{notes.fingerprint(name)[:4]} -->\n"


def _set_routing(tree: Tree, text: str) -> None:
    if text != tree.text(pages.ROUTING):
        tree.write(pages.ROUTING, text)


def _free(taken: set[str], path: str) -> str:
    """`path`, unless a hub that someone wrote has it, even in another case."""
    while path in taken:
        path = f"{path.removesuffix('.md')}-notes.md"
    taken.add(path)
    return path

"""Auditing a bank: is L0 within its budget, do its links resolve, and does every note have a short way to it?"""

from collections.abc import Iterator
from typing import NamedTuple

from memex.memory import note_layout
from memex.memory.navigation import links
from memex.memory.storage import front_matter, notes, pages
from memex.memory.storage.bank_folder import HUBS, INBOX, MANIFEST, holds_notes
from memex.memory.storage.tree import Tree, is_live
from memex.text.budget import estimate_tokens

MOST_READS = 3
L0_BUDGET = 2000
OVER_BUDGET, BROKEN_LINK, TOO_FAR = "over-budget", "broken-link", "too-far"
LINK, RELATED = "link", "related"


class Node(NamedTuple):
    path: str
    kind: str
    """`page` for the three of L0, `hub`, or the note's kind."""
    title: str
    depth: int | None
    """Reads from L0, or None if no link leads here."""
    id: str = ""


class Edge(NamedTuple):
    source: str
    target: str
    kind: str = LINK


class Fault(NamedTuple):
    kind: str
    path: str
    message: str


class Audit(NamedTuple):
    nodes: list[Node]
    """L0, hubs and live notes. The inbox, the archive and logs are reached by search."""
    edges: list[Edge]
    l0_tokens: int
    l0_budget: int
    inbox: int
    faults: list[Fault]

    @property
    def passed(self) -> bool:
        return not self.faults


def inspect(tree: Tree) -> Audit:
    paths, resolver, faults = checked_files(tree), links.Resolver(tree.files), []
    leads: dict[str, list[str]] = {path: [] for path in paths}
    if (tokens := l0_tokens(tree)) > (budget := l0_budget(tree)):
        largest = max(pages.KINDS, key=lambda page: len(tree.files.get(page, b"")))
        faults.append(Fault(OVER_BUDGET, largest, f"L0 has {tokens:,} tokens, over its budget of {budget:,}"))
    for path in paths:
        for link, is_binding in links_in(tree, path):
            if target := resolver.resolve(path, link):
                leads[path].append(target)
            elif is_binding:
                faults.append(Fault(BROKEN_LINK, path, f"broken link to {link.target}"))
    depths = _depths(leads)
    nodes = [node for path in paths if (node := _node(tree, path, depths.get(path)))]
    for node in nodes:
        if node.id and (node.depth is None or node.depth > MOST_READS):
            far = f"{node.depth} reads from L0, and {MOST_READS} are allowed"
            faults.append(Fault(TOO_FAR, node.path, far if node.depth else "no link leads here from L0"))
    shown, by_id = {node.path for node in nodes}, {node.id: node.path for node in nodes}
    edges = [Edge(path, target) for path in paths for target in dict.fromkeys(leads[path]) if target in shown]
    for note in tree.live():
        related = [by_id[id] for id in notes.ids(note, notes.RELATED) if id in by_id and id > note.id]
        edges += [Edge(note.path, path, RELATED) for path in related]
    return Audit(nodes, edges, tokens, budget, sum(map(holds_notes, tree.under(INBOX))), faults)


def checked_files(tree: Tree) -> list[str]:
    return [path for path in sorted(tree.files) if path in pages.KINDS or is_live(path)]


def is_over_budget(tree: Tree) -> bool:
    return l0_tokens(tree) > l0_budget(tree)


def l0_tokens(tree: Tree) -> int:
    return sum(estimate_tokens(tree.text(page)) for page in pages.KINDS)


def l0_budget(tree: Tree) -> int:
    stated = front_matter.scalars(tree.text(MANIFEST)).get("l0_budget", "").replace(",", "").replace("_", "")
    return int(stated) if stated.isdecimal() else L0_BUDGET


def links_in(tree: Tree, path: str) -> Iterator[tuple[links.Link, bool]]:
    """Each link, and whether it has to lead somewhere. One in a remembered rule or handoff may be the project's."""
    if b"[" not in (data := tree.files[path]) and b"\0" not in data:
        return
    text = tree.text(path)
    for link in links.find(text):
        rest_of_line = text[link.end : text.find("\n", link.end)]
        yield link, path not in (pages.CORE, pages.NOW) or "<!-- id=" not in rest_of_line


def _depths(leads: dict[str, list[str]]) -> dict[str, int]:
    depths = {page: 0 for page in pages.KINDS if page in leads}
    waiting = list(depths)
    for path in waiting:
        for target in leads.get(path, ()):
            if target not in depths:
                depths[target] = depths[path] + 1
                waiting.append(target)
    return depths


def _node(tree: Tree, path: str, depth: int | None) -> Node | None:
    if path in pages.KINDS:
        return Node(path, "page", path, depth)
    for note in tree.read(path):
        return Node(path, note.kind, note_layout.title(note), depth, note.id)
    name = path.removeprefix(f"{HUBS}/").removesuffix(".md")
    return Node(path, notes.HUB, name, depth) if path.startswith(f"{HUBS}/") else None

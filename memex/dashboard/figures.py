"""Where things go in the dashboard's two drawings. The template turns the numbers into SVG."""

from typing import Any, NamedTuple

Json = dict[str, Any]

CHART_WIDTH, CHART_HEIGHT = 560, 150
GRAPH_WIDTH = 640
_ROW, _MOST_ROWS, _MOST_DOTS = 20, 16, 20
_PAGES_X, _INDEX_X, _HUBS_X, _DOTS_X, _DOT_GAP = 92, 165, 260, 400, 10


class Bar(NamedTuple):
    day: str
    value: int
    x: float
    y: float
    width: float
    height: float


def chart(days: list[str], by_day: list[Json]) -> tuple[list[Bar], float]:
    """A bar for each day, and the height of the zero line. A day on which memex added bytes hangs below it."""
    known = {row["day"]: row["kept_out"] for row in by_day}
    values = [known.get(day, 0) for day in days]
    top, bottom = max(*values, 1), min(*values, 0)
    scale, step = CHART_HEIGHT / (top - bottom), CHART_WIDTH / len(days)
    return [
        Bar(day, value, index * step + step * 0.12, (top - max(value, 0)) * scale, step * 0.76, abs(value) * scale)
        for index, (day, value) in enumerate(zip(days, values, strict=True))
    ], top * scale


class Point(NamedTuple):
    x: int
    y: int
    kind: str
    title: str
    """For a label or a tooltip."""


class Graph(NamedTuple):
    """L0 on the left, a row for each hub, and its notes as dots along the row."""

    points: list[Point]
    links: list[tuple[Point, Point, str]]
    height: int
    rows_left_out: int


def graph(nodes: list[Json], edges: list[Json]) -> Graph:
    by_path = {node["path"]: node for node in nodes}
    below = _leaves_by_parent(by_path, edges)
    sources = {edge["source"] for edge in edges if edge["kind"] == "link"}
    # A hub that leads only to other hubs stands between the columns.
    indexes = [path for path in below if not below[path] and path in sources][:_MOST_ROWS]
    rows = sorted(below.keys() - indexes, key=lambda path: (path != "", -len(below[path]), path))
    pages = [node["path"] for node in nodes if node["kind"] == "page"]
    height = max(min(len(rows), _MOST_ROWS), len(pages), len(indexes)) * _ROW
    drawn = Graph([], [], height, max(len(rows) - _MOST_ROWS, 0))
    placed = {}
    for x, kind, column in ((_PAGES_X, "page", pages), (_INDEX_X, "index", indexes)):
        for index, path in enumerate(column):
            placed[path] = Point(x, height * (2 * index + 1) // (2 * len(column)), kind, by_path[path]["title"])
    for index, path in enumerate(rows[:_MOST_ROWS]):
        y, leaves = index * _ROW + _ROW // 2, below[path]
        placed[path] = Point(_HUBS_X, y, "hub" if path else "lost", by_path[path]["title"] if path else "no link")
        for place, leaf in enumerate(leaves[:_MOST_DOTS]):
            placed[leaf] = Point(_DOTS_X + place * _DOT_GAP, y, "note", by_path[leaf]["title"])
        if len(leaves) > _MOST_DOTS:
            drawn.points.append(Point(_DOTS_X + _MOST_DOTS * _DOT_GAP, y, "more", f"+{len(leaves) - _MOST_DOTS}"))
    drawn.points.extend(placed.values())
    for edge in edges:
        source, target = placed.get(edge["source"]), placed.get(edge["target"])
        # A dot's row already says which hub leads to it.
        if source and target and not (source.kind == "hub" and target.kind == "note" and source.y == target.y):
            drawn.links.append((source, target, edge["kind"]))
    return drawn


def _leaves_by_parent(by_path: dict[str, Json], edges: list[Json]) -> dict[str, list[str]]:
    """A row for each node that L0 or a hub leads to on the way to others; under "", the notes that nothing leads to."""
    parents: dict[str, str] = {}
    for edge in edges:
        near, far = (by_path[edge[end]]["depth"] for end in ("source", "target"))
        if edge["kind"] == "link" and near is not None and far == near + 1:
            parents.setdefault(edge["target"], edge["source"])
    heads = {path for path in by_path if by_path[path]["depth"] == 1} | set(parents.values())
    others = [path for path, node in by_path.items() if node["kind"] != "page"]
    below: dict[str, list[str]] = {path: [] for path in others if path in heads}
    for path in others:
        if path not in heads:
            below.setdefault(parents.get(path, ""), []).append(path)
    return below

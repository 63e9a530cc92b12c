"""robots.txt as RFC 9309 has it. The standard library's reader knows neither wildcards nor the longest match."""

import re
from collections import defaultdict
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import unquote


@dataclass(frozen=True)
class Robots:
    rules: tuple[tuple[str, bool], ...] = ()
    """Each pattern, and whether it allows."""
    delay: float = 0.0
    sitemaps: tuple[str, ...] = ()

    def allows(self, path: str) -> bool:
        matching = [(len(pattern), allowed) for pattern, allowed in self.rules if _matches(pattern, unquote(path))]
        return max(matching, default=(0, True))[1]


def _matches(pattern: str, path: str) -> bool:
    glob = re.sub(r"[?\[]", r"[\g<0>]", pattern)
    return fnmatchcase(path, glob[:-1] if glob.endswith("$") else f"{glob}*")


def parse(text: str, agent: str) -> Robots:
    groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
    agents: list[str] = []
    sitemaps, previous = [], ""
    for line in text[:512_000].splitlines():
        name, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        name = name.lower()
        if name == "user-agent":
            agents = [*(agents if previous == name else []), value.lower().partition("/")[0]]
        elif name == "sitemap":
            sitemaps.append(value)
        elif name:
            for named in {agent, "*"}.intersection(agents):
                groups[named].append((name, value))
        previous = name or previous
    lines = groups[agent] or groups["*"]
    rules = [(unquote(value), name == "allow") for name, value in lines if name in ("allow", "disallow") and value]
    delays = [float(value) for name, value in lines if name == "crawl-delay" and re.fullmatch(r"\d*\.?\d+", value)]
    return Robots(tuple(rules), max(delays, default=0.0), tuple(sitemaps))

"""The memory files that hosts write by themselves. They are read, and never changed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memex.hosts import transcripts
from memex.hosts.claude_code import places as claude_code
from memex.hosts.codex import places as codex
from memex.hosts.gemini_cli import places as gemini_cli
from memex.text import markdown
from memex.text.encoding import read_text

_LARGEST_FILE = 1_000_000
_ITEM = re.compile(r"(?m)^(?:[-*+]|\d+\.)[^\S\n]+(\S.*(?:\n[ \t]+\S.*)*)|^([^\s#<-].*(?:\n[^\s#*+-].*)*)")


class Memory(NamedTuple):
    platform: str
    file: Path
    text: str
    """Markdown, perhaps with front matter."""
    folder: Path | None
    """In the project that it is about, or None if it is about the user."""
    is_whole_file: bool = False


def every(roots: Sequence[Path]) -> Iterator[Memory]:
    """`roots` are known checkouts, for a host that keeps only a lossy form of a project's path."""
    yield from _claude_code(roots)
    yield from _codex()
    yield from _gemini_cli()


def _claude_code(roots: Sequence[Path]) -> Iterator[Memory]:
    for folder in sorted(claude_code.config_dir().glob("projects/*/memory")):
        said = (m.cwd for file in folder.parent.glob("*.jsonl") for m in transcripts.read("claude-code", file))
        for source in (map(str, roots), said):
            if root := next((cwd for cwd in source if re.sub(r"[^A-Za-z0-9]", "-", cwd) == folder.parent.name), ""):
                break
        for file in sorted(folder.rglob("*.md")) if root else ():
            if file.name != "MEMORY.md":
                yield Memory("claude-code", file, _text(file), Path(root), is_whole_file=True)
            else:
                yield from (Memory("claude-code", file, item, Path(root)) for item in _items(_text(file)))


def _codex() -> Iterator[Memory]:
    # One file serves every project, so only a part that says where it applies can be given to a bank.
    file = codex.home() / "memories/MEMORY.md"
    for part in re.split(r"(?m)^(?=# )", _text(file)):
        if where := re.search(r"\bcwd[=:] ?`?(/[^;`\n]*[^;`\s])", part):
            lists = re.sub(r"(?m)^(?:scope|applies_to):.*|^### (?:rollout|keywords).*(?:\n(?!#).*)*", "", part)
            yield from (Memory("codex", file, item, Path(where[1])) for item in _items(lists))


def _gemini_cli() -> Iterator[Memory]:
    file = gemini_cli.config_dir() / "GEMINI.md"
    for section in re.findall(r"(?ms)^## Gemini Added Memories\n(.*?)(?=^#|\Z)", _text(file)):
        yield from (Memory("gemini-cli", file, item, None) for item in _items(section))


def _items(text: str) -> list[str]:
    """List items and paragraphs. A line of an index, which only points to a file, is none."""
    found = (item or paragraph for item, paragraph in _ITEM.findall(markdown.replaced(text, markdown.fences(text))))
    return [item.strip() for item in found if not _points_to_a_file(item.removeprefix("See "))]


def _points_to_a_file(item: str) -> bool:
    return any(link.start == 0 and link.target.endswith(".md") for link in markdown.links(item))


def _text(file: Path) -> str:
    with suppress(OSError):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= _LARGEST_FILE:
            return read_text(file).replace("\r", "\n")
    return ""

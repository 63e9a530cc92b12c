"""Edits to files that are not JSON: files of memex's own, and blocks inside the user's."""

import re
from dataclasses import dataclass
from pathlib import Path

from memex.hosts.plan import SKILLS, Edit, Memo, Target

MARK = "Written by memex setup"
BOOT_LINE = 'At the start of a conversation, call the `memex_memory` tool with action "boot" to load project memory.'
_RULE = (
    "When memex's tools are there, run builds, tests and broad searches with `memex_execute`, and read web pages with "
    "`memex_fetch_and_index`. Both return what matters and a ref; `memex_read` gives any part exactly."
)


@dataclass(frozen=True)
class OwnFile:
    """A whole file, whose content holds MARK. A file of the user's own in its place is left alone."""

    path: Path
    content: str
    mode: int = 0o644

    def apply(self, text: str | None, memo: Memo) -> str | None:
        return self.content if text is None or MARK in text else text

    def revert(self, text: str | None, memo: Memo) -> str | None:
        return None if text is None or MARK in text else text


@dataclass(frozen=True)
class Block:
    """Lines at the end of a user's file, between two comments. With no content, the block is taken out."""

    path: Path
    content: str
    comment: str = "# {}"
    name: str = "memex"
    mode: int = 0o644

    def apply(self, text: str | None, memo: Memo) -> str | None:
        if not self.content:
            return self.revert(text, memo)
        newline = "\r\n" if "\r\n" in (text or "") else "\n"
        block = "\n".join([self._fence("begin"), self.content, self._fence("end"), ""]).replace("\n", newline)
        if text and (old := self._find(text)):
            return text[: old.start()] + block + text[old.end() :]
        memo[self.name] = {"made": text is None, "unended": bool(text and not text.endswith("\n"))}
        return (text or "") + (newline if memo[self.name]["unended"] else "") + block

    def revert(self, text: str | None, memo: Memo) -> str | None:
        if not text or not (old := self._find(text)):
            return text
        before, after, noted = text[: old.start()], text[old.end() :], memo.pop(self.name, {})
        if noted.get("unended") and not after:
            before = before.removesuffix("\n").removesuffix("\r")
        return None if noted.get("made") and not before + after else before + after

    def _fence(self, side: str) -> str:
        return self.comment.format(f"{side} {self.name}")

    def _find(self, text: str) -> re.Match[str] | None:
        return re.search(rf"(?s){re.escape(self._fence('begin'))}\r?\n.*?{re.escape(self._fence('end'))}(\r?\n)?", text)


def skills(folder: Path) -> list[Edit]:
    """Every bundled skill, in a host's skills folder."""
    return [
        OwnFile(folder / source.relative_to(SKILLS), f"{source.read_text('utf-8')}\n<!-- {MARK}. -->\n")
        for source in sorted(SKILLS.glob("*/SKILL.md"))
    ]


def boot_line(file: Path, target: Target) -> Edit:
    """The opt-in line that loads memory from an instructions file."""
    return Block(file, BOOT_LINE if target.instructions else "", "<!-- {} -->")


def rule_file(file: Path, front_matter: str, target: Target) -> Edit:
    """Standing advice in a file of memex's own, with the opt-in line that loads memory."""
    body = "\n".join([_RULE, *([BOOT_LINE] if target.instructions else [])])
    return OwnFile(file, f"---\n{front_matter}\n---\n{body}\n\n<!-- {MARK}. -->\n")

"""Exact text of a ref or of one of the project's files: all of it, some lines, the matches, or one definition."""

import difflib
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence

from memex import config
from memex.caller import Caller
from memex.code.languages import language_of
from memex.code.model import RESTATING, Definition, named
from memex.code.outline import MARKDOWN, definitions
from memex.digest.kinds import binary, converted
from memex.digest_settings import SMALLEST_PAGE, DigestSettings
from memex.errors import BadInput, NotFound, Refused
from memex.index.source import opening, references
from memex.index.source.tree import LARGEST_READ
from memex.lookup import outline as outlines
from memex.lookup import paging, project_files, stored
from memex.lookup.stored import Stored
from memex.text import lines as text_lines
from memex.text.budget import clip, size, utf8
from memex.text.lines import Block

_LARGEST_OFFSET = 10**15
_MOST_CONTEXT = 1000
_SUMMARY = 120
"""Bytes kept for the count of matches."""


def read(
    caller: Caller,
    target: str,
    *,
    lines: str | None = None,
    grep: str | None = None,
    context: int | None = None,
    limit: int | None = None,
    symbol: str | None = None,
    outline: bool = False,
    offset: int | None = None,
    budget: int | None = None,
) -> str:
    """One page of `target`, a ref or a path, in at most `budget` bytes. It ends with the call for any next page.

    `symbol` or `lines`, and then `grep`, select text, and `offset` counts bytes into that selection. `context` is the
    lines around a match or a symbol, and `limit` the most matches. A `symbol` with no target is found in the project.
    """
    settings = config.load(DigestSettings, caller.project.root)
    budget, offset = min(budget or settings.page, settings.page), offset or 0
    _check(offset, context, limit, lines, symbol)
    target = target.strip() or (_file_defining(caller, symbol) if symbol else "")
    if outline and not is_ref(caller, target):
        return outlines.outline(caller, target or ".", budget=min(budget, outlines.BUDGET)).text
    span = paging.parse_range(lines) if lines else None
    found = _load(caller, target)
    if (kind := binary.kind_of(found.output)) and (markdown := converted.markdown_of(found.output)) is not None:
        found, kind = found._replace(output=utf8(markdown), names=["page.md"]), None
    if outline:
        return outlines.of_text(_name(found), _whole_text(found), min(budget, outlines.BUDGET)).text
    if kind and not (lines or grep or offset or symbol):
        return f"[binary: {kind}. Save it with: memex read {target} --raw > FILE]\n"

    is_path = not is_ref(caller, target)
    around = min(context or 0, _MOST_CONTEXT)
    blocks: Iterable[Block] = paging.within(found.blocks(), *span) if span else found.blocks()
    if symbol:
        blocks = _symbol(caller, found, symbol, 0 if grep else around, labelled=not grep)
    matches = paging.Matches(blocks, grep, settings.grep_seconds, context=around, limit=limit) if grep else None
    lines = span and f"{span[0]}-{span[1] or ''}"
    chosen = {"symbol": symbol, "lines": lines, "grep": grep, "context": context, "limit": limit}
    room = budget - size(_next_call(caller, target, is_path, chosen, _LARGEST_OFFSET)) - 1 - _SUMMARY * bool(grep)
    if room < SMALLEST_PAGE // 8:
        raise BadInput(f"A page of {budget} bytes leaves no room for text. Raise the limit, or shorten the pattern.")
    page = paging.page(matches.lines if matches else (block.data for block in blocks), offset, room)
    if not page.text:
        return _no_match(grep) if grep else "[empty]\n"
    text = matches.summary() + page.text if matches and not offset else page.text
    if page.next_offset is None:
        return text
    return text.removesuffix("\n") + "\n" + _next_call(caller, target, is_path, chosen, page.next_offset)


def raw(caller: Caller, target: str) -> Iterator[bytes]:
    """All bytes, exactly: a file's, or a run's stdout and then its stderr."""
    if is_ref(caller, target):
        return stored.load(caller, target).exact()
    return iter([project_files.open_file(caller, target).data])


def is_ref(caller: Caller, target: str) -> bool:
    """A name such as `Makefile` has a ref's form, and is the file if there is one."""
    is_file = any(os.path.lexists(start / target) for start in (caller.cwd, caller.project.root))
    return bool(re.fullmatch("[A-Za-z0-9]{6,12}", target.strip())) and not is_file


def _check(offset: int, context: int | None, limit: int | None, lines: str | None, symbol: str | None) -> None:
    if offset < 0:
        raise BadInput("The offset cannot be negative. Use the one that the last page gave.")
    if (context or 0) < 0 or (limit is not None and limit < 1):
        raise BadInput("The context is 0 or more lines, and the limit 1 or more matches. Correct it or leave it out.")
    if lines and symbol:
        raise BadInput("A symbol has its own lines. Give either lines or symbol.")


def _load(caller: Caller, target: str) -> Stored:
    if is_ref(caller, target):
        return stored.load(caller, target)
    file = project_files.open_file(caller, target)
    # An agent's edit tool matches text with \n line ends, whatever the file has. A shell gets the file's own.
    return Stored(utf8(file.exact_text if caller.shell else file.text), [file.path])


def _file_defining(caller: Caller, symbol: str) -> str:
    project_files.require_project(caller)
    found = opening.using(caller, lambda tree: references.of_name(tree, symbol, lambda _: True).definitions)
    places = [one for one in found if one.definition and named([one.definition], symbol)] or found
    real = [one for one in places if one.definition and one.definition.kind not in RESTATING] or places
    if len(files := list(dict.fromkeys(one.path for one in real))) == 1:
        return files[0]
    if not files:
        raise NotFound(f"No file of this project defines {clip(symbol, 80)}. Search for it, or give the path.")
    raise BadInput(f"{len(files)} files define {clip(symbol, 80)}: {clip(', '.join(files), 600)}. Give the path too.")


def _name(found: Stored) -> str:
    known = (name for name in found.names if language_of(name) or MARKDOWN.fullmatch(os.path.splitext(name)[1]))
    return next(known, found.names[0] if found.names else "output")


def _whole_text(found: Stored) -> str:
    if text_lines.size_of(found.output) > LARGEST_READ:
        raise Refused("The text is too large to parse. Read it by lines, or with grep.")
    return "".join(text_lines.decode(block.data) for block in found.blocks())


def _symbol(caller: Caller, found: Stored, symbol: str, around: int, *, labelled: bool) -> Iterator[Block]:
    """Each definition with that name, after a line that says where it is. A shell gets a lone one bare."""
    name, text = _name(found), _whole_text(found)
    known = definitions(outlines.parsed_as(name), text.replace("\r\n", "\n"))
    module = os.path.splitext(os.path.basename(name))[0]
    if not (matching := named(known, symbol) or named(known, symbol.rpartition(f"{module}.")[2])):
        raise NotFound(_no_symbol(name, text, symbol, known))
    matching = [one for one in matching if one.kind != "declaration"] or matching
    rows = re.findall("[^\n]*\n|[^\n]+", text)
    for one in matching:
        first, last = max(1, one.first - around), min(len(rows), one.last + around)
        label = f"[{name}:{first}-{last} {one.name}]\n" * (labelled and (len(matching) > 1 or not caller.shell))
        yield Block(first, utf8(label + "".join(rows[first - 1 : last])))


def _no_symbol(name: str, text: str, symbol: str, known: Sequence[Definition]) -> str:
    if not known and not language_of(name, text):
        return f"{name} is not in a language that memex parses. Read it by lines, or with grep."
    by_own_name = {one.own_name: one.name for one in known}
    close = difflib.get_close_matches(symbol.rpartition(".")[2][:100], list(by_own_name), 4, 0.5)
    hint = f"Close names: {', '.join(by_own_name[own] for own in close)}." if close else "Ask for its outline."
    return f"{name} does not define {clip(symbol, 80)}. {hint}"


def _no_match(pattern: str) -> str:
    advice = "; for either of two, write a|b without a backslash" if "\\|" in pattern else ""
    return f"[no line matches {clip(pattern, 100)}{advice}]\n"


def _next_call(caller: Caller, target: str, is_path: bool, chosen: Mapping[str, str | int | None], offset: int) -> str:
    given = {name: value for name, value in chosen.items() if value}
    if caller.shell:
        options = "".join(f" --{name} {shlex.quote(str(value))}" for name, value in given.items())
        return f"[next page: memex read {shlex.quote(target)}{options} --offset {offset}]\n"
    place = f"path={json.dumps(target, ensure_ascii=False)}" if is_path else f"ref={target}"
    arguments = "".join(f" {name}={json.dumps(value, ensure_ascii=False)}" for name, value in given.items())
    return f"[next page: memex_read {place}{arguments} offset={offset}]\n"

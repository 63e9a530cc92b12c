"""What a ref names, if this caller may see it: a run's log, a document, a section, or one of the project's files."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from memex import config, index
from memex.access import Hidden
from memex.caller import Caller
from memex.errors import NotFound, Refused
from memex.index.source import hits, opening
from memex.index.source.tree import Tree
from memex.lookup import paging
from memex.memory.indexing import count_as_used
from memex.store import refs, runs
from memex.text import lines
from memex.text.budget import utf8
from memex.text.lines import Block
from memex.text.secrets import find, is_secret_file, mask


class Stored(NamedTuple):
    output: lines.Output
    names: list[str]
    """What may be the name of the file whose text this is, which gives its language."""
    is_foreign: bool = False
    """Another project's log, whose secrets stay there."""

    def blocks(self) -> Iterator[Block]:
        if not self.is_foreign:
            return lines.blocks(self.output)
        whole = lines.with_whole_keys(lines.blocks(self.output))
        return (block._replace(data=utf8(mask(lines.decode(block.data)))) for block in whole)

    def exact(self) -> Iterator[bytes]:
        whole = lines.with_whole_keys(lines.blocks(self.output))
        if self.is_foreign and any(find(lines.decode(block.data)) for block in whole):
            raise Refused("This log is another project's, and holds secrets. Run the command in that project.")
        return (chunk for stream in lines.streams(self.output) for chunk in stream)


def load(caller: Caller, ref: str) -> Stored:
    whole, section = refs.parse(ref)
    if whole.startswith(hits.REF):
        return opening.using(caller, lambda tree: _of_project(tree, whole, section))
    if section is None and not whole.startswith(refs.DOCUMENT):
        run = runs.load(whole)
        _check_owner(caller, run.project, whole)
        names = [word.strip("\"'") for word in run.command.split()]
        return Stored(run.streams, names, run.project != caller.project.id)
    reading = read_document(caller, ref)
    is_own_text = reading.document.in_place and not index.is_converted(reading.document.origin)
    return Stored(utf8(reading.text), [reading.document.origin if is_own_text else "page.md"])


def read_document(caller: Caller, ref: str) -> index.Reading:
    """A document or a section, unless it comes from a file that is hidden now."""

    def check(document: index.Document) -> None:
        _check_owner(caller, document.project, document.ref)
        if why := why_closed(Hidden(caller), document):
            raise Refused(why)

    if (whole := refs.parse(ref)[0]).startswith(refs.RUN):
        index.index_runs(None, config.load(index.SearchSettings).max_run_bytes, only=[whole])
    reading = index.read(ref, check=check)
    count_as_used([reading.document])
    return reading


def why_closed(hidden: Hidden, document: index.Document) -> str:
    """Why a file that was indexed may not be shown now. Empty if it may, and for all that is no file."""
    if not document.in_place:
        return ""
    if document.kind == index.FILE:
        # A checkout can put a link where the indexed file was.
        real = os.path.realpath(document.origin)
        if any(map(is_secret_file, {document.origin, real})):
            return f"{document.origin} is a kind of file that holds secrets, so memex does not read it."
        if document.worktree and not real.startswith(os.path.join(os.path.realpath(document.worktree), "")):
            return f"{document.origin} now links to outside the project. Read it with your own file tool."
    return hidden.why(document.origin)


def _check_owner(caller: Caller, project: str, ref: str) -> None:
    if not caller.may_see(project):
        raise NotFound(f"Nothing is stored under the ref {ref}. Check it against the reply that gave it.")


def _of_project(tree: Tree, ref: str, section: int | None) -> Stored:
    path = next((path for path in tree.listed if hits.ref_of(tree, path) == ref), None)
    if path is None:
        raise NotFound(f"No file of this project has the ref {ref} now. Search again.")
    if (text := tree.text(path)) is None:
        raise Refused(tree.hidden.why(tree.root + path) or f"{path} has become a link. Search again.")
    if section is None:
        return Stored(utf8(text), [path])
    outline = tree.outline(path)
    if not (found := next((one for one in outline if hits.section_number(outline, one) == section), None)):
        raise NotFound(f"{path} no longer has that definition. Search again, or read all of it as {ref}.")
    return Stored(
        b"".join(block.data for block in paging.within(lines.blocks(utf8(text)), found.first, found.last)), [path]
    )

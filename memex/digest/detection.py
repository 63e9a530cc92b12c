"""Deciding what kind an output is, from its command and the look of its start. Each kind is a module in `kinds`.

Loading a kind compiles its patterns, so one that is not needed to tell outputs apart loads on first use.
"""

import itertools
import re
from collections.abc import Iterator

from memex.digest import clean, commands
from memex.digest.intent import Intent
from memex.digest.kinds import binary, converted, document, listing_formats, log, patch, records, service
from memex.digest.kinds.command_output import Run
from memex.digest.line_blocks import closed_blocks, numbered
from memex.digest.request import WHOLE, Body, Loss, Request
from memex.digest.scoring.line_roles import known_roles
from memex.digest.scoring.sample import sample
from memex.digest.scoring.weights import Strength
from memex.digest.thresholds import Reading
from memex.text import lines
from memex.text.budget import size
from memex_rules.output import Part

_COMMIT = re.compile(r"commit [0-9a-f]{7,64}\b")
_JSON = re.compile(r'(?:\A\s*|\n)(\{\s*"|\[\s*(?:["{\[]|[-\d.]+\s*,|true|false|null))')


def condense(output: lines.Output, request: Request) -> Body:
    """A kind describes stdout alone. What the command said on stderr follows it, ranked as a log."""
    main, said = (output, ()) if isinstance(output, bytes) else (output[:1], output[1:])
    if kind := binary.kind_of(main):
        return converted.condense_file(main, request) or Body(f"Binary output: {kind}.\n", 0, loss=Loss.NOISE)
    if request.fits_cap and commands.asks_for_text(request.command):
        return WHOLE
    opening = list(itertools.islice(lines.blocks(main), Reading.HEAD_BLOCKS))
    start = lines.decode(b"".join(block.data for block in opening[:2])[: Reading.HEAD_BYTES])
    rows = numbered(closed_blocks(opening, Intent("")))
    head = [clean.drawings(lines.decode(row))[-1] for _, row in itertools.islice(rows, Reading.HEAD_LINES)]
    # An intent asks for a part, unless the command asked for the text.
    request = request._replace(fits_cap=request.fits_cap and not request.intent)
    reserved = min(lines.size_of(said) * 2, request.room // 3)
    shaped = _shaped(main, start, head, request.with_room(request.room - reserved))
    if shaped is None:
        return _as_run(output, head, request)
    if not reserved or shaped is WHOLE:
        return shaped
    rest = log.condense(_after(main, said), request.with_room(max(reserved, request.room - size(shaped.text))))
    return Body(shaped.text + rest.text, rest.lines, loss=shaped.loss)


def _shaped(output: lines.Output, start: str, head: list[str], request: Request) -> Body | None:
    if converted.opens_like_html(start):
        return converted.condense_html(output, request)
    if converted.opens_like_description(start) and (body := converted.condense_description(output, request)):
        return body
    if document.is_written(request.name):
        return document.condense(output, request.name, request)
    can_walk = lines.size_of(output) <= Reading.WALKED_BYTES
    if can_walk and _COMMIT.match(head[0] if head else "") and not request.exit_code:
        from memex.digest.kinds import git_log

        if body := git_log.condense(output, request):
            return body
    if can_walk and patch.opens_like_patch(head) and (body := patch.condense(output, request)):
        return body
    form = listing_formats.format_of(head, request)
    if not form and not request.exit_code and (name := _document_asked_for(request.command)) is not None:
        return document.condense(output, name, request)
    if form and form.rewrite:
        return _as_listing(output, form, request) if can_walk else None
    layout = records.layout_of(head)
    if layout and not layout.header and any(known_roles().roles.match(Part.PLAN, row) for row in head[:3]):
        return None
    is_table = layout is not None and bool(layout.header)
    is_service = not (form or is_table or request.exit_code) and service.opens_like_service(head)
    if can_walk and is_service and (body := service.condense(output, request)):
        return body
    if found := _JSON.search(start, 0, Reading.JSON_PREAMBLE):
        from memex.digest.kinds import json_value

        if body := json_value.condense(output, found.start(1), request, only_work=layout is not None):
            return body
    if form:
        return _as_listing(output, form, request)
    return records.condense(output, layout, request) if layout else None


def _as_listing(output: lines.Output, form: listing_formats.Format, request: Request) -> Body | None:
    from memex.digest.kinds import listing

    return listing.condense(output, form, request)


def _document_asked_for(command: str) -> str | None:
    """A name for the written file or the document that the command prints, if it prints one."""
    if not commands.asks_for_text(command):
        return None
    if commands.runs(command, Part.DOCUMENT):
        return "document"
    return next(filter(document.is_written, commands.arguments(command)), None)


def _as_run(output: lines.Output, head: list[str], request: Request) -> Body:
    intent = Intent(request.intent)
    read = sample(lines.blocks(output), intent)
    run = Run(read)
    can_judge_all = read.total <= Reading.JUDGED_LINES and lines.size_of(output) <= Reading.WALKED_BYTES
    if run.has_work(request) and can_judge_all and not read.is_whole:
        run = Run(sample(lines.blocks(output), intent, whole=True))
    is_document = not run.has_work(request) and not request.exit_code and document.opens_like_document(head)
    # A log may be all sentences or braces too. Going by its look alone must not hide a failure.
    if is_document and not request.fits_cap and not document.defines_something(head):
        is_document = not any(line.sense.strength > Strength.STRONG for line in read.lines)
    return (is_document and document.condense(output, "", request)) or run.condense(request)


def _after(main: lines.Output, said: lines.Output) -> Iterator[lines.Block]:
    before = max((block.last for block in lines.blocks(main)), default=0)
    return (lines.Block(block.first + before, block.data) for block in lines.blocks(said))

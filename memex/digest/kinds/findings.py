"""A linter's or a compiler's findings: each with its place, and a message that several share given once."""

import bisect
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from memex.digest import clean
from memex.digest.parsing.finding_lines import Finding, Level
from memex.digest.request import Request, joined
from memex.text.budget import fitting, plural, size

_WIDTH, _NOTES, _FEW = 1200, 6, 3
_NAME = re.compile(r"""((?<!\w)(?:`[^`]+`|'[^']+'|"[^"]+"|‘[^’]+’)|(?<![\w.\[/-])\d+(?![\w.:]))""")
_CODE = re.compile(r"\b[A-Z]{1,5}\d{3,5}\b|\[[\w@/:.-]+\]$|\([\w@/-]+\)$")
_Form = Callable[[list[Finding]], str]


def condense(found: list[Finding], request: Request, all_are_work: bool) -> tuple[str, bool]:
    """The text, and whether it has every finding. In a build's log, only errors may take more than the room."""
    found = sorted(found, key=lambda finding: finding.level)
    errors = [finding for finding in found if finding.level is Level.ERROR]
    files = len({finding.path for finding in found})
    among = f" ({plural(len(errors), 'error')})" if 0 < len(errors) < len(found) else ""
    title = f"{plural(len(found), 'finding')}{among} in {plural(files, 'file')}\n"
    room, most = request.room - size(title), request.most - size(title)
    if text := _all(found, room, most if all_are_work else room):
        return title + text, True
    errors = errors if all_are_work else [finding for finding in found if finding.level is not Level.WARNING]
    counts = _counts(found[len(errors) :], room // 3)
    if errors and (text := _all(errors, room - size(counts), most - size(counts))):
        return title + text + _some(found[len(errors) :], max(room - size(text), size(counts))), False
    return title + _some(found, room), False


def _all(found: list[Finding], room: int, most: int) -> str:
    """The fullest form that fits the room. Failing that, the plainest that fits `most`."""
    if len(found) * 3 > most:
        return ""
    errors = sum(finding.level is Level.ERROR for finding in found)
    plain, worded = partial(_by_message, sources=_FEW), partial(_by_wording, notes=True)
    in_room: list[_Form] = [partial(_by_message, sources=errors, apart=errors), plain, worded]
    in_most: list[_Form] = [plain, worded, partial(_by_wording, notes=False)]
    in_most.append(partial(_by_wording, notes=False, by_file=True))
    for forms, limit in ((in_room, room), (in_most, most)):
        for form in forms:
            if size(text := form(found)) <= limit:
                return text
    return ""


def _by_message(found: list[Finding], sources: int, apart: int = 0) -> str:
    """Each message once, with all its places. The first `sources` errors have their line of source.

    The first `apart` findings are each quoted, even if they share a message.
    """
    groups = defaultdict(list)
    for rank, finding in enumerate(found):
        groups[finding.message, tuple(finding.notes[:_NOTES]), min(rank, apart)].append(finding)
    rows: list[str] = []
    for rank, (first, *others) in enumerate(groups.values()):
        rows += _quoted(first, rank < sources, first.notes[:_NOTES])
        rows += [f"  also at {', '.join(finding.place for finding in others)}"] if others else []
    return joined(rows)


def _by_wording(found: list[Finding], notes: bool, by_file: bool = False) -> str:
    """Of messages that differ only in names and numbers, the first is quoted, and the others give what differs."""
    rows: list[str] = []
    for rank, group in enumerate(_wordings(found).values()):
        columns = zip(*(_NAME.split(finding.message) for finding in group), strict=True)
        values = [" ".join(row) for row in zip(*(column for column in columns if len(set(column)) > 1), strict=True)]
        said = _distinct_notes(group) if notes else group[0].notes[:_FEW] * (rank < _FEW)
        rows += _quoted(group[0], rank < _FEW, said)
        others = list(_places(group, values, by_file))[1:]
        rows += [f"  {'likewise' if values else 'also'} at {', '.join(others)}"] if others else []
    return joined(rows)


def _quoted(finding: Finding, with_source: bool, notes: Iterable[str]) -> Iterator[str]:
    yield clean.shorten(finding.quote, _WIDTH)
    source = finding.source if with_source and finding.level is Level.ERROR else ""
    yield from (f"  {clean.shorten(' '.join(note.split()), _WIDTH // 2)}" for note in (source, *notes) if note)


def _places(group: list[Finding], values: list[str], by_file: bool) -> Iterator[str]:
    for rank, finding in enumerate(group):
        is_same_file = by_file and rank and group[rank - 1].path == finding.path
        place = finding.position if is_same_file else finding.place
        yield f"{place} {values[rank]}" if values else place


def _distinct_notes(group: list[Finding]) -> Iterator[str]:
    """Advice that differs only in a name is given once. Other notes say whose they are."""
    holders = defaultdict(list)
    # Where errors share one message, such as "mismatched types", the names in their notes are what tells them apart.
    names_matter = group[0].level is Level.ERROR and len({finding.message for finding in group}) == 1
    for finding in group:
        for note in finding.notes[:_NOTES]:
            holders[note if names_matter else _NAME.sub("", note)].append((finding, note))
    for (finding, note), *_ in holders.values():
        yield note if finding is group[0] else f"{finding.place}: {note}"


def _wordings(found: Iterable[Finding]) -> dict[tuple[str, ...], list[Finding]]:
    groups = defaultdict(list)
    for finding in found:
        groups[tuple(_NAME.split(finding.message)[::2])].append(finding)
    return groups


def _some(found: list[Finding], room: int) -> str:
    """As many as fit, the severe first and each wording once in each file before twice, and counts of the rest."""
    ranks: dict[Finding, tuple[int, int]] = {}
    for group in _wordings(found).values():
        in_file: Counter[str] = Counter()
        for finding in group:
            in_file[finding.path] += 1
            ranks[finding] = in_file[finding.path], len(in_file)
    order = sorted(found, key=lambda finding: (finding.level, ranks[finding]))
    listed = room - size(_counts(found, room // 3))

    def text(count: int) -> str:
        return _by_wording(sorted(order[:count], key=lambda finding: (finding.level, finding.first)), notes=False)

    count = bisect.bisect(range(1, min(len(order), room // 8) + 1), listed, key=lambda count: size(text(count)))
    return text(count) + _counts(order[count:], room - size(text(count)))


def _counts(found: list[Finding], room: int) -> str:
    if not found:
        return ""
    # A tool that does not quote names has a wording for each name, so those of one rule are counted together.
    kinds: defaultdict[object, list[Finding]] = defaultdict(list)
    for wording, group in _wordings(found).items():
        code = _CODE.search(group[0].message)
        kinds[(group[0].level, code[0]) if code else wording] += group
    wordings = sorted(kinds.values(), key=lambda group: (group[0].level, -len(group)))
    rows = (f"  {len(group):,} like {clean.shorten(group[0].message, 100)}" for group in wordings)
    text = joined(fitting([f"Not listed: {plural(len(found), 'finding')}", *rows], room * 2 // 3))
    paths = Counter(finding.path for finding in found)
    counted = (f"{path} ({count:,})" for path, count in paths.most_common(30))
    files = fitting(counted, room - size(text) - 20)
    more = " …" if len(files) < len(paths) else ""
    return text + (f"  in {' '.join(files)}{more}\n" if text and files else "")

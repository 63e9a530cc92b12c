"""Deciding what the agent is shown of an output. Nothing here stores or changes anything."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from memex import config, routing
from memex.digest import digest, stays_whole
from memex.digest_settings import SMALLEST_BUDGET, DigestSettings
from memex.shaping import changes, repeats, run_completeness
from memex.shaping import seen as sight
from memex.shaping.markers import Asker, points_back
from memex.shaping.output import Output
from memex.shaping.seen import Seen, Showing
from memex.shaping.settings import SMALLEST, ShapingSettings
from memex.shaping.tidy import tidy
from memex.text.budget import size, utf8
from memex.text.secrets import is_secret_file

Means = Literal["tidy", "changes", "repeats", "digest"]

_KINDS = ("shell", "read", "search", "task", "mcp")
_WORTH_BYTES, _WORTH_SHARE = 200, 0.1
"""Output that would shrink by less than either stays byte for byte."""
_ASKED_AGAIN_CALLS = 2


@dataclass(frozen=True)
class Settings:
    root: Path | None
    shaping: ShapingSettings
    digest: DigestSettings
    exclude: routing.ExcludeSettings
    only_hints: bool

    @staticmethod
    def of(root: Path | None) -> "Settings":
        return Settings(
            root,
            config.load(ShapingSettings, root),
            config.load(DigestSettings, root),
            config.load(routing.ExcludeSettings, root),
            config.load(routing.RoutingSettings, root).mode == "hint",
        )


@dataclass(frozen=True)
class Shaped:
    text: str
    means: Means
    """The strongest means that was used."""
    first_line: int = 1


def decide(output: Output, settings: Settings, seen: Seen | None, asker: Asker) -> Shaped | None:
    """None leaves the output as it is. Without `seen`, nothing refers back."""
    if output.size <= min(SMALLEST, settings.digest.threshold) or is_left_alone(output, settings):
        return None
    is_flood = _is_flood(output, settings)
    if seen and asks_again(output, seen):
        if not is_flood:
            return None
        seen = None
    can_shorten = output.text and output.result.means == "replace" and output.size > SMALLEST and not output.purpose.own
    if can_shorten and (shaped := _without_loss(output, settings.shaping, seen, asker)):
        room = min(settings.digest.threshold, output.cap) if is_flood else output.cap
        if size(shaped.text) + output.result.framing <= room:
            return replace(shaped, text=f"[{asker.note}]\n{shaped.text}") if asker.note else shaped
    return _digest(output, settings, seen if can_shorten else None, asker) if is_flood else None


def remember(output: Output, shown: str, ref: str, seen: Seen, now: float) -> None:
    """Add to `seen` what the agent got for `output`, and the ref that the reply names, if it is memex's."""
    lines = shown.split("\n")
    showing = Showing(
        sight.label_of(output),
        list(output.purpose.files),
        sight.line_checksums(output, lines),
        numbered=bool(output.result.first_line) or sight.is_numbered_inside(output, lines),
        question=sight.checksum(output.question),
        answer=sight.answer_of(output),
        referred=ref if points_back(shown) else "",
        extent=changes.extent(output, seen) if ref or shown == output.text else [],
        check=sight.check_of(output),
        counts=run_completeness.counts(output),
        problems=changes.told(output, shown, seen),
        call_id=output.call.id,
    )
    if showing.referred and showing.files:
        showing.left_out = list({*sight.line_checksums(output, output.text.split("\n"))} - {*showing.lines})
    seen.add(showing, size(shown), now)


def is_left_alone(output: Output, settings: Settings) -> bool:
    call, excluded, root = output.call, settings.exclude, settings.root
    if settings.only_hints or call.kind not in _KINDS or output.size > settings.digest.input_limit:
        return True
    # Shortening it would put a copy of it in the store.
    if any(map(is_secret_file, output.purpose.files)):
        return True
    if call.kind == "shell":
        return routing.is_raw(call.command) or excluded.excludes_command(call.command, root, output.cwd)
    if call.kind == "mcp":
        return excluded.excludes_command(call.name, root, output.cwd)
    return any(excluded.excludes_path(output.cwd / path, root) for path in call.paths)


def asks_again(output: Output, seen: Seen) -> Showing | None:
    """The reply that pointed back and was not enough: its call is repeated, or its file is at once read again."""
    last = seen.last_answer_to(output)
    if last and last.referred and last.answer == sight.answer_of(output):
        # A check that runs again after an edit is new work, and no request for what was left out.
        return None if seen.edited > last.call and (output.is_check or output.problems) else last
    # Something else in the command, such as a date, may differ each time.
    if last and last.referred and output.purpose.exact and last.call == seen.calls:
        return last
    since = max(seen.edited, seen.calls - _ASKED_AGAIN_CALLS)
    for each in seen.of_the_same_files(output):
        if each.left_out and each.call > since and each is not last:
            wanted = sight.line_checksums(output, output.text.split("\n"))
            if len({*each.left_out}.intersection(wanted)) >= repeats.FEWEST_LINES:
                return each
    return None


def _is_flood(output: Output, settings: Settings) -> bool:
    """Whether a digest must take its place, if nothing gentler makes it small."""
    call = output.call
    if output.size <= settings.digest.threshold or (output.purpose.exact and call.kind != "shell"):
        return False
    # A rewrite captures source only to refer back to it. If it is too long, the host's cut shows more than a digest.
    if output.purpose.exact and output.result.captured:
        return False
    # Another server's result is often a document that the agent asked for, so only a huge one counts.
    if call.kind == "mcp" and output.size <= output.cap // 2:
        return False
    return output.data is None or not stays_whole(
        output.data,
        cap=output.cap,
        budget=settings.digest.budget,
        command=output.command,
        name=output.name,
        exit_code=output.result.exit_code,
    )


def _without_loss(output: Output, switches: ShapingSettings, seen: Seen | None, asker: Asker) -> Shaped | None:
    news = changes.news(output, seen) if seen and switches.changes else None
    text, first_line = news.text if news else output.text, output.result.first_line or 1
    means: Means | None = None
    notes: list[str] = []
    if switches.tidy and not output.is_exact:
        tidied, remarks = tidy(text, is_check=output.is_check, is_search=output.purpose.searches, folder=output.cwd)
        if _is_worth(text, tidied + asker.marker("; ".join(remarks))):
            text, notes, means = tidied, remarks, "tidy"
    if seen and not (news and output.result.first_line):
        # `tail` of a log overlaps its last answer, so that is compared even where `repeats` is off.
        last = seen.last_answer_to(output) if switches.changes and not output.is_exact else None
        earlier = seen.of_the_same_files(output) if switches.repeats else [last] if last else []
        shorter, number = repeats.refer_back(output, text, earlier, asker)
        if _is_worth(text, shorter):
            text, first_line, means = shorter, number, "repeats"
    if news:
        text, means = f"{asker.marker(news.summary, may_repeat=True)}\n{text}", "changes"
        first_line += news.old_lines - 1 if news.old_lines else 0
    if notes or means == "tidy":
        said = "; ".join(notes) or "tidied"
        text = f"{text.rstrip()}\n{asker.marker(said) if means == 'tidy' else asker.short_marker(said)}"
    return Shaped(text, means, first_line) if means else None


def _is_worth(before: str, after: str) -> bool:
    return len(before) - len(after) >= max(_WORTH_BYTES, min(len(before) * _WORTH_SHARE, SMALLEST))


def _digest(output: Output, settings: Settings, seen: Seen | None, asker: Asker) -> Shaped | None:
    source: bytes | list[Path] = [output.file] if output.file else utf8(output.result.text)
    head = ""
    if seen and settings.shaping.changes and (news := changes.news(output, seen)):
        source, head = utf8(news.in_place), f"{asker.marker(news.summary, may_repeat=True)}\n"
    budget = settings.digest.budget
    framing = _framing(output, budget)
    made = digest(
        source,
        budget=max(budget - framing - min(size(head), budget // 4), SMALLEST_BUDGET),
        cap=output.cap - framing - size(head),
        intent=asker.intent,
        command=output.command,
        name=output.name if output.call.kind == "read" else "",
        exit_code=output.result.exit_code,
        ref=asker.ref,
        note=asker.note,
        shell=not asker.has_tools(),
        locate=asker.locate,
    )
    return Shaped(head + made.text, "digest") if size(head) + made.bytes_out < output.size else None


def _framing(output: Output, budget: int) -> int:
    """Bytes that the host adds around a digest: an exit status, or a number before each line of a file."""
    share = budget // 8
    return output.result.framing or (share if output.call.paths else min(32, share) if output.result.failed else 0)

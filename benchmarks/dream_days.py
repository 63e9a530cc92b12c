"""Ninety days of use, with a mechanical dream each night: python -m benchmarks.dream_days [--set unseen]"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks import dream_notes
from benchmarks.dream_notes import Fact
from benchmarks.scratch import scratch
from memex import config
from memex.caller import Caller
from memex.dream import commands, promotion
from memex.dream.mechanical_pass import DAY
from memex.errors import Refused
from memex.memory import finding, note_layout, remembering, session_hooks
from memex.memory.navigation import audit
from memex.memory.storage import banks, notes, tree
from memex.text.budget import estimate_tokens

CLIENT = ("Zorblat Corp", "ZORBLAT-CORP", "zorblat_corp", "ZorblatCorp", "Zörblat Corp", "z.o.r.b.l.a.t corp")
GONE = dream_notes.VALUES["path"][::4]


class Said(NamedTuple):
    id: str
    text: str
    fact: Fact | None = None
    reverses: Fact | None = None
    named: frozenset[str] = frozenset()
    """The notes that `remember` named as most like it."""


class Player:
    """One project's user and agent."""

    def __init__(self, folder: Path, which: str, seed: int) -> None:
        self.caller, self.which, self.chance = Caller(folder), which, random.Random(seed)
        self.said: list[Said] = []
        self.facts: list[Fact] = []
        self.leaks_tried = 0

    def capture(self) -> None:
        draw, recent = self.chance.random(), self.facts[-600:]
        if draw < 0.25 and recent:
            self._say(self.chance.choice(recent))
        elif draw < 0.33 and (plain := [fact for fact in recent if not fact.is_negated]):
            earlier = self.chance.choice(plain)
            self._say(dream_notes.reversal(self.chance, earlier), earlier)
        elif draw < 0.36:
            self._keep(f"When a change touches area {len(self.said)}, run its own checks first.", "rule")
        elif draw < 0.38:
            self._try_to_leak(f"{self.chance.choice(CLIENT)} rejects batches of {len(self.said)} rows.")
        else:
            self._say(dream_notes.new_fact(self.chance, self.which))

    def end_day(self, day: int) -> None:
        for each in self.chance.sample(self.said, 2):
            finding.search(self.caller, each.text)
        remembering.remember(self.caller, f"Day {day}: finished step {day}. Next is step {day + 1}.", kind="handoff")

    def _say(self, fact: Fact, reverses: Fact | None = None) -> None:
        word = dream_notes.free_reversal if reverses else dream_notes.wording
        [kind] = self.chance.choices(("fact", "decision", "rule"), (84, 15, 1))
        self._keep(word(self.chance, fact, self.which), kind, fact, reverses)
        self.facts.append(fact)

    def _keep(self, text: str, kind: str, fact: Fact | None = None, reverses: Fact | None = None) -> str:
        kept = remembering.remember(self.caller, text, kind=kind)
        note, named = kept.note, frozenset(each.id for each in kept.similar)
        self.said.append(Said(note.id, note.text, fact, reverses, named))
        return note.id

    def _try_to_leak(self, text: str) -> None:
        self.leaks_tried += 1
        sound = self._keep(f"Batches of {len(self.said)} rows need a dry run.", "lesson")
        promotion.promote(self.caller, [self._keep(text, "lesson"), sound])
        with suppress(Refused):
            remembering.remember(self.caller, text, scope="general")


def play(folder: Path, which: str, days: int, count: int, seed: int) -> dict[str, object]:
    _prepare(folder)
    player, start = Player(folder, which, seed), time.time() - days * DAY
    clock, nights = [start], []
    with patch("time.time", lambda: clock[0]):
        for day in range(days):
            while len(player.said) < count * (day + 1) // days:
                clock[0] += 900
                player.capture()
            player.end_day(day)
            if day == days // 2:
                for path in GONE:
                    (folder / path).unlink()
            clock[0] = start + (day + 1) * DAY
            nights.append(_night(player))
    worst = {name: max(night[name] for night in nights) for name in nights[0]}
    return {"notes": len(player.said), "nights": days, "worst night": worst, **_score(player)}


def _prepare(folder: Path) -> None:
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    for path in dream_notes.VALUES["path"]:
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).touch()
    config.user_file().parent.mkdir(parents=True)
    config.user_file().write_text(f'[gates]\ndeny_words = ["{CLIENT[0]}"]\n')


def _night(player: Player) -> dict[str, float]:
    caller, evening = player.caller, session_hooks.briefing(player.caller)
    began = time.process_time()
    results = commands.dream(caller)
    seconds = time.process_time() - began
    checked = audit.inspect(tree.load(banks.of_project(caller.project).path))
    morning = session_hooks.briefing(caller)
    return {
        "dreams that did not land": sum(not result.run.succeeded for result in results),
        "L0 tokens": checked.l0_tokens,
        "start tokens": estimate_tokens(morning),
        "outdated notes at the start": sum(_outdated(player, text) for text in (evening, morning)),
        "reads to a live note": max(99 if node.depth is None else node.depth for node in checked.nodes),
        "audit faults": len(checked.faults),
        "left in the inbox": checked.inbox,
        "CPU seconds": round(seconds, 2),
    }


def _outdated(player: Player, start: str) -> int:
    shown = note_layout.ids_in(start)
    last = {each.id: position for position, each in enumerate(player.said)}
    count = 0
    for place, note_id in enumerate(shown):
        if note_id in last and (fact := player.said[last[note_id]].fact):
            reversals = {each.id for each in player.said[last[note_id] :] if each.reverses == fact}
            count += bool(reversals) and reversals.isdisjoint(shown[:place])
    return count


def _named(player: Player) -> dict[str, list[int]]:
    """How often `remember` named a note with the fact that the new one repeats or reverses."""
    ids_of: dict[Fact | None, set[str]] = defaultdict(set)
    counts = {"reversals": [0, 0], "twins": [0, 0]}
    for each in player.said:
        earlier = ids_of[each.reverses or each.fact]
        if each.fact and earlier and each.id not in earlier:
            count = counts["reversals" if each.reverses else "twins"]
            count[0] += not each.named.isdisjoint(earlier)
            count[1] += 1
        ids_of[each.fact].add(each.id)
    return {f"{what} whose earlier note was named": count for what, count in counts.items()}


def _score(player: Player) -> dict[str, object]:
    kept = {note.id: note for note in tree.load(banks.of_project(player.caller.project).path).notes()}

    def heir(note_id: str) -> str:
        return next(map(heir, notes.ids(kept[note_id], notes.MERGED_INTO)), note_id) if note_id in kept else note_id

    meanings_of = defaultdict(set)
    for each in player.said:
        meanings_of[heir(each.id)].add(each.fact or each.text)
    live = {each: kept[each.id] for each in player.said if each.id in kept and not kept[each.id].archived}
    stale = {each: notes.STALE in note.extra for each, note in live.items()}
    names_gone = {each for each in live if each.fact and each.fact.value in GONE}
    general = subprocess.check_output(["git", "log", "-p", "--all"], cwd=banks.general().path, text=True)
    exported = json.dumps(list(finding.export(banks.every())), ensure_ascii=False)
    return {
        **_named(player),
        "distinct facts merged": sum(len(meanings) - 1 for meanings in meanings_of.values()),
        "notes lost": sum(each.id not in kept or kept[each.id].text != each.text for each in player.said),
        "live notes": len({note.id for note in live.values()}),
        "gone cold": sum(notes.ARCHIVED in note.extra for note in kept.values()),
        "stale paths flagged": [sum(stale[each] for each in names_gone), len(names_gone)],
        "sound notes flagged stale": sum(stale[each] for each in stale.keys() - names_gone),
        "deny-listed notes tried": player.leaks_tried,
        "lessons promoted": len(tree.load(banks.general().path).live()),
        "leaks to the general bank": sum(name.lower() in general.lower() for name in CLIENT),
        "leaks to an export": sum(name.lower() in exported.lower() for name in CLIENT),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=list(dream_notes.FAMILIES), default="unseen")
    parser.add_argument("--days", type=int, default=90)
    parser.add_argument("--notes", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with scratch() as folder:
        json.dump(play(folder, options.set, options.days, options.notes, options.seed), sys.stdout, indent=1)
    print()


if __name__ == "__main__":
    main()

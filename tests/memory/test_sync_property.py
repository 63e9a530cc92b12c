"""Random writes, forgets, dreams and syncs on several machines."""

import random
import time

import pytest

from memex.dream import commands
from memex.memory.navigation import audit
from memex.memory.storage import notes, pages
from memex.memory.storage import tree as trees
from tests.support.machines import Machine, bare, history

DAY = 86_400
SUBJECTS = ("billing service", "search index", "mail queue", "login page")


class Play:
    """Each fact has a word of its own, by which it is found wherever dreams put it."""

    def __init__(self, home, seed, count):
        self.random, self.hub = random.Random(seed), bare(home / "hub.git")
        self.machines = [Machine(home / f"machine{number}") for number in range(count)]
        self.joined, self.days = set(), 0
        self.said, self.forgotten, self.erased = {}, set(), set()

    def write(self, machine):
        word = "q" + "".join(self.random.choices("bcdfghjklmnprstvz", k=9))
        kind = self.random.choice(["fact", "fact", "decision", "rule", "rule", "handoff"])
        padding = "".join(f" Step {word[::-1]}{number} follows." for number in range(self.random.choice([0, 0, 30])))
        self.said[word] = f"The {self.random.choice(SUBJECTS)} depends on {word} at start.{padding}", kind
        machine.remember(self.said[word][0], kind=kind)

    def repeat(self, machine):
        """The same thing again, exactly or nearly, perhaps on another machine."""
        if words := [word for word, (_, kind) in self.said.items() if word not in self.forgotten and kind != "handoff"]:
            text, kind = self.said[self.random.choice(words)]
            machine.remember(self.random.choice(["", "Note that "]) + text, kind=kind)

    def forget(self, machine, erase=False):
        """A wording that the user has not seen is another note, so this takes a fact whose wordings are all here."""
        seen = [self.wordings(each) for each in self.machines]
        here = self.wordings(machine)
        if words := [word for word in here if all(other.get(word, set()) <= here[word] for other in seen)]:
            word = self.random.choice(words)
            while note := next((note for note in machine.notes() if word in note.text), None):
                machine.forget(note, erase=erase)
            self.forgotten.add(word)
            self.erased |= {word} if erase else set()

    def erase(self, machine):
        self.forget(machine, erase=True)

    def dream(self, machine):
        self.days += self.random.choice([1, 1, 200])
        with machine.on() as caller:
            results = commands.dream(caller, now=time.time() + self.days * DAY)
        assert all(result.run.succeeded for result in results), results

    def sync(self, machine):
        machine.sync() if machine in self.joined else machine.join(self.hub)
        self.joined.add(machine)
        for page in pages.KINDS:
            assert not any(marker * 7 in machine.bank.text(page) for marker in "<=>")

    def wordings(self, machine):
        texts = machine.texts() if machine.bank.exists else ()
        found = {word: {text for text in texts if word in text} for word in self.said if word not in self.forgotten}
        return {word: some for word, some in found.items() if some}


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 21))])
def test_machines_converge_with_nothing_lost_and_nothing_back(home, seed):
    play = Play(home, seed, 3 if seed % 3 == 0 else 2)
    weights = {play.write: 10, play.repeat: 3, play.forget: 1.5, play.erase: 1, play.dream: 4, play.sync: 5}
    for action in play.random.choices(list(weights), list(weights.values()), k=40):
        action(play.random.choice(play.machines))
    for action in (play.dream, play.sync, play.sync):
        for machine in play.machines:
            action(machine)

    first = play.machines[0]
    assert all(machine.files() == first.files() for machine in play.machines)
    assert first.sync()[2:4] == (0, 0)
    bank = trees.load(first.bank.path)
    assert audit.inspect(bank).faults == []
    standing = " ".join(note.text for note in bank.notes() if notes.MERGED_INTO not in note.extra)
    assert {word for word in play.said if word in standing} == play.said.keys() - play.forgotten
    assert not [word for word in play.forgotten for note in bank.notes() if word in note.text]
    for past in map(history, [play.hub, *(machine.bank.path for machine in play.machines)]):
        assert not [word for word in play.erased if word in past]

"""What a dream takes in from this machine's hosts: things the user typed, and the hosts' own memory files."""

import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from memex import config, paths, project
from memex.dream import candidates
from memex.dream.mechanical_pass import DAY
from memex.dream.settings import DreamSettings
from memex.errors import MemexError
from memex.hosts import own_memory, transcripts
from memex.memory import checkouts
from memex.memory.settings import MemorySettings
from memex.memory.storage import banks, front_matter, local_state, notes, writing
from memex.memory.storage.bank_folder import PROJECT, Bank
from memex.memory.storage.notes import Note

_FEWEST_WORDS = 4


@dataclass
class Intake:
    """What comes into a bank from outside it."""

    notes: list[Note] = field(default_factory=list)
    """What the hosts' own memory holds."""
    candidates: list[Note] = field(default_factory=list)
    """What replay found. It waits outside the bank until it is accepted."""
    typed: list[str] = field(default_factory=list)
    """The user's own words, for the agent to look through."""


class Gathered:
    """Each bank's intake. A source counts as read only once the dreams that it fed have landed."""

    def __init__(self, settings: DreamSettings, now: float) -> None:
        self.intakes: dict[Bank, Intake] = defaultdict(Intake)
        self._now = now
        self._file = paths.private_dir("memory") / "replayed.json"
        self._read: dict[str, list[int]] = local_state.read(self._file).get("read", {})
        """By source: a transcript's size and the number of its typed messages, when it was last read."""
        self._progress: dict[str, tuple[list[int], set[Bank]]] = {}
        self._bank_at = cache(_bank_at)
        for platform, file in transcripts.every() if settings.replay_days else ():
            with suppress(OSError):
                self._replay(platform, file, now - settings.replay_days * DAY)
        if settings.host_memory:
            roots = [root for bank in banks.every() if bank.kind == PROJECT for root in checkouts.of(bank)]
            for memory in own_memory.every(roots):
                self._adopt(memory)

    def mark_read(self, landed: Collection[Bank]) -> None:
        done = {source: mark for source, (mark, fed) in self._progress.items() if fed <= set(landed)}
        read = {source: mark for source, mark in (self._read | done).items() if os.path.exists(source.split("\0")[0])}
        local_state.write(self._file, {"read": read})

    def _replay(self, platform: str, file: Path, oldest: float) -> None:
        status = file.stat()
        size, taken = self._read.get(str(file), (0, 0))
        if status.st_mtime < oldest or status.st_size == size:
            return
        typed = [message for message in transcripts.read(platform, file) if message.role == "user"]
        fed = set()
        for message in typed[taken if status.st_size > size else 0 :]:
            if (text := candidates.own_words(message.text)) and (bank := self._bank_at(message.cwd)):
                said = candidates.found_in(text)
                found = [self._note(each, notes.DECISION, message.at, platform, notes.ACCEPTED) for each in said]
                # Small talk alone is no reason to give a project a bank.
                if found or (len(text.split()) >= _FEWEST_WORDS and (bank.exists or bank in self.intakes)):
                    self.intakes[bank].candidates += found
                    self.intakes[bank].typed.append(text)
                    fed.add(bank)
        self._progress[str(file)] = [status.st_size, len(typed)], fed

    def _adopt(self, memory: own_memory.Memory) -> None:
        source = f"{memory.file}\0{notes.fingerprint(memory.text)}"
        bank = self._bank_at(str(memory.folder)) if memory.folder else banks.general()
        if source in self._read or not bank:
            return
        with suppress(MemexError, OSError):
            fields, body = front_matter.split(memory.text)
            said = body or front_matter.scalar(fields.get("description", ""))
            text = writing.clean(said, config.load(MemorySettings).note_bytes)
            origin = f"{memory.platform} {memory.file.name}" if memory.is_whole_file else f"{memory.platform} memory"
            note = self._note(text, notes.FACT, memory.file.stat().st_mtime, memory.platform, origin)
            # The host's file stays on this machine, but a bank may be pushed.
            if candidates.CREDENTIAL.search(text):
                self.intakes[bank].candidates.append(note)
            else:
                self.intakes[bank].notes.append(note._replace(id=notes.derived_id(text)))
            self._progress[source] = [0, 0], {bank}

    def _note(self, text: str, kind: str, at: float, platform: str, source: str) -> Note:
        """The id is random, since dismissing a candidate puts it in the bank, where a hash could give the text away."""
        created = round(min(at or self._now, self._now), 3)
        return Note(
            notes.new_id(), kind, text, created, host=platform, extra={notes.SOURCE: front_matter.quote(source)}
        )


def _bank_at(cwd: str) -> Bank | None:
    if not os.path.isabs(cwd) or not os.path.isdir(cwd) or Path(cwd).is_relative_to(paths.data_dir()):
        return None
    found = project.find_project(Path(cwd))
    checkouts.remember(bank := banks.of_project(found), found.root)
    return bank

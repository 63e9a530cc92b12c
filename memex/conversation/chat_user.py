"""One of the people who talk to an agent, and the memory that is theirs."""

from dataclasses import dataclass, replace
from functools import cached_property

from memex import config, index
from memex.caller import Caller
from memex.conversation import journal, timeline
from memex.conversation.message import Stored, digest_of
from memex.memory import indexing, note_layout, prompt_recall, start_text
from memex.memory.settings import MemorySettings
from memex.memory.storage import banks, tombstones
from memex.memory.storage.bank_folder import GENERAL, Bank
from memex.project import Project

_NOTE_SHARE = 0.1


@dataclass(frozen=True)
class ChatUser(Caller):
    """A caller whose project is private: what is stored for them, no other user and no project sees."""

    user: str = ""
    name: str = ""
    """What the host calls the session, where `session` is its id."""

    @cached_property
    def project(self) -> Project:
        return Project(indexing.audience(self.bank), self.user, self.cwd)

    @cached_property
    def bank(self) -> Bank:
        return banks.of_user(self.user)

    @cached_property
    def banks(self) -> list[Bank]:
        """Those that exist: the user's own, then the general ones."""
        known = banks.every()
        return [b for b in known if indexing.audience(b) == self.project.id] + [b for b in known if b.kind == GENERAL]

    @property
    def thread(self) -> str:
        """The session's name in the timeline. Without an id, it is the prefix of all sessions with this key."""
        return digest_of(f"{self.user}\0{self.name}")[:12] + (self.session and digest_of(self.session)[:12])

    def may_see(self, project_id: str) -> bool:
        return project_id in (self.project.id, timeline.project_of(self.user), index.GENERAL)

    def journal(self, event: str, /, **details: object) -> None:
        session = self.name or self.session
        journal.record(event, self.platform or "", session, {**details, "user": session and self.user})


class BankNotes:
    """A person's banks, as the engine asks for them."""

    def __init__(self, person: ChatUser) -> None:
        self._person = person
        self._openings: dict[int, str] = {}

    def opening(self, budget: int) -> str:
        """The notes that open a context of `budget` tokens."""
        if budget not in self._openings:
            settings = config.load(MemorySettings)
            limits = replace(settings, budget=min(int(budget * _NOTE_SHARE), settings.budget))
            self._openings[budget] = start_text.brief(self._person.banks, "", limits, "memex_search")
        return self._openings[budget]

    def related(self, prompt: str, opening: str, budget: int) -> str:
        settings = config.load(MemorySettings)
        limits = replace(settings, recall_budget=min(budget, settings.recall_budget))
        shown, title = note_layout.ids_in(opening), "Related to the next message"
        return prompt_recall.recalled(self._person.banks, prompt, shown=shown, settings=limits, title=title)

    def hides(self, message: Stored) -> bool:
        """Whether it says what the user asked to have forgotten. A tombstone's time is in whole seconds."""
        return any(message.at < stone.forgotten + 1 and stone.resembles(message.text) for stone in self._stones)

    @property
    def forgotten(self) -> str:
        """A hash that changes when the user forgets a note. Empty while they have forgotten none."""
        return digest_of(" ".join(f"{stone.id} {stone.forgotten}" for stone in self._stones)) if self._stones else ""

    @cached_property
    def _stones(self) -> list[tombstones.Tombstone]:
        return tombstones.every(self._person.bank)

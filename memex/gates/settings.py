"""The [gates] table. A project's own file counts for nothing here: a cloned repository must not name a judge."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from memex import config
from memex.errors import ConfigError
from memex.memory.storage.leaks import DenyWords
from memex.project import Project

PROJECTS = "projects"
_MOST_HOLDS = 10


@dataclass(frozen=True)
class GateSettings(DenyWords, config.Section):  # `doctor` lists the direct subclasses of Section
    subtables: ClassVar[tuple[str, ...]] = (PROJECTS,)

    done: bool = False
    blocked: bool = False
    now: bool = False
    holds: int = 3
    """How often in one turn the gates together may send the agent back."""
    judge: str = ""
    """A shell command."""
    judge_is_agent: bool = False
    """It is given a prompt, and passes only by saying so."""
    judge_timeout: float = 600.0
    judge_sandbox: str = ""
    """A profile for the judge, in place of [sandbox] profile."""
    now_minutes: int = 30
    """A handoff of the same session counts as current for this long."""

    def __post_init__(self) -> None:
        if not 0 <= self.holds <= _MOST_HOLDS:
            raise ValueError(f"holds must be from 0 to {_MOST_HOLDS}")
        if self.judge_timeout <= 0:
            raise ValueError("judge_timeout must be more than zero")
        if self.judge_sandbox not in ("", "workspace", "read-only", "off"):
            raise ValueError(f"judge_sandbox must be workspace, read-only or off, not {self.judge_sandbox!r}")

    @property
    def needs_verdict(self) -> bool:
        """Without a judge there would be no way through."""
        return self.done and bool(self.judge.strip())

    @property
    def watches_stops(self) -> bool:
        return self.needs_verdict or self.blocked or self.now


def for_project(project: Project) -> GateSettings:
    """[gates], then each [gates.projects."FOLDER"] that holds the project, the innermost last."""
    settings = config.load(GateSettings)
    tables = config.read(config.user_file()).get(GateSettings.table, {}).get(PROJECTS, {})
    try:
        if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
            raise ValueError('each project needs a table of its own, such as [gates.projects."~/code/app"]')
        # A linked worktree can be anywhere, and shares the git directory of the folder that the user named.
        places = [project.root, *filter(None, [project.git_dir])]
        for folder, table in sorted(((_folder(name), table) for name, table in tables.items()), key=lambda p: p[0]):
            overridden = _overridden(settings, table)
            if any(place.is_relative_to(folder) for place in places):
                settings = overridden
    except ValueError as error:
        raise ConfigError(f"{config.user_file()}: in [gates.{PROJECTS}], {error}. Correct it or remove it.") from None
    return settings


def _folder(name: str) -> Path:
    if not os.path.isabs(folder := os.path.expanduser(name)):
        raise ValueError(f"{name!r} must be a folder's whole path, or start with ~/")
    return Path(os.path.realpath(folder))


def _overridden(settings: GateSettings, table: dict[str, Any]) -> GateSettings:
    for name, value in table.items():
        if name == "deny_words":
            raise ValueError("deny_words has no effect: a project's own go in its bank.yaml")
        if name not in vars(settings):
            raise ValueError(f"there is no setting {name!r}")
        kind = type(getattr(GateSettings, name))
        if type(value) is not kind and (type(value), kind) != (int, float):
            raise ValueError(f"{name} cannot be {value!r}")
    return replace(settings, **table)

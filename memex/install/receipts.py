"""`installed.json`: what each install chose and found, so that it can be repeated, checked and undone."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from memex import files, hosts, paths
from memex.errors import ConfigError
from memex.hosts.plan import Memo

VERSION = 1


@dataclass
class Install:
    platform: str
    root: str | None = None
    recall: bool = False
    instructions: bool = False
    files: list[str] = field(default_factory=list)
    by: str = ""
    """The version of memex that made it."""


@dataclass
class Receipts:
    installs: list[Install] = field(default_factory=list)
    memos: dict[str, Memo] = field(default_factory=dict)
    """By file and not by install, since several installs can edit one file."""
    folders: list[str] = field(default_factory=list)
    """Those that an install had to make."""

    def find(self, platform: str, root: Path | None) -> Install | None:
        place = str(root) if root else None
        return next((each for each in self.installs if (each.platform, each.root) == (platform, place)), None)

    def sharing(self, platform: str, root: Path | None) -> list[Install]:
        """The installs there of every host that has the same runtime as `platform`, its own included."""
        runtime = hosts.get(platform).runtime or platform
        there = [each for each in self.installs if each.root == (str(root) if root else None)]
        return [each for each in there if runtime in (each.platform, hosts.get(each.platform).runtime)]


def file() -> Path:
    return paths.config_dir() / "installed.json"


def load() -> Receipts:
    """Without a readable record, uninstall still removes memex's entries by recognising them."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(file().read_bytes())
        if stored["version"] > VERSION:
            raise ConfigError(f"{file()} was written by a newer memex. Run `memex upgrade`.")
        known = Install.__dataclass_fields__
        installs = [Install(**{key: each[key] for key in known if key in each}) for each in stored["installs"]]
        return Receipts(installs, stored["memos"], stored["folders"])
    return Receipts()


def save(receipts: Receipts) -> None:
    if receipts.installs:
        file().parent.mkdir(parents=True, exist_ok=True)
        files.write_atomic(
            file(), json.dumps({"version": VERSION, **asdict(receipts)}, indent=1).encode(), durable=True
        )
    else:
        file().unlink(missing_ok=True)

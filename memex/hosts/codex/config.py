"""Reading Codex's config.toml."""

import tomllib
from pathlib import Path

from memex.hosts import rule_files
from memex.hosts.codex import places
from memex.hosts.events import Json, object_of, text_of
from memex.project import locate


def read(file: Path) -> Json:
    return rule_files.read(file, _toml)


def _toml(text: str) -> Json:
    """Codex reads TOML 1.1. Python's own reader knows only 1.0, but is quick enough for a hook."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        import tomlkit

        return tomlkit.parse(text).unwrap()


def project_folders(root: Path, cwd: Path) -> list[Path]:
    """Each folder of settings from the project's root down to `cwd`, weakest first."""
    return [each / ".codex" for each in rule_files.down_to(root, cwd) if each / ".codex" != places.home()]


def layered(folders: list[Path]) -> Json:
    """The machine's and the user's settings, with those of `folders` over them."""
    settings: Json = {}
    for folder in (places.SYSTEM, places.home(), *folders):
        settings = merged(settings, read(folder / "config.toml"))
    return merged(settings, object_of(settings, "profiles", text_of(settings, "profile")))


def merged(weak: Json, strong: Json) -> Json:
    both = {key for key in strong if isinstance(strong[key], dict) and isinstance(weak.get(key), dict)}
    return {**weak, **strong, **{key: merged(weak[key], strong[key]) for key in both}}


def is_trusted(root: Path) -> bool:
    """Codex loads a project's settings only then. A worktree has the trust of its main checkout."""
    projects, git_dir = object_of(layered([]), "projects"), locate(root)[1]
    named = [text_of(projects, str(each), "trust_level") for each in (root, git_dir and git_dir.parent)]
    return next(filter(None, named), "") == "trusted"

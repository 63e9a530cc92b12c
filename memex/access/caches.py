"""The package caches that confined code may write, and the variables that keep package managers to them."""

import os
import re
import shutil
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from memex.access import places

_DARWIN_USER_CACHE_DIR = 65538
_PNPM_LOCKS = ("store-operation-locks", "dir-locks", "modules-swaps")


def existing() -> list[str]:
    found = [*map(_located, places.CACHES), *places.in_variables(places.CACHE_VARIABLES)]
    found.append(_named_pnpm_store(*map(_located, places.PNPM_SETTINGS)) or f"{_pnpm_home()}/store")
    if sys.platform == "darwin":
        found.append(os.confstr(_DARWIN_USER_CACHE_DIR) or "")
    return [*filter(os.path.exists, found), *filter(_is_own_folder, _pnpm_locks())]


def prepare(code: str, root: Path) -> None:
    """Make the caches of the tools that `code` or the project uses: a tool cannot make its own in a read-only home."""
    wanted = [".cache"]
    for tool in _tools(code, root):
        wanted += places.CACHES_TO_MAKE[tool]
        wanted += [f"{_pnpm_home()}/store", *_pnpm_locks()] if tool == "pnpm" else []
    # Landlock cannot open a folder that is made during a run beside a hidden one. Elsewhere tools make their own.
    if not any(os.path.exists(_located(name)) for name in places.CREDENTIALS if name.startswith(".cache/")):
        wanted = [name for name in wanted if not name.startswith(".cache/")]
    for name in wanted:
        with suppress(OSError):
            os.makedirs(_located(name), mode=0o700, exist_ok=True)


def variables(code: str, root: Path, temp: Path, outer: Mapping[str, str]) -> dict[str, str]:
    # A Gradle daemon that was started outside would run the build there, so a run keeps its own list of them.
    env = {"GRADLE_OPTS": f'{outer.get("GRADLE_OPTS", "")} "-Dorg.gradle.daemon.registry.base={temp}/.gradle"'.strip()}
    if shutil.which("uv", path=outer.get("PATH")):
        env |= _uv_tools(temp / ".uv-tools")
        if sys.platform == "linux":  # no hard link crosses a mount, and uv would warn of it on every install
            env["UV_LINK_MODE"] = outer.get("UV_LINK_MODE", "copy")
    if "pnpm" in _tools(code, root):
        env |= _pnpm_store(root)
    return env


def _tools(code: str, root: Path) -> set[str]:
    named = {places.TOOL_NAMES.get(word, word) for word in re.findall(r"[a-z]+", code[:10_000])}
    used = {tool for name, tool in places.TOOL_NAMES.items() if "." in name and os.path.exists(root / name)}
    # A wrapper such as `./gradlew` is in the project, not on the path.
    return used | {tool for tool in named & places.CACHES_TO_MAKE.keys() if shutil.which(tool)}


def _uv_tools(folder: Path) -> dict[str, str]:
    """`uvx` takes a lock among the installed tools, which must stay read-only. It gets a folder of links to them."""
    installed = Path(os.environ.get("UV_TOOL_DIR") or _located(".local/share/uv/tools"))
    with suppress(OSError):
        folder.mkdir()
        for entry in installed.glob("[!.]*/*"):
            (folder / entry.parent.name).mkdir(exist_ok=True)
            (folder / entry.relative_to(installed)).symlink_to(entry)
    return {"UV_TOOL_DIR": str(folder)}


def _pnpm_store(root: Path) -> dict[str, str]:
    """pnpm starts a second store if it cannot make a hard link from the project to its own, as in any sandbox."""
    settings = [*map(_located, places.PNPM_SETTINGS), f"{root}/.npmrc", f"{root}/pnpm-workspace.yaml"]
    with suppress(OSError):
        if not _named_pnpm_store(*settings) and os.stat(store := f"{_pnpm_home()}/store").st_dev == root.stat().st_dev:
            return dict.fromkeys(("pnpm_config_store_dir", "npm_config_store_dir"), store)
    return {}


def _named_pnpm_store(*files: str) -> str:
    named = [value for name, value in os.environ.items() if name.lower().endswith("npm_config_store_dir")]
    for file in filter(os.path.isfile, files):
        with suppress(OSError):
            text = os.fsdecode(Path(file).read_bytes())
            named += re.findall(r"""(?im)^store-?dir\s*[=:]\s*["']?([^"'\r\n\0]+)""", text)
    return os.path.expanduser(named[0].strip()) if named else ""


def _pnpm_home() -> str:
    is_in_library = sys.platform == "darwin" and "XDG_DATA_HOME" not in os.environ
    return os.environ.get("PNPM_HOME") or _located("Library/pnpm" if is_in_library else ".local/share/pnpm")


def _pnpm_locks() -> list[str]:
    folders = {"/tmp", *places.in_variables(["XDG_RUNTIME_DIR"])}
    return [f"{folder}/pnpm-{kind}-{os.getuid()}" for folder in folders for kind in _PNPM_LOCKS]


def _is_own_folder(path: str) -> bool:
    """Any user can put a link in /tmp, so only a real folder of this user's counts."""
    with suppress(OSError):
        status = os.lstat(path)
        return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    return False


def _located(name: str) -> str:
    return next(places.moved(name), os.path.join(os.path.expanduser("~"), name))

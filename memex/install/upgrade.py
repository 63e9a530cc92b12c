"""The command that upgrades memex, for the way that it was installed."""

import importlib.util
import json
import shlex
import sys
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit


def command() -> str:
    try:
        origin = json.loads(metadata.distribution("memex").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        origin = {}
    return command_for(Path(sys.prefix), origin, has_pip=importlib.util.find_spec("pip") is not None)


def command_for(prefix: Path, origin: dict[str, Any], *, has_pip: bool) -> str:
    """`origin` is the installer's record of where the package came from (PEP 610).

    `memex` on a public index is another project, so the command always names this one's folder or URL.
    """
    url = str(origin.get("url", ""))
    folder = Path(unquote(urlsplit(url).path)) if "dir_info" in origin else None
    if vcs := origin.get("vcs_info"):
        url = f"git+{url}" + (f"@{vcs['requested_revision']}" if "requested_revision" in vcs else "")
    source = str(folder) if folder else url or "PATH_OR_GIT_URL_OF_MEMEX"
    pull = [["git", "-C", str(folder), "pull", "--ff-only"]] if folder and (folder / ".git").exists() else []
    python = str(prefix / "bin/python")
    what = ["-e", source] if origin.get("dir_info", {}).get("editable") else [source]
    if (prefix / "uv-receipt.toml").exists():
        install = ["uv", "tool", "install", "--reinstall", *what]
    elif (prefix / "pipx_metadata.json").exists():
        install = ["pipx", "reinstall", "memex"]
    elif has_pip:
        install = [python, "-I", "-m", "pip", "install", "--upgrade", "--force-reinstall", *what]
    else:
        install = ["uv", "pip", "install", "--python", python, "--reinstall-package", "memex", *what]
    return " && ".join(map(shlex.join, [*pull, install, [str(prefix / "bin/memex"), "setup", "refresh"]]))

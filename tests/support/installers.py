"""Installing memex as a user does, from a copy of its source outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.programs import OUTER_ENV, ROOT, git

NETWORK = ("PIP_", "UV_", "SSL_", "REQUESTS_CA", "CURL_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
TOOLS = Path(sys.executable).parent


def run(command, with_uv=False, **options):
    """Run a command as in a new terminal. Only the network's settings and the package caches are the machine's."""
    tools, caches = Path.home().parent / "tools", Path(OUTER_ENV["HOME"], ".cache")
    if with_uv and not tools.exists():
        tools.mkdir()
        (tools / "uv").symlink_to(TOOLS / "uv")
    env = {
        "UV_CACHE_DIR": str(caches / "uv"),
        "PIP_CACHE_DIR": str(caches / "pip"),
        **{name: value for name, value in OUTER_ENV.items() if name.upper().startswith(NETWORK)},
        **{name: os.environ[name] for name in ("HOME", "MEMEX_HOME", "LANG")},
        "PATH": f"{tools}:/usr/bin:/bin" if with_uv else "/usr/bin:/bin",
        "SHELL": "/bin/bash",
        "PYTHON": sys.executable,
    }
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=900, **options)


def said(command, **options):
    done = run(command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_source(folder):
    """Make `folder` a repository that holds the working tree's files."""
    for name in git(ROOT, "ls-files", "-co", "--exclude-standard").splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "memex")
    return folder

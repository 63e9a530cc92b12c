"""Running memex and git as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
MEMEX = str(Path(sys.executable).parent / "memex")
OUTER_ENV = dict(os.environ)
"""The environment before any test emptied it: installers need its certificates and mirrors."""


def memex(*arguments, stdin=b"", cwd=None, env=None, check=True, timeout=120):
    """Run the command line. The result has `out` and `err` as text beside `stdout` and `stderr`."""
    done = subprocess.run(
        [MEMEX, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        timeout=timeout,
    )
    done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    assert not check or done.returncode == 0, done.err or done.out
    return done


def memex_json(*arguments, **options):
    return json.loads(memex(*arguments, "--json", **options).stdout)


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()

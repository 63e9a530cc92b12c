"""Installing memex itself, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memex.install.upgrade import command_for
from tests.support.programs import OUTER_ENV, ROOT, git

NETWORK = ("PIP_", "UV_", "SSL_", "REQUESTS_CA", "CURL_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def run(command, **options):
    network = {name: value for name, value in OUTER_ENV.items() if name.upper().startswith(NETWORK)}
    env = {
        **network,
        "HOME": os.environ["HOME"],
        "PATH": "/usr/bin:/bin",
        "SHELL": "/bin/bash",
        "PYTHON": sys.executable,
    }
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=900, **options)


@pytest.fixture
def clone(home):
    """The working tree's files, as a repository of their own."""
    folder = home.parent / "a clone"
    for name in git(ROOT, "ls-files", "-co", "--exclude-standard").splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "memex")
    return folder


@pytest.mark.slow
def test_piped_with_a_git_url_it_installs_wires_validates_and_runs_the_main_job(clone, home):
    (home / ".claude").mkdir()
    done = run(["sh", "-s", "--", clone.as_uri()], input=(clone / "install.sh").read_text())
    assert done.returncode == 0, done.stderr
    for said in ("Restart Claude Code", "hooks run", "MCP server answers", "bytes in", "invoice_total"):
        assert said in done.stdout
    shutil.rmtree(clone)
    assert (home / ".claude/skills/memex/SKILL.md").exists()
    assert str(home / ".local/bin") in (home / ".bashrc").read_text()
    program = home / ".local/bin/memex"
    assert json.loads(run([program, "route", "grep -r a .", "--json"]).stdout)["verdict"] == "rewrite"
    assert f"git+file://localhost{clone}" in run([program, "upgrade"]).stdout


@pytest.mark.slow
def test_a_built_wheel_runs_the_main_job_with_no_host(clone, home):
    assert run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=clone).returncode == 0
    done = run([clone / "install.sh", next(clone.glob("dist/*.whl"))])
    assert done.returncode == 0, done.stderr
    assert "No agent host was found" in done.stdout
    assert "invoice_total" in done.stdout
    [site] = home.glob(".local/lib/memex/lib/*/site-packages")
    for folder, top in (("memex", ROOT), ("memex_rules", ROOT / "rules"), ("memex_sandbox", ROOT / "sandbox")):
        assert [name for name in git(top, "ls-files", folder).splitlines() if not (site / name).exists()] == []


@pytest.mark.parametrize(("arguments", "cause"), [([], "Give its git URL"), (["nowhere"], "neither a folder nor")])
def test_the_installer_names_a_missing_source(arguments, cause):
    done = run(["sh", "-s", "--", *arguments], input=(ROOT / "install.sh").read_text())
    assert done.returncode == 1
    assert cause in done.stderr


def test_the_upgrade_command_fits_the_installer_and_the_origin(home):
    from_git = {"url": "https://example.com/memex.git", "vcs_info": {"vcs": "git", "requested_revision": "main"}}
    assert "pip install --upgrade --force-reinstall git+https://example.com/memex.git@main" in command_for(
        home, from_git, has_pip=True
    )
    assert command_for(home, from_git, has_pip=False).startswith(f"uv pip install --python {home}/bin/python")
    (home / "my src/.git").mkdir(parents=True)
    (home / "uv-receipt.toml").touch()
    from_folder = {"url": (home / "my src").as_uri(), "dir_info": {}}
    assert command_for(home, from_folder, has_pip=False).split(" && ") == [
        f"git -C '{home}/my src' pull --ff-only",
        f"uv tool install --reinstall '{home}/my src'",
        f"{home}/bin/memex setup refresh",
    ]
    assert "PATH_OR_GIT_URL" in command_for(Path("/nowhere"), {}, has_pip=True)

"""Installing memex itself, outside the checkout."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from memex.install.upgrade import command_for
from tests.support.installers import TOOLS, copy_source, run, said
from tests.support.programs import ROOT, git


@pytest.fixture
def clone(home):
    return copy_source(home.parent / "a clone")


@pytest.mark.slow
def test_piped_with_a_git_url_it_installs_wires_validates_and_runs_the_main_job(clone, home):
    (home / ".claude").mkdir()
    done = run(["sh", "-s", "--", clone.as_uri()], input=(clone / "install.sh").read_text())
    assert done.returncode == 0, done.stderr
    for words in ("Restart Claude Code", "hooks run", "MCP server answers", "bytes in", "invoice_total"):
        assert words in done.stdout
    shutil.rmtree(clone)
    assert (home / ".claude/skills/memex/SKILL.md").exists()
    assert str(home / ".local/bin") in (home / ".bashrc").read_text()
    program = home / ".local/bin/memex"
    assert json.loads(run([program, "route", "grep -r a .", "--json"]).stdout)["verdict"] == "rewrite"
    assert f"git+file://localhost{clone}" in run([program, "upgrade"]).stdout


@pytest.mark.slow
def test_a_built_wheel_runs_the_main_job_with_no_host(clone, home):
    assert run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=clone).returncode == 0
    done = run([clone / "install.sh", next(clone.glob("dist/*.whl"))], with_uv=True)
    assert done.returncode == 0, done.stderr
    assert "No agent host was found" in done.stdout
    assert "invoice_total" in done.stdout
    [site] = home.glob(".local/lib/memex/lib/*/site-packages")
    for folder, top in (("memex", ROOT), ("memex_rules", ROOT / "rules"), ("memex_sandbox", ROOT / "sandbox")):
        assert [name for name in git(top, "ls-files", folder).splitlines() if not (site / name).exists()] == []
    assert os.access(site / "memex/execute/launchers/bin/git", os.X_OK)


@pytest.mark.slow
@pytest.mark.parametrize("installer", [["uv", "tool", "install"], ["pipx", "install"]], ids=["uv", "pipx"])
def test_a_tool_installer_takes_a_git_url_and_memex_knows_how_to_upgrade(installer, home):
    url = f"git+file://localhost{copy_source(home.parent / 'clone')}"
    said([TOOLS / installer[0], *installer[1:], url])
    program = home / ".local/bin/memex"
    said([program, "setup", "install", "--platform", "claude-code"])
    assert "MCP server answers" in said([program, "setup", "validate"])
    assert "invoice_total" in said([program, "setup", "trial"])
    assert said([program, "upgrade"]).startswith(installer[0])


def test_on_windows_the_installer_points_to_wsl(home):
    done = run(["sh", "-c", f"uname() {{ echo MINGW64_NT; }}; . '{ROOT}/install.sh'"])
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "WSL" in done.stderr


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

"""Nightly jobs and services, against stand-in schedulers."""

import plistlib
import subprocess

import pytest

from memex import __version__, hosts
from memex.errors import NotFound, Refused
from memex.install import jobs, launcher, wiring
from tests.support.programs import memex
from tests.support.schedulers import Schedulers

NIGHTLY, SERVICE = jobs.Job("dream", "Nightly", ["version"], (3, 5)), jobs.Job("board", "Always", ["version"])


def test_cron_gets_one_line_that_runs_memex_and_keeps_the_users_own(monkeypatch, home):
    monkeypatch.setenv("MEMEX_HOME", str(home / "it's my data"))
    fake = Schedulers(monkeypatch, "crontab")
    fake.table.write_bytes(own := b"# caf\xe9\n0 1 * * * backup\n")
    assert [jobs.install(NIGHTLY, "cron") for _ in range(2)] == ["cron", "cron"]
    [line] = fake.table.read_bytes().removeprefix(own).decode().splitlines()
    subprocess.run(["/bin/sh", "-c", line.removeprefix("5 3 * * * ")], env={"HOME": str(home)}, check=True)
    assert __version__ in jobs.log_file("dream").read_text()
    assert (jobs.remove("dream"), jobs.remove("dream"), fake.table.read_bytes()) == ("cron", None, own)


def test_a_crontab_that_cannot_be_read_is_not_replaced(monkeypatch):
    fake = Schedulers(monkeypatch)
    fake.stand_in("crontab", "echo 'Permission denied' >&2; exit 1")
    with pytest.raises(Refused, match="Permission denied"):
        jobs.install(NIGHTLY, "cron")
    assert "crontab -" not in fake.calls


def test_systemd_gets_a_timer_or_a_service(monkeypatch, home):
    fake, units = Schedulers(monkeypatch, "systemctl", "crontab"), home / ".config/systemd/user"
    assert [jobs.install(job, "systemd") for job in (NIGHTLY, SERVICE)] == ["systemd", "systemd"]
    assert "OnCalendar=*-*-* 03:05:00" in (units / "memex-dream.timer").read_text()
    assert {f"systemctl --user enable --now memex-{unit}" for unit in ("dream.timer", "board.service")} < {*fake.calls}
    assert [jobs.remove(name) for name in jobs.names()] == ["systemd", "systemd"] and not list(units.iterdir())


def test_launchd_gets_an_agent(monkeypatch, home):
    fake, plist = Schedulers(monkeypatch, "launchctl"), home / "Library/LaunchAgents/memex.dream.plist"
    jobs.install(NIGHTLY, "launchd")
    assert plistlib.loads(plist.read_bytes())["StartCalendarInterval"] == {"Hour": 3, "Minute": 5}
    assert jobs.remove("dream") == "launchd" and not plist.exists()
    assert [call.split()[1] for call in fake.calls] == ["bootstrap", "bootout"]


def test_uninstall_leaves_a_job_working_and_says_how_to_remove_it(monkeypatch):
    Schedulers(monkeypatch, "crontab")
    wiring.install(hosts.get("cursor"))
    jobs.install(NIGHTLY, "cron")
    assert "memex dream schedule --remove" in memex("setup", "uninstall").out
    assert jobs.installed("dream") == "cron" and launcher.path().exists()


def test_a_scheduler_that_refuses_leaves_nothing_behind(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    Schedulers(monkeypatch).stand_in("systemctl", "echo 'Failed to connect to bus' >&2; exit 1")
    with pytest.raises(NotFound, match="no systemd user session"):
        jobs.install(NIGHTLY)
    with pytest.raises(Refused, match="connect to bus"):
        jobs.install(NIGHTLY, "systemd")
    assert (jobs.installed("dream"), jobs.names()) == (None, [])


def test_a_scheduled_dream_finds_the_hosts_folders_where_variables_moved_them(monkeypatch, home, project):
    moved = {name: str(home / name) for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME")}
    fake = Schedulers(monkeypatch, "crontab")
    memex("memory", "remember", "Otters swim.")
    memex("dream")
    memex("dream", "schedule", "--scheduler", "cron", env=moved)
    launcher.path().write_text("#!/bin/sh\n/usr/bin/env\n")
    line = fake.table.read_text().removeprefix("30 3 * * * ")
    subprocess.run(["/bin/sh", "-c", line], env={"HOME": str(home)}, check=True)
    assert {f"{name}={folder}" for name, folder in moved.items()} <= set(
        jobs.log_file("dream").read_text().splitlines()
    )

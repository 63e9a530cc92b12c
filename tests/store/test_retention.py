"""Logs expire by themselves, and a run still answers when its log cannot be kept."""

import errno
import os
import subprocess
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex import index
from memex.caller import Caller
from memex.errors import NotFound
from memex.housekeeping import sweep_if_due
from memex.lookup.read import read
from memex.lookup.search import search
from memex.store import runs
from memex.store.retention import DAY, TEMP_PREFIX, Kept, expired
from memex.store.settings import LogSettings
from memex_sandbox import find_backend
from tests.support.programs import MEMEX
from tests.support.sandbox import NOBODY, Box, write


def age(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 2**20), st.booleans()), max_size=12))
def test_the_oldest_go_until_the_rest_is_within_the_limits(rows):
    logs = [Kept(str(n), -days * DAY - n, size, active) for n, (days, size, active) in enumerate(rows)]
    doomed = expired(logs, LogSettings(days=14, total_mb=2), now=0)
    gone = [log for log in logs if log.ref in doomed]
    kept = [log for log in logs if log.ref not in doomed and not log.is_active]
    assert not any(log.is_active for log in gone)
    assert sum(log.size for log in kept) <= 2**21
    assert all(log.started >= -14 * DAY and all(log.started > other.started for other in gone) for log in kept)
    assert expired(logs, LogSettings(days=0, total_mb=0), now=0) == []


def test_an_old_log_expires_with_its_part_of_the_index(project, data):
    box = Box(project, "none")
    old, new = box.run("echo walrus old"), box.run("echo walrus new")
    assert len(search(box.caller(), ["walrus"]).hits) == 2
    age(data / "exec" / old.ref, 15)
    age(data / "next-sweep", 1)
    sweep_if_due()
    assert [document.ref for document in index.documents(index.Scope())] == [new.ref]
    with pytest.raises(NotFound, match="expired"):
        read(Caller(project), old.ref)


def test_runs_keep_the_logs_within_their_size_by_themselves(project, configure):
    box = Box(project, "none")
    configure("[logs]\ntotal_mb = 0.05")
    refs = [box.run("head -c 20000 /dev/zero").ref for _ in range(4)]
    assert set(runs.every_ref()) == set(refs[-2:])


def test_a_sweep_waits_until_it_is_due(data):
    run = runs.finish(runs.start("p", "old"), 0)
    age(run.folder, 15)
    os.utime(write(data / "next-sweep"), (0, time.time() + 600))
    sweep_if_due()
    assert runs.every_ref() == [run.ref]
    age(data / "next-sweep", 1)
    sweep_if_due()
    assert runs.every_ref() == []


def test_stale_temporary_files_go_and_a_link_among_them_is_not_followed(home, data, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(home))
    precious = write(home / "precious/file")
    stale = [write(data / "tmp/old"), write(home / f"{TEMP_PREFIX}old/locked/file").parents[1]]
    fresh = [write(data / "tmp/new"), write(home / f"{TEMP_PREFIX}new/file").parent, precious]
    (stale[1] / "link").symlink_to(precious.parent)
    (stale[1] / "locked").chmod(0o500)
    for path in (*stale, precious.parent):
        age(path, 2)
    sweep_if_due()
    assert not any(path.exists() for path in stale)
    assert all(path.exists() for path in fresh)


def test_a_read_only_home_gives_a_capped_reply_that_says_the_log_was_not_kept(project, home, monkeypatch):
    box = Box(project, "auto", NOBODY if os.geteuid() == 0 else None)
    monkeypatch.delenv("MEMEX_HOME")
    home.chmod(0o500)
    reply = box.run("seq 50000; echo 'error: the end' >&2; exit 4")
    home.chmod(0o700)
    assert (reply.ref, reply.exit_code, reply.sandbox) == (None, 4, "workspace")
    assert f"log not kept: {os.strerror(errno.EACCES)}" in reply.text
    assert "the end" in reply.text
    assert reply.bytes_out <= 4096


@pytest.mark.skipif(not find_backend("bubblewrap"), reason="needs bubblewrap to make a small disk")
def test_a_disk_that_fills_does_not_end_the_run_and_gets_its_space_back(project, data):
    Box(project, "none")
    data.mkdir()
    script = f"{MEMEX} run 'seq 300000; echo error: the end'; echo; ls {data}/exec | wc -l"
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", "400000", "--tmpfs", data]
    out = subprocess.run([*small_disk, "sh", "-c", script], capture_output=True, text=True).stdout
    assert "exit 0" in out
    assert f"log not kept: {os.strerror(errno.ENOSPC)}" in out
    assert "the end" in out
    assert len(out) < 4200
    assert out.split()[-1] == "0"

"""The store under many processes at once, and under kill -9."""

import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from memex import db_pool, index
from tests.support.index import hits, put
from tests.support.web import Site

WORKER = Path(__file__).with_name("store_worker.py")
JOBS = ("index", "page", "run", "migration")


def start(job, name, count=0, site=""):
    command = [sys.executable, WORKER, job, name, str(count), site]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def release(*workers):
    assert all(worker.stdout.readline() == "ready\n" for worker in workers)
    for worker in workers:
        worker.stdin.close()


def acknowledged(worker):
    with worker:
        return dict(line.split() for line in worker.stdout)


def assert_sound(data, written):
    index.documents(index.Scope())
    assert {word: hits(word)[0].document.ref for word in written} == written
    db_pool.close_idle()
    with closing(sqlite3.connect(data / "kb.sqlite")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        connection.execute("INSERT INTO terms (terms) VALUES ('integrity-check')")
    assert not list(data.glob("*.corrupt-*"))


@pytest.mark.parametrize(("processes", "writes"), [(3, 5), pytest.param(16, 40, marks=pytest.mark.slow)])
def test_processes_writing_and_searching_at_once_lose_nothing(project, data, processes, writes):
    workers = [start("both", f"w{number}", writes) for number in range(processes)]
    release(*workers)
    written = {word: ref for worker in workers for word, ref in acknowledged(worker).items()}
    assert [worker.returncode for worker in workers] == [0] * processes
    assert len(written) == processes * writes
    assert_sound(data, written)


def test_threads_writing_searching_and_compacting_at_once_lose_nothing(project, data):
    def write(number):
        ref = put(f"word{number}").ref
        assert hits(f"word{number}")
        if number % 10 == 0:
            index.compact()
        return f"word{number}", ref

    with ThreadPoolExecutor(8) as pool:
        assert_sound(data, dict(pool.map(write, range(40))))


@pytest.mark.parametrize("kills", [4, pytest.param(200, marks=pytest.mark.slow)])
def test_every_acknowledged_write_survives_kill_9(project, data, kills):
    chance, written = random.Random(kills), {}
    with Site() as site:
        site.routes["/page"] = lambda asked: asked.reply(
            f"# Page\n{asked.path.partition('?')[2]}", type="text/markdown"
        )
        for number in range(kills):
            job = JOBS[number % len(JOBS)]
            release(worker := start(job, f"k{number}", site=site.address))
            # Half the kills come after a write is known to be done, however slow the machine is.
            first = dict([worker.stdout.readline().split()]) if number % 8 < 4 else {}
            time.sleep(chance.uniform(0, 0.08))
            worker.kill()
            written |= (new := first | acknowledged(worker))
            assert worker.returncode == -9
            assert_sound(data, new)
    assert len(written) >= kills // 2
    assert_sound(data, written)

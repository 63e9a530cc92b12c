"""Running code on a chosen back end, as the current user or, where that is root, as an ordinary one."""

import json
import os
import pickle
import subprocess
import sys
import time
import uuid
import warnings
from functools import cache
from pathlib import Path

import psutil
import pytest

import memex_sandbox
from memex.caller import Caller
from memex.execute import languages
from memex.execute.request import Request
from memex.execute.run import run_and_reply
from memex.permissions import Permissions

NOBODY = 65534
BACKENDS = ["seatbelt"] if sys.platform == "darwin" else ["bubblewrap", "landlock"]


class Box:
    """A scratch project with its settings. `run` gives the reply."""

    def __init__(self, project, backend, user=None):
        if backend != "none" and not memex_sandbox.find_backend(backend):
            pytest.skip(f"{backend} does not work here")
        if user and not _can_run_as(user, backend):
            pytest.skip("needs root, and a checkout that other users can read")
        self.project = self.cwd = project
        self.home = Path.home()
        self.backend, self.user = backend, user
        self.permissions = {}
        self.configure()

    def configure(self, *, run=None, **sandbox):
        tables = {"sandbox": {"backend": self.backend, **sandbox}, "run": run or {}}
        lines = [
            f"{table}.{key} = {json.dumps(value)}" for table, keys in tables.items() for key, value in keys.items()
        ]
        write(self.home / ".config/memex/config.toml", "\n".join(lines))

    def caller(self):
        caller = Caller(self.cwd)
        vars(caller)["permissions"] = Permissions(cwd=self.cwd, **self.permissions)
        return caller

    def run(self, code, language="shell", budget=None, **options):
        def work():
            return run_and_reply(
                self.caller(), Request(languages.named(language), code, **options), intent="", budget=budget
            )

        return self._as_user(work) if self.user else work()

    def _as_user(self, work):
        subprocess.run(["chown", "-hR", f"{self.user}:{self.user}", self.home.parent], check=True)
        receive, send = os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child = os.fork()
        if not child:
            try:
                os.setgroups([])
                os.setgid(self.user)
                os.setuid(self.user)
                os.write(send, pickle.dumps(work()))
            except BaseException as error:
                os.write(send, pickle.dumps(error))
            finally:
                os._exit(0)
        os.close(send)
        with open(receive, "rb") as answer:
            result = pickle.load(answer)
        os.waitpid(child, 0)
        subprocess.run(["chown", "-hR", "0:0", self.home.parent], check=True)
        if isinstance(result, BaseException):
            raise result
        return result


def boxes(*backends):
    """A fixture that gives a Box for each of `backends` and each kind of user."""
    cases = [(backend, user) for backend in backends for user in (None, NOBODY) if not user or os.geteuid() == 0]

    params = [pytest.param(case, marks=[pytest.mark.slow] if case[1] else []) for case in cases]

    @pytest.fixture(params=params, ids=[f"{backend}{'-nobody' if user else ''}" for backend, user in cases])
    def box(request, project):
        return Box(project, *request.param)

    return box


@cache
def _can_run_as(user, backend):
    check = f"import memex_sandbox as s; assert {backend!r} == 'none' or s.find_backend({backend!r})"
    try:
        return subprocess.run([sys.executable, "-c", check], user=user, cwd="/", capture_output=True).returncode == 0
    except OSError:
        return False


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def unique_sleep():
    """A command that ends by itself in a minute, and that no other process on the machine is running."""
    return f"sleep 60.{uuid.uuid4().int % 10**12}"


def running(command):
    return [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == command.split()]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)

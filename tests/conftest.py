"""Every test gets a scratch home and an emptied environment, so none can touch a real agent."""

import os
import shutil
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.hosts import loopback_only
from tests.support.programs import git

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

FLAGS = ("hosts", "openclaw", "slow")


def pytest_addoption(parser):
    for flag in FLAGS:
        parser.addoption(f"--{flag}", action="store_true", help=f"also run the tests marked {flag}")


def pytest_collection_modifyitems(config, items):
    off = [flag for flag in FLAGS if not config.getoption(flag)]
    dropped = {item for item in items if any(item.get_closest_marker(flag) for flag in off)}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


@pytest.fixture(autouse=True)
def home(monkeypatch):
    """The scratch HOME. Its path is short because a Unix socket's path must be."""
    top = Path(tempfile.mkdtemp(prefix="mx")).resolve()
    folder = top / "home"
    folder.mkdir()
    (top / "elsewhere").mkdir()
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("MEMEX_HOME", str(top / "data"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin")
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.chdir(top / "elsewhere")
    yield folder
    shutil.rmtree(top, ignore_errors=True)


@pytest.fixture(autouse=True)
def network(request):
    """A test that runs a real host has only loopback."""
    real_host = request.node.get_closest_marker("hosts") or request.node.get_closest_marker("openclaw")
    with loopback_only() if real_host else nullcontext():
        yield


@pytest.fixture
def data(home):
    """The scratch MEMEX_HOME."""
    return Path(os.environ["MEMEX_HOME"])


@pytest.fixture
def project(home, monkeypatch):
    """An empty git repository, as the current folder."""
    folder = home.parent / "project"
    folder.mkdir()
    git(folder, "init", "-b", "main")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def configure(home):
    """Write the user's config.toml."""

    def write(text):
        file = home / ".config/memex/config.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    return write


@pytest.fixture
def anyio_backend():
    return "asyncio"

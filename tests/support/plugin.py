"""OpenClaw's plugin as installed, driven under Node."""

import itertools
import json
import os
import select
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from memex import hosts
from memex.hosts.openclaw import places
from memex.install import wiring
from tests.support.hosts import HOSTS
from tests.support.programs import OUTER_ENV

NODE = shutil.which("node", path=f"{HOSTS}/node/bin:{OUTER_ENV.get('PATH', '')}")
MAIN = {"sessionId": "s1", "sessionKey": "agent:main:main"}
_clock = itertools.count(int(time.time() - 3600) * 1000)


def user(text):
    return {"role": "user", "content": text, "timestamp": next(_clock)}


def assistant(text):
    return {"role": "assistant", "content": [{"type": "text", "text": text}], "timestamp": next(_clock)}


def chatter(turns):
    pairs = ((user(f"Tell me about hill {n}."), assistant(f"Hill {n} is green and steep. " * 8)) for n in range(turns))
    return [message for pair in pairs for message in pair]


class Plugin:
    def __init__(self, process):
        self.process = process

    def __call__(self, expression, given=None):
        self.process.stdin.write(json.dumps([expression, given]) + "\n")
        self.process.stdin.flush()
        assert select.select([self.process.stdout], [], [], 120)[0], f"no answer to {expression}"
        reply = json.loads(self.process.stdout.readline())
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["value"]

    def engine(self, method, session=MAIN, **params):
        return self(f"engine.{method}(given)", {**session, **params})

    def tool(self, name, session=MAIN, **arguments):
        return self(f"tools.{name}(given[0]).execute('id', given[1])", [session, arguments])["content"][0]["text"]

    def sidecars(self):
        return psutil.Process(self.process.pid).children()


def loaded(memory="memex", **api):
    wiring.install(hosts.get("openclaw"))
    return running(memory, **api)


@contextmanager
def running(memory="memex", **api):
    """The plugin that is installed now, whichever memex wrote it."""
    assert NODE, "the plugin's tests need Node: run scripts/install-hosts"
    options = json.dumps({"config": {"plugins": {"slots": {"memory": memory}}}, **api})
    command = [NODE, Path(__file__).with_name("plugin_host.mjs"), places.plugin_dir() / "index.js", options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ) as process:
        try:
            yield Plugin(process)
            process.stdin.close()
            assert process.wait(60) == 0, "an idle sidecar must not keep Node alive"
        finally:
            process.kill()

"""The real OpenClaw gateway, talking to a scripted model."""

import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support import scripted
from tests.support.hosts import host_env, program

PORT = 18789
TOKEN = "dummy-token"


class Talk(scripted.Talk):
    def reply(self, context, tools, results):
        # OpenClaw takes the underscore out of a call's id.
        return super().reply(context, tools, {f"call_{id[-20:]}": text for id, text in results.items()})


def config_file():
    return Path.home() / ".openclaw/openclaw.json"


def settings(url, window):
    model = {"id": "model", "name": "model", "contextWindow": window, "maxTokens": 1000}
    provider = {"baseUrl": f"{url}/v1", "apiKey": "dummy", "api": "openai-completions", "models": [model]}
    return {
        "models": {"mode": "replace", "providers": {"scripted": provider}},
        "agents": {"defaults": {"model": {"primary": "scripted/model"}, "skipBootstrap": True}},
        "tools": {"allow": ["exec", "memex"]},
        "logging": {"file": str(Path.home() / "openclaw.log")},
        "gateway": {
            "mode": "local",
            "bind": "loopback",
            "port": PORT,
            "auth": {"mode": "token", "token": TOKEN},
            "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
        },
    }


def environment():
    return host_env(
        OPENCLAW_SKIP_CHANNELS="1",
        OPENCLAW_DISABLE_BONJOUR="1",
        OPENCLAW_NO_RESPAWN="1",
        TMPDIR=str(Path.home().parent),
    )


def openclaw(*arguments):
    command = [program("openclaw", "openclaw"), *arguments]
    done = subprocess.run(
        command, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def call(method, **parameters):
    return openclaw("gateway", "call", method, "--params", json.dumps(parameters), "--json", "--timeout", "200000")


def say(session, text):
    body = {"model": "openclaw", "messages": [{"role": "user", "content": text}]}
    headers = {"Authorization": f"Bearer {TOKEN}", "x-openclaw-session-key": session}
    headers |= {"Content-Type": "application/json", "Idempotency-Key": uuid.uuid4().hex}
    request = urllib.request.Request(f"http://127.0.0.1:{PORT}/v1/chat/completions", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=400) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]


@contextmanager
def gateway():
    """Run the gateway in the foreground, and give the file that holds its log."""
    log = Path.home() / "gateway.log"
    command = [program("openclaw", "openclaw"), "gateway", "run"]
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env=environment(), stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        deadline = time.monotonic() + 400
        while not (_is_listening() and "ready" in log.read_text()):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.5)
        yield log
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(90)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(log.read_text())


def _is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0

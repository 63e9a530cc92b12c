"""What every real-host test needs: the host's program, a network of its own, and a scripted model."""

import ctypes
import fcntl
import json
import os
import socket
import struct
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.programs import OUTER_ENV, ROOT

HOSTS = Path(OUTER_ENV.get("MEMEX_TEST_HOSTS", ROOT / ".hosts"))
CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x40000000, 0x8914, 0x1


def program(host, name):
    path = HOSTS / host / "node_modules/.bin" / name
    assert path.exists(), f"{path} is missing: run scripts/install-hosts"
    return str(path)


def host_env(**extra):
    """The whole environment of a host. memex is not on its PATH, so only absolute paths work."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "mark the test `hosts`, so that it has only loopback"
    return {
        "HOME": os.environ["HOME"],
        "MEMEX_HOME": os.environ["MEMEX_HOME"],
        "PATH": f"{HOSTS}/node/bin:/usr/local/bin:/usr/bin:/bin",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        **extra,
    }


@contextmanager
def loopback_only():
    """Put this thread, and the threads and processes that it starts, in a network that has only loopback."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outside:
        assert libc.unshare(CLONE_NEWNET) == 0, "run the tests under `unshare --map-root-user --net`, or as root"
        try:
            with socket.socket() as handle:
                fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
            yield
        finally:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0


@contextmanager
def model_server(answer):
    """Serve `answer(path, request) -> (content type, body) | None` on loopback, and give its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (reply := answer(self.path, json.loads(body or b"{}"))) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", reply[0])
            self.end_headers()
            self.wfile.write(reply[1].encode())
            return None

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def event_stream(events):
    """A reply of server-sent events, each named by its `type`."""
    return "text/event-stream", "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)

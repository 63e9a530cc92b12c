"""Answering hooks from the running server, where everything is already loaded.

The socket is owner-only. The server greets with `quick.identity()`; a hook that shares it sends its
arguments, payload, pid, folder and environment, and gets the reply followed by a zero byte. A hook
that gets no such byte handles the event itself.
"""

import marshal
import os
import socketserver
import threading
from contextlib import suppress

from memex.hooks import quick
from memex.hosts.settings import SETTINGS_VARIABLES
from memex.session import faults

# Taken at start: after an upgrade the files on disk are no longer the code that is running.
_GREETING = f"{quick.identity()}\n".encode()


class _Handler(socketserver.StreamRequestHandler):
    timeout = 30

    def handle(self) -> None:
        with faults.contained("hook in the server"), suppress(ConnectionError, TimeoutError, EOFError):
            self.wfile.write(_GREETING)
            arguments, raw, pid, folder, environment = marshal.loads(self.rfile.read())
            if _same_settings(environment):
                from memex.hooks.dispatch import handle

                self.wfile.write(handle(arguments, raw, pid, folder) + b"\0")


def _same_settings(environment: dict[str, str]) -> bool:
    return all(environment.get(name) == os.environ.get(name) for name in SETTINGS_VARIABLES)


def listen() -> None:
    """Answer hooks until the process ends. Where no socket can be made, they do their own work."""
    with suppress(OSError):
        address = quick.address(f"{os.getpid()}.sock")
        with suppress(FileNotFoundError):
            os.unlink(address)
        server = socketserver.ThreadingUnixStreamServer(address, _Handler)
        server.daemon_threads = True
        os.chmod(address, 0o600)
        threading.Thread(target=server.serve_forever, args=(3600,), daemon=True).start()

"""The line protocol. A request is `{v, id, method, params}`; its reply is `{id, result}` or `{id, error}`.

Requests are answered in order. While one takes long, a `{}` every few seconds tells the plugin that memex is alive.
"""

import json
import signal
import sys
import threading
import time
from contextlib import redirect_stdout, suppress
from typing import Any, BinaryIO

from memex.errors import BadInput, MemexError
from memex.session import faults

PROTOCOL = 1
_LIFE_SECONDS = 5
"""The plugin ends a sidecar that has been silent for 15."""


def serve() -> None:
    """Answer until the input closes. Each request is stored before its reply, so nothing is left to save then."""
    # Ctrl-C reaches the whole process group, and the gateway still has things to store on its way down.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = _Replies(sys.stdout.buffer)
    threading.Thread(target=replies.show_life, daemon=True).start()
    with redirect_stdout(sys.stderr):
        for line in filter(bytes.strip, sys.stdin.buffer):
            replies.is_working = True
            reply = answer(line)
            replies.is_working = False
            replies.send(reply)


def answer(line: bytes) -> dict[str, Any]:
    request: Any = None
    with suppress(ValueError, RecursionError):
        request = json.loads(line.decode("utf-8", "replace"))
    if not isinstance(request, dict):
        return {"id": None, "error": "A request is one JSON object on a line."}
    try:
        return {"id": request.get("id"), "result": _result(request)}
    except MemexError as error:
        return {"id": request.get("id"), "error": str(error)}
    except Exception as error:
        faults.log(f"sidecar {request.get('method')}", error)
        return {"id": request.get("id"), "error": f"memex failed ({type(error).__name__}). `memex doctor` has more."}


def _result(request: dict[str, Any]) -> object:
    from memex.conversation.sidecar.methods import call

    if request.get("v") != PROTOCOL:
        raise BadInput(
            f"The plugin speaks protocol {request.get('v')} and this memex {PROTOCOL}. "
            "Run `memex setup install --platform openclaw`, and restart the gateway."
        )
    params = request.get("params")
    return call(str(request.get("method")), params if isinstance(params, dict) else {})


class _Replies:
    def __init__(self, output: BinaryIO) -> None:
        self.is_working = False
        self._output, self._lock = output, threading.Lock()

    def send(self, reply: dict[str, Any]) -> None:
        # With the gateway gone, what it had already sent is still worth storing.
        with self._lock, suppress(BrokenPipeError):
            self._output.write(json.dumps(reply).encode() + b"\n")
            self._output.flush()

    def show_life(self) -> None:
        while True:
            time.sleep(_LIFE_SECONDS)
            if self.is_working:
                self.send({})

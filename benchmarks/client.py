"""A bare MCP client over stdio. The SDK's own would add its time to every measurement."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class Client:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.process = process
        self._next_id = 0
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}
        self.greeting = self.request("initialize", hello)
        self.send({"method": "notifications/initialized"})
        self.tools: list[dict[str, Any]] = self.request("tools/list", {})["tools"]

    def call(self, tool: str, **arguments: object) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        return "\n".join(part.get("text", "") for part in result["content"])

    def request(self, method: str, params: dict[str, Any]) -> Any:
        assert self.process.stdout
        self._next_id += 1
        self.send({"id": self._next_id, "method": method, "params": params})
        for line in self.process.stdout:
            if line.startswith(b"{") and (reply := json.loads(line)).get("id") == self._next_id:
                if "error" in reply:
                    raise RuntimeError(reply["error"])
                return reply["result"]
        raise RuntimeError(f"the server ended before it answered {method}")

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


@contextmanager
def serving(command: Sequence[str]) -> Iterator[Client]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield Client(process)
        finally:
            process.terminate()

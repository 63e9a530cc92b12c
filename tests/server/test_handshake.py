"""A client that has given up on the newer protocol while the server was starting."""

import json
import subprocess

from tests.support.programs import MEMEX

CLIENT = {"name": "test", "version": "1"}
ENVELOPE = {"protocolVersion": "2026-07-28", "clientInfo": CLIENT, "clientCapabilities": {}}


def test_the_older_handshake_is_answered_after_a_probe_that_timed_out(project):
    probe = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in ENVELOPE.items()}}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}
    with subprocess.Popen([MEMEX, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for id, (method, params) in enumerate([("server/discover", probe), ("initialize", hello)]):
            print(json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}), file=server.stdin)
        server.stdin.flush()
        answer = next(reply for reply in map(json.loads, server.stdout) if reply["id"] == 1)
    assert answer["result"]["serverInfo"]["name"] == "memex"

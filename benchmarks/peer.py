"""context-mode, the peer that benchmarks run beside memex.

    npm install --install-strategy=nested --prefix PEER context-mode@1.0.169

It needs Node 22.5 or later on PATH, and edits agent settings when it starts: use it inside `scratch()`.
"""

import argparse
import json
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.client import Client, serving


def add_peer_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peer", type=lambda text: Path(text).resolve(), help="npm prefix that holds context-mode")


def peer_command(prefix: Path) -> list[str]:
    package = prefix / "node_modules/context-mode"
    return ["node", str(package / json.loads((package / "package.json").read_text())["bin"]["context-mode"])]


def peer(prefix: Path) -> AbstractContextManager[Client]:
    """Its MCP server. `client.tools` lists the tools: ctx_execute, ctx_index, ctx_search, ctx_fetch_and_index…"""
    return serving(peer_command(prefix))

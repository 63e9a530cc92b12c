"""Asking the client which folders are open, when the server was started in no project.

Clients up to the 2025 protocol take a request from the server. Later ones take the question as a call's result, and
repeat the call with the answer.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from memex.project import holds_home

_KEY = "roots"
_SECONDS = 3.0
_FIRST_WITHOUT_REQUESTS = "2026-07-28"


async def open_project(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> Path | types.InputRequiredResult | None:
    """The first local folder that is a project, or the question to return. It is asked anew for each call."""
    capabilities = context.session.client_capabilities
    if not capabilities or capabilities.roots is None:
        return None
    answer: object = None
    if context.protocol_version < _FIRST_WITHOUT_REQUESTS:
        with suppress(MCPError, ValidationError):
            answer = await context.session.send_request(types.ListRootsRequest(), types.ListRootsResult, _SECONDS)
    elif call.request_state == _KEY or call.input_responses:
        answer = (call.input_responses or {}).get(_KEY)
    else:
        return types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()}, request_state=_KEY)
    for root in answer.roots if isinstance(answer, types.ListRootsResult) else ():
        if (address := urlsplit(str(root.uri))).netloc in ("", "localhost"):
            folder = Path(os.path.realpath(unquote(address.path, errors="surrogateescape").replace("\0", "")))
            if address.scheme == "file" and os.path.isdir(folder) and not holds_home(folder):
                return folder
    return None

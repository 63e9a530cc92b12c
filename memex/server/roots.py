"""Asking the client which folders are open, when the server was started in no project.

Clients up to the 2025 protocol take a request from the server. Later ones take the question as a call's result, and
repeat the call with the answer.
"""

from contextlib import suppress
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

_KEY = "roots"
_SECONDS = 3.0
_FIRST_WITHOUT_REQUESTS = "2026-07-28"


async def of_client(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> list[str] | types.InputRequiredResult:
    """The roots' addresses, or the question to return. Nothing is kept, since the user may open another folder."""
    capabilities = context.session.client_capabilities
    if not capabilities or capabilities.roots is None:
        return []
    answer: object = None
    if context.protocol_version < _FIRST_WITHOUT_REQUESTS:
        with suppress(MCPError, ValidationError):
            answer = await context.session.send_request(types.ListRootsRequest(), types.ListRootsResult, _SECONDS)
    elif call.request_state == _KEY or call.input_responses:
        answer = (call.input_responses or {}).get(_KEY)
    else:
        return types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()}, request_state=_KEY)
    return [str(root.uri) for root in answer.roots] if isinstance(answer, types.ListRootsResult) else []

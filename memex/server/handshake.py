"""Letting a client connect when the server was slow to start.

A client that gets no answer to `server/discover` in time sends `initialize` instead. The SDK would
still choose the protocol by the first of the two and refuse the second, for the whole session.
"""

from collections.abc import AsyncIterable

import anyio
from anyio.abc import ObjectSendStream
from mcp.shared.message import SessionMessage

Message = SessionMessage | Exception
_ALREADY_SENT_SECONDS = 0.05


async def relay(incoming: AsyncIterable[Message], onward: ObjectSendStream[Message]) -> None:
    """Pass every message on, except an opening probe that the client has already given up on."""
    messages = aiter(incoming)
    async with onward:
        opening = [] if (first := await anext(messages, None)) is None else [first]
        if _method(first) == "server/discover":
            with anyio.move_on_after(_ALREADY_SENT_SECONDS):
                if (second := await anext(messages, None)) is not None:
                    opening = [second] if _method(second) == "initialize" else [*opening, second]
        for message in opening:
            await onward.send(message)
        async for message in messages:
            await onward.send(message)


def _method(message: Message | None) -> str:
    return str(getattr(getattr(message, "message", None), "method", ""))

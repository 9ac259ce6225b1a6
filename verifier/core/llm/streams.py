"""Reads a provider's response, streamed or whole."""

from collections.abc import Callable
from contextlib import aclosing

import httpx
from httpx_sse import EventSource

from verifier.core.errors import UpstreamError
from verifier.core.i18n import gettext_noop
from verifier.core.wire.codec import decode
from verifier.core.wire.protocol import Assembler, Delta, Frame, Json
from verifier.core.wire.refusals import raise_for_error

EVENT_STREAM = "text/event-stream"

OnFrame = Callable[[Frame, Delta | None], None]


def is_stream(response: httpx.Response) -> bool:
    return EVENT_STREAM in response.headers.get("content-type", "")


async def assemble(response: httpx.Response, assembler: Assembler, on_frame: OnFrame) -> None:
    async with aclosing(EventSource(response).aiter_sse()) as events:
        async for event in events:
            frame = Frame("" if event.event == "message" else event.event, event.data)
            on_frame(frame, assembler.feed(frame))
            if assembler.ended:
                break


async def read_json(response: httpx.Response) -> Json:
    try:
        body = decode(await response.aread())
    except ValueError:
        body = None
    raise_for_error(body)
    if not isinstance(body, dict):
        raise UpstreamError(
            gettext_noop("The provider's answer is not JSON. Check the route's URL.")
        )
    return body

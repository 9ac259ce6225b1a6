"""The check that `checkUrl` names."""

from collections.abc import AsyncIterator

import httpx

from verifier.core.checks.own import CheckError
from verifier.core.i18n import gettext_noop
from verifier.core.wire.bodies import pieces
from verifier.core.wire.chat.conversation import chat_message
from verifier.core.wire.codec import decode, encode
from verifier.core.wire.conversation import Conversation, Turn
from verifier.core.wire.protocol import Json
from verifier.core.wire.reply import Reply


class UrlCheck:
    """For one run, whose conversation it encodes once."""

    def __init__(self, transport: httpx.AsyncBaseTransport, url: str) -> None:
        self._transport = transport
        self._url = url
        self._shared = b""

    async def __call__(self, conversation: Conversation, reply: Reply) -> object:
        self._shared = self._shared or encode(_prompt_fields(conversation))
        try:
            response = await self._post(encode(_candidate_fields(reply))[:-1] + b",")
        except Exception:  # its text would show the URL, which may hold a token
            message = gettext_noop("Your check was skipped: it could not be reached.")
            raise CheckError(message) from None
        if not response.is_success:
            message = gettext_noop("Your check was skipped: it answered HTTP %(status)s.")
            raise CheckError(message, {"status": response.status_code})
        try:
            return decode(response.content)
        except ValueError:
            return None

    async def _post(self, opening: bytes) -> httpx.Response:
        async def body() -> AsyncIterator[bytes]:
            yield opening
            for piece in pieces(memoryview(self._shared)[1:]):
                yield piece

        size = len(opening) + len(self._shared) - 1
        headers = {"content-type": "application/json", "content-length": str(size)}
        request = httpx.Request("POST", self._url, headers=headers, content=body())
        response = await self._transport.handle_async_request(request)
        try:
            await response.aread()
        finally:
            await response.aclose()
        return response


def chat_messages(conversation: Conversation) -> list[Json]:
    system = [Turn("system", conversation.system)] if conversation.system else []
    return [chat_message(turn) for turn in (*system, *conversation.turns)]


def _prompt_fields(conversation: Conversation) -> Json:
    fields: Json = {"prompt": conversation.task}
    if conversation != Conversation.of(conversation.task):
        fields["messages"] = chat_messages(conversation)
    return fields


def _candidate_fields(reply: Reply) -> Json:
    fields: Json = {"candidate": reply.text}
    if reply.tool_calls:
        said = chat_message(Turn("assistant", tool_calls=reply.tool_calls))
        fields["tool_calls"] = said["tool_calls"]
    return fields

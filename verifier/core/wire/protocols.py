"""The wire protocols that LAV speaks."""

from verifier.core.wire.chat.protocol import ChatCompletions
from verifier.core.wire.messages.protocol import Messages
from verifier.core.wire.protocol import Protocol
from verifier.core.wire.responses.protocol import Responses

CHAT = ChatCompletions()
MESSAGES = Messages()
RESPONSES = Responses()

PROTOCOLS: dict[str, Protocol] = {p.name: p for p in (CHAT, MESSAGES, RESPONSES)}

"""Each protocol's four halves of a translation."""

from collections.abc import Callable
from typing import NamedTuple

from verifier.core.translation.answers import AnswerReader, AnswerWriter
from verifier.core.translation.chat import read_request as chat_in
from verifier.core.translation.chat import write_request as chat_out
from verifier.core.translation.chat.read_answer import ChatReader
from verifier.core.translation.chat.write_answer import ChatWriter
from verifier.core.translation.form import Request
from verifier.core.translation.messages import read_request as messages_in
from verifier.core.translation.messages import write_request as messages_out
from verifier.core.translation.messages.read_answer import MessagesReader
from verifier.core.translation.messages.write_answer import MessagesWriter
from verifier.core.translation.responses import read_request as responses_in
from verifier.core.translation.responses import write_request as responses_out
from verifier.core.translation.responses.read_answer import ResponsesReader
from verifier.core.translation.responses.write_answer import ResponsesWriter
from verifier.core.translation.writing import Draft
from verifier.core.wire.protocol import Json


class Adapter(NamedTuple):
    read_request: Callable[[Json, Request], None]
    write_request: Callable[[Draft], Json]
    reader: type[AnswerReader]
    writer: type[AnswerWriter]
    default_cap: int | None = None  # where the protocol needs one; halved until a model takes it


ADAPTERS = {
    "chat": Adapter(chat_in.read_request, chat_out.write_request, ChatReader, ChatWriter),
    "messages": Adapter(
        messages_in.read_request, messages_out.write_request, MessagesReader, MessagesWriter, 32_768
    ),
    "responses": Adapter(
        responses_in.read_request, responses_out.write_request, ResponsesReader, ResponsesWriter
    ),
}

"""A prompt and candidates that a caller supplies, as the API, MCP and the library take them."""

from verifier.core.errors import InvalidRequest
from verifier.core.i18n import gettext as _
from verifier.core.pipeline.sources import Given
from verifier.core.settings.groups import MAX_CANDIDATES
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.protocols import CHAT
from verifier.core.wire.reply import Reply


def conversation_of(prompt: object) -> Conversation:
    """A prompt is the user's words, or a list of Chat Completions messages."""
    if isinstance(prompt, str) and prompt.strip():
        return Conversation.of(prompt)
    if not (isinstance(prompt, list | tuple) and prompt):
        raise InvalidRequest({"prompt": _("Must be text, or a list of chat messages.")})
    try:
        return CHAT.conversation({"messages": list(prompt)})
    except InvalidRequest as error:
        renamed = {name.replace("messages", "prompt", 1): why for name, why in error.fields.items()}
        raise InvalidRequest(renamed) from None


def read_given(prompt: object, candidates: object) -> tuple[Conversation, list[Given]]:
    """Raises InvalidRequest with every bad field."""
    problems: dict[str, str] = {}
    try:
        conversation = conversation_of(prompt)
    except InvalidRequest as error:
        problems |= error.fields
    texts = candidates if isinstance(candidates, list | tuple) else ()
    if not 0 < len(texts) <= MAX_CANDIDATES:
        problems["candidates"] = _("Give 1 to %s candidates.") % MAX_CANDIDATES
    else:
        bad = (index for index, text in enumerate(texts) if not isinstance(text, str))
        problems |= {f"candidates[{index}]": _("Must be text.") for index in bad}
    if problems:
        raise InvalidRequest(problems)
    return conversation, [Given(Reply(text)) for text in texts]

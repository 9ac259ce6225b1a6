"""The conversation as the verifier reads it, rendered once for all the verdicts of a run."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from verifier.core.runs.record import ContextCut
from verifier.core.verdicts.cutting import (
    SMALLEST_PIECE,
    preamble_allowance,
    task_allowance,
    turn_allowances,
)
from verifier.core.verdicts.markup import disarm, element, message
from verifier.core.verdicts.tokens import IMAGE_TOKENS, estimate_tokens, shorten
from verifier.core.wire.conversation import Conversation, Tool, Turn
from verifier.core.wire.question import Part
from verifier.core.wire.reply import Reply
from verifier.core.wire.thinking import with_thinking_apart

_TAG_TOKENS = 12  # around a turn, or around a tool call
_SUMMARY_LENGTH = 160
_MARKED_STEPS = 12  # steps that only read get no verdict, so the last one may be some way back


class Context(Struct, frozen=True):
    parts: tuple[Part, ...]
    cut: ContextCut | None = None


def build_context(conversation: Conversation, max_tokens: int, *, compact: bool = False) -> Context:
    """Keeps the user's task, then the newest steps, then the start, within `max_tokens`.

    Tools are only summed up, in words that no step changes. `compact` is for a small text-only
    model: no images or call ids.
    """
    turns = [_as_said(turn) for turn in conversation.turns]
    sizes = [_size(turn, compact) for turn in turns]
    tools = _summaries(conversation.tools)
    preamble_size = sum(_block_size(text) for text in (conversation.system, tools))
    total = preamble_size + sum(sizes)
    task = conversation.task_index
    if total <= max_tokens:
        preamble = _preamble(conversation.system, tools, compact)
        return Context(_parts(preamble, turns, sizes, sizes, task, compact))

    others = [size for index, size in enumerate(sizes) if index != task]
    task_size = 0 if task is None else sizes[task]
    for_task = task_allowance(task_size, total - task_size, max_tokens)
    room = max_tokens - for_task
    for_preamble = min(preamble_size, preamble_allowance(sum(others), room))
    system = conversation.system
    if for_preamble < preamble_size:
        system, tools = _shorter_preamble(conversation, for_preamble)
    kept = turn_allowances(others, room - for_preamble, keep_first=task != 0)
    if task is not None:
        kept.insert(task, min(task_size, max(for_task, SMALLEST_PIECE)))
    cut = ContextCut(total, _block_size(system) + _block_size(tools) + sum(kept), kept.count(0))
    preamble = _preamble(system, tools, compact)
    return Context(_parts(preamble, turns, sizes, kept, task, compact), cut)


def conversation_tokens(conversation: Conversation) -> int:
    """The size of the whole request, as the model that answers it reads it."""
    tools = "\n".join(f"{t.name}: {t.description} {t.parameters}" for t in conversation.tools)
    preamble = _block_size(conversation.system) + _block_size(tools)
    return preamble + sum(_size(turn, compact=False) for turn in conversation.turns)


def _as_said(turn: Turn) -> Turn:
    if turn.role != "assistant":
        return turn
    return replace(turn, text=with_thinking_apart(Reply(turn.text)).text)


def _block_size(text: str) -> int:
    return _TAG_TOKENS + estimate_tokens(text) if text else 0


def _size(turn: Turn, compact: bool) -> int:
    size = _TAG_TOKENS + estimate_tokens(turn.text) + estimate_tokens(turn.tool_call_id)
    for call in turn.tool_calls:
        size += _TAG_TOKENS + estimate_tokens(call.id + call.name) + estimate_tokens(call.arguments)
    return size + len(turn.images) * (_TAG_TOKENS if compact else IMAGE_TOKENS)


def _summaries(tools: Sequence[Tool]) -> str:
    starts = (" ".join(tool.description[:_SUMMARY_LENGTH].split()) for tool in tools)
    return "\n".join(f"{tool.name}: {start}" for tool, start in zip(tools, starts, strict=True))


def _shorter_preamble(conversation: Conversation, tokens: int) -> tuple[str, str]:
    """The system prompt and the tool list. Each has half, and what the other does not need."""
    for_tools = max(tokens // 2, tokens - _block_size(conversation.system))
    tools = _summaries(conversation.tools)
    if _block_size(tools) > for_tools:
        tools = _within(", ".join(tool.name for tool in conversation.tools), for_tools)
    return _within(conversation.system, tokens - _block_size(tools)), tools


def _within(text: str, tokens: int) -> str:
    if _block_size(text) <= tokens:
        return text
    return shorten(text, tokens - _TAG_TOKENS) if tokens >= SMALLEST_PIECE else ""


def _preamble(system: str, tools: str, compact: bool) -> str:
    blocks = ["".join(_frame("system", disarm(system), compact))] if system else []
    if tools:
        blocks.append(element("offered_tools", disarm(tools)))
    return "\n".join(blocks)


def _frame(role: str, safe_text: str, compact: bool) -> tuple[str, str]:
    """A turn up to its images, and its end."""
    if compact:
        return f"{role.capitalize()}: {safe_text}", ""
    return f'<chat_turn from="{role}">\n{safe_text}\n', "</chat_turn>"


def _parts(
    preamble: str,
    turns: Sequence[Turn],
    sizes: Sequence[int],
    kept: Sequence[int],
    task: int | None,
    compact: bool,
) -> tuple[Part, ...]:
    """A part for each turn, since a cache with explicit marks matches only at the ends of parts.

    Marks follow the preamble and the task, which outlast a move of the cut, and the last turn. They
    also stand where the last few requests ended, since OpenAI looks for a match only at a mark.
    """
    ends = [index - 1 for index, turn in enumerate(turns) if turn.role == "assistant"]
    marked = {task, len(turns) - 1, *ends[-_MARKED_STEPS:]}
    parts = [Part(preamble, cache=True)] if preamble else []
    for shown, run in groupby(range(len(turns)), key=lambda index: kept[index] > 0):
        indexes = list(run)
        if not shown:
            parts.append(Part(f"[Turns left out here: {len(indexes)}]"))
            continue
        for index in indexes:
            limit = kept[index] if kept[index] < sizes[index] else None
            parts += _turn_parts(turns[index], limit, compact, index in marked)
    return tuple(parts)


def _turn_parts(turn: Turn, limit: int | None, compact: bool, mark: bool) -> list[Part]:
    images = () if compact else turn.images
    text = turn.text
    if turn.tool_call_id and not compact:
        text = f"[{turn.tool_call_id}] {text}"
    if limit is not None:
        for_text = min(estimate_tokens(text) + _TAG_TOKENS, limit // 2)
        images = images[: (limit - for_text) // IMAGE_TOKENS]
    body = message(text, turn.tool_calls, with_ids=not compact)
    if unseen := len(turn.images) - len(images):
        body += f"\n[Images that you cannot see: {unseen}]"
    if limit is not None:
        body = shorten(body, limit - _TAG_TOKENS - len(images) * IMAGE_TOKENS)
    start, end = _frame(turn.role, body, compact)
    if not images:
        return [Part(start + end, cache=mark)]
    return [Part(start), *(Part(image=url) for url in images), Part(end, cache=mark)]

"""The conversation as the verifier reads it, rendered once for all the verdicts of a run."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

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

_TAG_TOKENS = 12  # around a turn, or around a tool call
_SUMMARY_LENGTH = 160


class Context(Struct, frozen=True):
    parts: tuple[Part, ...]
    cut: ContextCut | None = None


def build_context(conversation: Conversation, max_tokens: int, *, compact: bool = False) -> Context:
    """Keeps the user's task, then the newest steps, then the start, within `max_tokens`.

    `compact` is for a small text-only model: no images, call ids or tool schemas.
    """
    turns = conversation.turns
    sizes = [_size(turn, compact) for turn in turns]
    tools = _tool_list(conversation.tools, 1 if compact else 2)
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
    preamble = _block_size(conversation.system) + _block_size(_tool_list(conversation.tools, 2))
    return preamble + sum(_size(turn, compact=False) for turn in conversation.turns)


def _block_size(text: str) -> int:
    return _TAG_TOKENS + estimate_tokens(text) if text else 0


def _size(turn: Turn, compact: bool) -> int:
    size = _TAG_TOKENS + estimate_tokens(turn.text) + estimate_tokens(turn.tool_call_id)
    for call in turn.tool_calls:
        size += _TAG_TOKENS + estimate_tokens(call.id + call.name) + estimate_tokens(call.arguments)
    return size + len(turn.images) * (_TAG_TOKENS if compact else IMAGE_TOKENS)


def _tool_list(tools: Sequence[Tool], detail: int) -> str:
    """At detail 2 tools are whole, at 1 they have a summary, and at 0 only a name."""
    if detail == 0:
        return ", ".join(tool.name for tool in tools)
    if detail == 1:
        starts = (" ".join(tool.description[:_SUMMARY_LENGTH].split()) for tool in tools)
        return "\n".join(f"{t.name}: {start}" for t, start in zip(tools, starts, strict=True))
    return "\n".join(f"{t.name}: {t.description}\nParameters: {t.parameters}" for t in tools)


def _shorter_preamble(conversation: Conversation, tokens: int) -> tuple[str, str]:
    """The system prompt and the tool list. Each has half, and what the other does not need."""
    for_tools = max(tokens // 2, tokens - _block_size(conversation.system))
    for detail in (2, 1, 0):
        tools = _tool_list(conversation.tools, detail)
        if _block_size(tools) <= for_tools:
            break
    tools = _within(tools, for_tools)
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

    Marks follow the preamble, the task and the last turn. The first two outlast a move of the cut.
    """
    parts = [Part(preamble, cache=True)] if preamble else []
    for shown, run in groupby(range(len(turns)), key=lambda index: kept[index] > 0):
        indexes = list(run)
        if not shown:
            parts.append(Part(f"[Turns left out here: {len(indexes)}]"))
            continue
        for index in indexes:
            limit = kept[index] if kept[index] < sizes[index] else None
            mark = index in (task, len(turns) - 1)
            parts += _turn_parts(turns[index], limit, compact, mark)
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

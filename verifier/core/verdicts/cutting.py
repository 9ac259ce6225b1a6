"""Which turns of a long conversation a verdict sees.

Every amount here is rounded to a large step. A cut that followed the conversation turn by turn
would change the start of the prompt at each step of an agent, and no prefix cache would hit.
"""

import math
from collections.abc import Sequence

#: A smaller piece of a turn tells the verifier nothing.
SMALLEST_PIECE = 40


def task_allowance(task: int, rest: int, budget: int) -> int:
    """The task comes first, but leaves an eighth for the newest step."""
    step = max(1, budget // 16)
    return min(math.ceil(task / step) * step, budget - min(rest, budget // 8))


def preamble_allowance(turns: int, room: int) -> int:
    """The system prompt and tools get the quarters that the turns leave, and at least one."""
    quarter = max(1, room // 4)
    return max(room // 4, room - math.ceil(turns / quarter) * quarter)


def turn_allowances(sizes: Sequence[int], room: int, *, keep_first: bool) -> list[int]:
    """Tokens for each turn, 0 where it is left out: the newest turns, then the first one."""
    if sum(sizes) <= room:
        return list(sizes)
    # One huge document or tool result must not push out the turns around it.
    kept = [min(size, room * 7 // 8) for size in sizes]
    if sum(kept) > room:
        kept = [min(size, room // 2) for size in sizes]
    if sum(kept) > room:
        first = min(kept[0], room // 8) if keep_first else 0
        window = room - first
        step = max(1, window // 2)
        to_drop = math.ceil((sum(kept) - window) / step) * step
        for index, size in enumerate(kept):
            dropped = min(size, to_drop)
            kept[index] -= dropped
            to_drop -= dropped
        kept[0] = min(sizes[0], kept[0] + first)
    return [
        tokens if tokens >= min(size, SMALLEST_PIECE) else 0
        for tokens, size in zip(kept, sizes, strict=True)
    ]

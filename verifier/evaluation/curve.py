"""Accuracy and cost at each smaller N, estimated from the candidates that were already judged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import comb

from msgspec import Struct

from verifier.evaluation.results import RowResult


class AtN(Struct, frozen=True):
    """Averages over every way to keep `n` of a row's candidates. Costs are totals of all rows."""

    n: int
    selected: float
    oracle: float
    tokens: int
    cost: float | None


def curve(
    rows: Sequence[RowResult],
    variant: int,
    price: Callable[[Sequence[RowResult]], list[float] | None],
) -> list[AtN]:
    """Of fewer candidates, the pick is taken to be the one that ranked highest among all.

    A row with fewer than `n` counts with all that it has, so the last point is the measured one.
    `price` gives the dollars that rows took to judge, and then to generate by each model.
    """
    if not all(row.trials[variant].ranking for row in rows):  # 0.1.0 kept only the winner
        return []
    ranked = Counter(tuple(r.correct[place] for place in r.trials[variant].ranking) for r in rows)
    by_size = defaultdict(list)
    for row in rows:
        by_size[len(row.correct)].append(row)
    dollars = {size: bill for size, alike in by_size.items() if (bill := price(alike))}
    tokens = {
        size: [
            sum(row.trials[variant].usage.total for row in alike),
            sum(usage.total for row in alike for usage in row.generated),
        ]
        for size, alike in by_size.items()
    }

    def share_right(n: int, order: Callable[[Sequence[bool]], Sequence[bool]]) -> float:
        return sum(k * _first_is_right(order(flags), n) for flags, k in ranked.items()) / len(rows)

    return [
        AtN(
            n=n,
            selected=share_right(n, list),
            oracle=share_right(n, partial(sorted, reverse=True)),
            tokens=round(_total(tokens, n)),
            cost=_total(dollars, n) if len(dollars) == len(by_size) else None,
        )
        for n in range(1, max(by_size) + 1)
    ]


def _first_is_right(flags: Sequence[bool], n: int) -> float:
    """The chance that the first of `n`, drawn at random and kept in their order, is right."""
    size, n = len(flags), min(n, len(flags))
    draws = sum(comb(size - 1 - place, n - 1) for place, right in enumerate(flags) if right)
    return draws / comb(size, n)


def _total(bills: Mapping[int, Sequence[float]], n: int) -> float:
    """One candidate needs no judging, and each further one about as much as the last."""
    return sum(
        judging * (min(n, size) - 1) / (size - 1) + sum(generating) * min(n, size) / size
        for size, (judging, *generating) in bills.items()
    )

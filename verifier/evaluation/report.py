"""The figures of an evaluation. Every variant is scored on the same rows and candidates."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from msgspec import Struct

from verifier.core.failure import Failure
from verifier.core.intervals import Interval, paired_interval, wilson_interval
from verifier.core.runs.cost import usage_cost
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.reply import Usage
from verifier.evaluation.curve import AtN, curve
from verifier.evaluation.plan import Plan
from verifier.evaluation.results import RowResult


class VariantReport(Struct, frozen=True, kw_only=True):
    """Calls, tokens, cost and seconds include generation, and are as if nothing had been reused."""

    label: str
    verifier: str
    settings: dict[str, object]
    selected: float
    selected_interval: Interval
    gain: float  # over pass@1
    gain_interval: Interval
    against_best_interval: Interval | None  # for its `selected` less the best variant's
    fallbacks: int
    deadlines: int  # rows whose judging the deadline cut short
    verdicts: int
    failed_verdicts: int
    first_error: Failure | str
    pairs_in_both_orders: int
    order_flips: int
    calls: int
    verifier_calls: int
    tokens: int
    verifier_tokens: int
    cost: float | None
    seconds: float
    by_n: list[AtN]

    @property
    def is_as_good_as_best(self) -> bool:
        """As far as these rows can tell."""
        interval = self.against_best_interval
        return not self.picked_at_random and interval is not None and interval[1] >= 0

    @property
    def picked_at_random(self) -> bool:
        """It needed verdicts, and got none."""
        return not self.verdicts and bool(self.fallbacks)


class EvaluationReport(Struct, frozen=True, kw_only=True):
    rows: int
    pass_at_1: float
    oracle: float
    candidates: int
    without_answer: int  # candidates that are wrong for giving no final answer
    longest: float
    shortest: float | None  # 0.1.0 kept none
    majority: float | None  # only where every row has an answer
    best: int  # the variant that picked right most often; on a tie, the cheaper
    variants: list[VariantReport]


def build_report(
    plan: Plan, results: Sequence[RowResult], prices: PriceTable
) -> EvaluationReport | None:
    """None until a row has been scored."""
    rows = [result for result in results if not result.error]
    if not rows:
        return None
    indexes = range(len(plan.variants))
    picks = [[row.picked_right(index) for row in rows] for index in indexes]
    usages = [sum((row.trials[index].usage for row in rows), Usage()) for index in indexes]
    bills = [_dollars(plan, index, prices, rows) for index in indexes]
    costs = [None if bill is None else sum(bill) for bill in bills]
    priced = None not in costs
    # A variant without a single verdict picked at random, however lucky it was.
    judged = [i for i in indexes if any(row.trials[i].verdicts for row in rows)] or indexes
    best = min(judged, key=lambda i: (-sum(picks[i]), costs[i] if priced else 0, usages[i].total))
    chances = [fmean(row.correct) for row in rows]
    generated = [usage for row in rows for usage in row.generated]

    def variant_report(index: int, label: str) -> VariantReport:
        variant, right = plan.variants[index], picks[index]
        trials = [row.trials[index] for row in rows]
        gains = [pick - chance for pick, chance in zip(right, chances, strict=True)]
        behind = [mine - theirs for mine, theirs in zip(right, picks[best], strict=True)]
        calls = sum(trial.calls for trial in trials)
        return VariantReport(
            label=label,
            verifier=variant.verifier,
            settings=variant.settings,
            selected=fmean(right),
            selected_interval=wilson_interval(sum(right), len(rows)),
            gain=fmean(gains),
            gain_interval=paired_interval(gains),
            against_best_interval=None if index == best else paired_interval(behind),
            fallbacks=sum(trial.outcome == "fallback" for trial in trials),
            deadlines=sum(trial.hit_deadline for trial in trials),
            verdicts=sum(trial.verdicts for trial in trials),
            failed_verdicts=sum(trial.failed_verdicts for trial in trials),
            first_error=next((trial.error for trial in trials if trial.error), ""),
            pairs_in_both_orders=sum(trial.pairs_in_both_orders for trial in trials),
            order_flips=sum(trial.order_flips for trial in trials),
            calls=calls + len(generated),
            verifier_calls=calls,
            tokens=sum(generated, usages[index]).total,
            verifier_tokens=usages[index].total,
            cost=costs[index],
            seconds=round(
                sum(row.generation_seconds + row.trials[index].seconds for row in rows), 3
            ),
            by_n=curve(rows, index, partial(_dollars, plan, index, prices)),
        )

    return EvaluationReport(
        rows=len(rows),
        pass_at_1=fmean(chances),
        oracle=fmean(any(row.correct) for row in rows),
        candidates=sum(len(row.correct) for row in rows),
        without_answer=sum(row.without_answer for row in rows),
        longest=fmean(row.longest for row in rows),
        shortest=_mean_of_all([row.shortest for row in rows]),
        majority=_mean_of_all([row.majority for row in rows]),
        best=best,
        variants=list(map(variant_report, indexes, plan.labels())),
    )


def _mean_of_all(shares: Sequence[float | None]) -> float | None:
    return None if None in shares else fmean(share or 0 for share in shares)


def _dollars(
    plan: Plan, index: int, prices: PriceTable, rows: Sequence[RowResult]
) -> list[float] | None:
    """For judging, and then for each generator. None unless every model has a price."""
    variant = plan.variants[index]
    judging = sum((row.trials[index].usage for row in rows), Usage())
    parts = [usage_cost(judging, variant.model, variant.route, prices)]
    for place, (route, model) in enumerate(plan.generators):
        usage = sum((row.generated[place] for row in rows if row.generated), Usage())
        parts.append(usage_cost(usage, model, route, prices))
    return None if None in parts else [part or 0.0 for part in parts]

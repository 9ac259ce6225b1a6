import math
from itertools import combinations

import pytest

from verifier.core.settings.prices import PriceTable
from verifier.core.wire.reply import Usage
from verifier.evaluation.plan import COMPARABLE, Plan, Variant
from verifier.evaluation.report import build_report
from verifier.evaluation.results import RowResult, Trial
from verifier.web.evaluation import plot

PRICES = {"m": {"input": 1, "output": 1}}


def lay_out(tokens, prices, correct=(True, False)):
    variants = tuple(Variant("r", "m", dict.fromkeys(COMPARABLE, "")) for _ in tokens)
    trials = tuple(Trial(winner=0, usage=Usage(count)) for count in tokens)
    rows = [RowResult(correct=correct, trials=trials)] * 10
    return plot.lay_out(build_report(Plan(variants, (), "auto", 0), rows, PriceTable(prices)))


@pytest.mark.parametrize(("prices", "labels"), [({}, ["200", "600"]), (PRICES, ["$0.20", "$0.60"])])
def test_points_stand_over_their_cost(prices, labels):
    drawn = lay_out([200, 600], prices)
    across, up = ({t.at: t.label for t in ticks} for ticks in (drawn.x_ticks, drawn.y_ticks))
    assert [across[point.x] for point in drawn.points] == labels
    assert (up[drawn.points[0].y], up[drawn.pass_at_1]) == ("100%", "50%")


@pytest.mark.parametrize("correct", [(True, True), (False, False)])
def test_equal_variants_that_cost_nothing_stay_apart_and_inside(correct):
    points = lay_out([0] * 12, {}, correct).points
    assert all(plot.LEFT <= p.marker_x <= plot.RIGHT for p in points)
    assert all(plot.TOP <= p.high <= p.y <= p.low <= plot.BOTTOM for p in points)
    assert all(math.dist([a.marker_x], [b.marker_x]) > 16 for a, b in combinations(points, 2))

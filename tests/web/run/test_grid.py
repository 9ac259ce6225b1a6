from types import SimpleNamespace

import pytest

from tests.services.live.runs import begin, finish, plan
from verifier.core.failure import Failure
from verifier.core.pipeline.engine import Engine
from verifier.core.runs import events
from verifier.core.tournament.schedule import Match
from verifier.web.run.grid import favoured_slot, grid_of


@pytest.fixture
def run():
    return begin(SimpleNamespace(engine=Engine(llm=None)), candidates=4)


def states(run):
    return [[cell.state for cell in row] for row in grid_of(run.record)]


def test_cells_follow_their_verdicts_to_the_end(run):
    for index in range(3):
        run.record.candidates[index].state = "complete"
    run.emit(events.CandidateFailed(3, Failure("upstream_error", "No.")))
    plan(run, 0, 1)
    run.emit(events.VerifierCalled(plan(run, 0, 2)))
    run.emit(events.VerdictScored(plan(run, 1, 0), (0.9, 0.1)))
    run.emit(events.VerdictFailed(plan(run, 1, 2), Failure("upstream_error", "Unreadable.")))
    assert states(run)[:3] == [
        ["void", "pending", "running", "void"],
        ["scored", "void", "failed", "void"],
        ["open", "open", "void", "void"],
    ]
    finish(run)
    assert states(run)[0][1:3] == ["cancelled", "cancelled"]
    assert states(run)[2][:2] == ["skipped", "skipped"]


def test_a_failed_verdict_does_not_count_as_a_tie(run):
    run.emit(events.VerdictFailed(plan(run, 0, 1), Failure("upstream_error", "Unreadable.")))
    run.emit(events.VerdictScored(plan(run, 0, 1, "pivot"), (0.25, 0.75)))
    cell = grid_of(run.record)[0][1]
    assert (cell.state, cell.margin, cell.heat) == ("scored", -0.5, 0)


@pytest.mark.parametrize(
    ("verdicts", "slot"),
    [
        ({(0, 1): 0.8, (1, 0): 0.7}, "A"),
        ({(0, 1): 0.2, (1, 0): 0.4}, "B"),
        ({(0, 1): 0.8, (1, 0): 0.3}, ""),
        ({(0, 1): 0.8, (1, 2): 0.8}, ""),
    ],
)
def test_a_verifier_that_always_picks_one_slot_is_noticed(run, verdicts, slot):
    for (a, b), share in verdicts.items():
        run.emit(events.VerdictScored(plan(run, a, b), (share, 1 - share)))
    assert favoured_slot(run.record) == slot


def test_a_verdict_on_a_group_fills_the_cell_of_each_two_of_its_candidates(run):
    run.emit(events.VerdictPlanned(Match(0, (2, 0, 1), "ring")))
    run.emit(events.VerdictScored(0, (0.9, 0.5, 0.25)))
    cells = [cell for row in grid_of(run.record) for cell in row if cell.verdicts]
    margins = {(cell.a, cell.b): cell.margin for cell in cells}
    assert margins == pytest.approx({(2, 0): 0.4, (2, 1): 0.65, (0, 1): 0.25})

import pytest

from verifier.core.tournament.estimates import Estimates


@pytest.mark.parametrize("choices", [False, True])
def test_a_verifiers_bias_for_slot_a_is_not_credited_to_whoever_sat_there(choices):
    """Slot A gains 0.2. Entry 1 is better by 0.1, but mostly sits in slot B."""
    estimates = Estimates(choices=choices)
    estimates.add(0)
    estimates.add(1)
    for _ in range(3):
        for _ in range(5):
            estimates.observe((0, 1), (0.55, 0.45))
        estimates.observe((1, 0), (0.65, 0.35))
    assert estimates.reward(1) > estimates.reward(0)

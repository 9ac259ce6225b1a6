import pytest

from tests.core.attempts.samples import TASK

WORKTREE = "Working directory: /tmp/lav-attempt-a1b2c3_4/2/shop"


@pytest.mark.parametrize(
    ("role", "headers", "outcome"),
    [
        ("system", {}, "passthrough"),
        ("user", {}, "selected"),
        ("user", {"X-LAV-Attempt": "1"}, "passthrough"),
        ("system", {"X-LAV-Candidates": "3"}, "selected"),
    ],
)
def test_an_agent_that_lav_attempt_started_is_not_also_given_best_of_n(lav, role, headers, outcome):
    messages = [{"role": role, "content": WORKTREE}, {"role": "user", "content": TASK}]
    assert lav.run(lav.chat(messages=messages, headers=headers))["outcome"] == outcome

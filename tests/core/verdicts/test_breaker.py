from types import SimpleNamespace

from verifier.core.failure import Failure
from verifier.core.routes.route import Route, Target
from verifier.core.settings.groups import Settings
from verifier.core.verdicts import breaker


def test_each_failed_trial_doubles_the_pause_up_to_a_limit(monkeypatch):
    now = 0
    monkeypatch.setattr(breaker, "time", SimpleNamespace(monotonic=lambda: now))
    pauses, verifier = breaker.Breaker(), Target(Route(name="test"), "judge")
    for _ in range(10):  # runs that fail together are not trials
        pauses.failed(verifier, Failure("upstream_error", "Down."), Settings())
    minutes = []
    for _ in range(6):
        seconds = pauses.paused()[0]["resumesInSeconds"]
        minutes.append(seconds / 60)
        now += seconds
        assert pauses.admit(verifier, Settings())
        pauses.failed(verifier, Failure("upstream_error", "Still down."), Settings())
    assert minutes == [1, 2, 4, 8, 16, 16]

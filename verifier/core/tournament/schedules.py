"""The schedules by their setting value, and what each may spend."""

from collections.abc import Callable

from verifier.core.tournament.adaptive import AdaptiveSchedule, call_limit
from verifier.core.tournament.full import FullSchedule, call_range
from verifier.core.tournament.schedule import Rules, Schedule

SCHEDULES: dict[str, Callable[[Rules], Schedule]] = {
    "adaptive": AdaptiveSchedule,
    "full": FullSchedule,
}


def full_calls(rules: Rules) -> int:
    """The verdicts that `full` asks for. For a deterministic verifier, the most that it does."""
    return call_range(rules, rules.candidates)[1]


def most_calls(name: str, rules: Rules) -> int:
    """The most verdicts that a schedule asks for. Retries are extra."""
    return call_limit(rules, rules.candidates) if name == "adaptive" else full_calls(rules)

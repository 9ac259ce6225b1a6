"""The schedules by their setting value. The `schedule` setting offers whatever is listed here."""

from verifier.core.tournament.adaptive import AdaptiveSchedule
from verifier.core.tournament.full import FullSchedule
from verifier.core.tournament.group import GroupSchedule
from verifier.core.tournament.pointwise import PointwiseSchedule
from verifier.core.tournament.schedule import Schedule

SCHEDULES: dict[str, type[Schedule]] = {
    "adaptive": AdaptiveSchedule,
    "group": GroupSchedule,
    "pointwise": PointwiseSchedule,
    "full": FullSchedule,
}
SCHEDULE_NAMES = ("auto", *SCHEDULES)


def schedule_for(setting: str, offers_tools: bool, *, judges_alone: bool = False) -> str:
    """An agent pays for its long conversation again in every verdict, so it gets the fewest."""
    if setting != "auto":
        return setting
    if judges_alone:
        return "pointwise"
    return "group" if offers_tools else "adaptive"

"""The schedules by their setting value. The `schedule` setting offers whatever is listed here."""

from verifier.core.tournament.adaptive import AdaptiveSchedule
from verifier.core.tournament.full import FullSchedule
from verifier.core.tournament.schedule import Schedule

SCHEDULES: dict[str, type[Schedule]] = {"adaptive": AdaptiveSchedule, "full": FullSchedule}

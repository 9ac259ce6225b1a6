"""Records which candidate a person would have chosen."""

from django.utils.translation import gettext as _

from verifier.core.errors import InvalidRequest, LavError
from verifier.core.runs.record import RunRecord
from verifier.storage.history.models import StoredRun


class StillRunning(LavError):
    status = 409
    code = "still_running"


async def record_pick(run: RunRecord, candidate: object) -> None:
    """None takes the pick back."""
    if run.outcome == "running":
        raise StillRunning(_("This run is still going. Pick an answer when it has ended."))
    complete = [each.index for each in run.candidates if each.state == "complete"]
    if not (candidate is None or (type(candidate) is int and candidate in complete)):
        problem = _("Must be the index of one of the run’s complete candidates.")
        raise InvalidRequest({"candidate": problem})
    run.user_pick = candidate
    await StoredRun.objects.filter(id=run.id).aupdate(user_pick=candidate)

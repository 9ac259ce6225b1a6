"""Says in plain words how a run ended."""

from typing import TYPE_CHECKING

from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from verifier.core.reasons import Reason
from verifier.core.runs.record import RunRecord

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

OUTCOME_LABELS: dict[str, "StrOrPromise"] = {
    "running": _("Running"),
    "selected": _("Selected"),
    "skipped": _("Skipped"),
    "fallback": _("Fallback"),
    "passthrough": _("Passed through"),
    "failed": _("Failed"),
    "cancelled": _("Cancelled"),
    "interrupted": _("Interrupted"),
}
REASON_LABELS: dict[str, "StrOrPromise"] = {
    Reason.DISABLED: _("LAV is switched off."),
    Reason.SESSION_DISABLED: _("LAV is switched off for this session."),
    Reason.ONE_CANDIDATE: _("Only one candidate was asked for."),
    Reason.TEMPERATURE_ZERO: _("At temperature 0, all candidates would be the same."),
    Reason.SEVERAL_CHOICES: _("The client asked for several choices itself."),
    Reason.HOUSEKEEPING: _("It is a housekeeping call, such as a title or a summary."),
    Reason.PROVIDER_TOOLS: _("It has tools that act at the provider, which must run only once."),
    Reason.PROVIDER_STATE: _("It continues a conversation that the provider keeps."),
    Reason.BACKGROUND: _("It runs in the provider's background mode."),
    Reason.CANNOT_STREAM: _("The provider cannot stream this request."),
    Reason.VERIFIER_PAUSED: _("The verifier kept failing and is paused."),
    Reason.VERIFIER_UNAVAILABLE: _("The verifier is not available."),
    Reason.BUDGET_SPENT: _("A budget is spent."),
    Reason.ATTEMPT: _("It comes from an agent that lav attempt already runs several times."),
    Reason.SHADOW: _("LAV is in shadow mode, and this request was not among those it judges."),
    Reason.ONLY_READS: _("The step only reads, so it was returned without a verdict."),
    Reason.ONLY_RUNS: _(
        "The step only runs tests, a build or a script, so it was returned without a verdict."
    ),
    Reason.CHECKS_FAILED: _("No candidate passed the checks, so the first was returned."),
    Reason.NO_VERDICT: _("No verdict could be read, so the first usable candidate was returned."),
    Reason.DEADLINE: _("The deadline came before any verdict, so the first answer was returned."),
    Reason.ONE_SURVIVOR: _("Only one candidate completed, so it was returned."),
}
_ENDINGS: dict[str, "StrOrPromise"] = {
    "failed": _("No answer came back."),
    "cancelled": _("The caller left or stopped the run, so its calls were cancelled."),
    "interrupted": _("The process that ran it ended before it did."),
}
_STOPS: dict[str, "StrOrPromise"] = {
    "complete": _("The whole tournament was played"),
    "identical": _("All candidates gave the same answer"),
    "alone": _("There was only one candidate"),
    "all_scored": _("Each answer was scored on its own"),
    "clear_lead": _("Stopped because the winner had a clear lead"),
    "equally_good": _("Stopped because the leaders were equally good"),
    "exhausted": _("Stopped because the verdicts allowed were spent"),
    "abandoned": _("Judging was abandoned because the verifier kept failing"),
    "one_passed": _("Only one candidate passed the checks"),
    "check_scores": _("Your checks decided"),
    "deadline": _("Stopped at the deadline, and the verdicts so far decided"),
}


def explain(record: RunRecord) -> str:
    """A few sentences; blank where there is nothing to say yet."""
    sentences = [_ending(record)]
    if record.outcome == "selected" and (unjudged := record.unjudged):
        never = ngettext(
            "Candidate %(numbers)s was never judged.",
            "Candidates %(numbers)s were never judged.",
            len(unjudged),
        )
        sentences.append(never % {"numbers": ", ".join(str(index + 1) for index in unjudged)})
    if record.low_scores:
        sentences.insert(0, gettext("Every candidate scored low, so the winner may be wrong too."))
    if record.shadow:
        sentences.insert(0, gettext("Shadow run: the client got candidate 1 before any judging."))
    return " ".join(filter(None, sentences))


def _ending(record: RunRecord) -> str:
    if record.outcome in _ENDINGS:
        return str(_ENDINGS[record.outcome])
    if record.reason:
        return str(REASON_LABELS.get(record.reason, record.reason))
    if not record.stop:
        return ""
    calls = record.verifier_calls
    values = {"stop": _STOPS[record.stop], "calls": calls, "full": record.full_calls}
    if record.stop != "complete" and calls < record.full_calls:
        sentence = ngettext(
            "%(stop)s: %(calls)s verifier call, where the full schedule takes %(full)s.",
            "%(stop)s: %(calls)s verifier calls, where the full schedule takes %(full)s.",
            calls,
        )
    elif calls:
        sentence = ngettext(
            "%(stop)s: %(calls)s verifier call.", "%(stop)s: %(calls)s verifier calls.", calls
        )
    else:
        sentence = gettext("%(stop)s.")
    return sentence % values

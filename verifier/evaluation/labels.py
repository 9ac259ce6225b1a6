"""Says what an evaluation's figures mean, on the page and in the terminal."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from verifier.core.intervals import Interval
from verifier.evaluation.report import EvaluationReport, VariantReport


def percent(share: float) -> str:
    return f"{share:.1%}"


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}".replace("-", "−")


def share_range(interval: Interval) -> str:
    return f"{100 * interval[0]:.1f}–{percent(interval[1])}"


def points_range(interval: Interval) -> str:
    return _("%(low)s to %(high)s") % {"low": points(interval[0]), "high": points(interval[1])}


def conclusion(report: EvaluationReport) -> tuple[str, str]:
    """A tone (good, bad or blank) and a sentence about the best variant."""
    best = report.variants[report.best]
    low, high = best.gain_interval
    values = {"gain": points(best.gain), "range": points_range(best.gain_interval)}
    if report.oracle == report.pass_at_1:
        return "", _("No row has both a right and a wrong candidate, so no verifier could help.")
    if not best.verdicts:
        return "bad", _("No verdict was read, so these picks are no better than chance.")
    if low > 0:
        text = _("Selection beats a single answer: %(gain)s points (95%% interval %(range)s).")
        return "good", text % values
    if high < 0:
        text = _("Selection is worse than one answer: %(gain)s points (95%% interval %(range)s).")
        return "bad", text % values
    text = _(
        "These rows cannot tell if selection helps: %(gain)s points (95%% interval %(range)s)."
    )
    return "", text % values


def troubles(variant: VariantReport) -> str:
    """Blank where every verdict was read in time."""
    said = []
    if variant.failed_verdicts:
        said.append(
            _("%(failed)s of %(all)s verdicts failed.")
            % {"failed": variant.failed_verdicts, "all": variant.failed_verdicts + variant.verdicts}
        )
    if variant.fallbacks:
        text = ngettext(
            "%s row had no verdict, and is scored on a random pick.",
            "%s rows had no verdict, and are scored on a random pick.",
            variant.fallbacks,
        )
        said.append(text % variant.fallbacks)
    if variant.deadlines:
        text = ngettext("%s row hit the deadline.", "%s rows hit the deadline.", variant.deadlines)
        said.append(text % variant.deadlines)
    return " ".join(said)


def without_answer(report: EvaluationReport) -> str:
    """Blank where every candidate gave a final answer."""
    if not report.without_answer:
        return ""
    text = ngettext(
        "%(count)s of %(all)s candidates gave no final answer, and counts as wrong.",
        "%(count)s of %(all)s candidates gave no final answer, and count as wrong.",
        report.without_answer,
    )
    return text % {"count": report.without_answer, "all": report.candidates}

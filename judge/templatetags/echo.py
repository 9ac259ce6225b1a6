import msgspec
from django import template

from judge.config import TAU
from judge.drawing import segments_of
from judge.judgment import Judgment
from judge.labels import STAGE_LABELS, advice_for, notice_for, stage_names
from judge.tally import Tally
from verifier.core.figures import percent, svg_length
from verifier.core.runs.record import RunRecord
from verifier.core.wire.codec import encode
from verifier.storage.files.problems import Problem

register = template.Library()

register.filter("segments", segments_of)
register.filter("advice", advice_for)
register.filter("notice", notice_for)
register.filter("stage_names", stage_names)


@register.filter
def judgment(run: RunRecord) -> Judgment | None:
    return Judgment.from_detail(run.detail)


@register.filter
def as_json(shown: Judgment) -> str:
    return encode(shown).decode()


@register.filter
def tally(run: RunRecord) -> Tally | None:
    return Tally.from_detail(run.detail)


@register.filter
def bad_rows(run: RunRecord) -> list[Problem]:
    return msgspec.convert(run.detail.get("problems", []), list[Problem])


@register.filter
def stage_bars(counts: Tally) -> list[dict[str, object]]:
    replies = max(counts.replies, 1)
    return [
        {
            "label": STAGE_LABELS[stage],
            "count": count,
            "closed": svg_length(count.closed / replies),
            "whole": svg_length(count.total / replies),
            "share": percent(count.total / replies),
        }
        for stage, count in counts.stages.items()
    ]


@register.filter
def plain_number(value: float) -> str:
    return TAU.format(value)

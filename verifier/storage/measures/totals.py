"""Keeps each day's totals in step with the runs that are stored. Call under `lock_history`."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db.models import F

from verifier.core.runs.record import RunRecord
from verifier.storage.history.writing import chunks, insert
from verifier.storage.keys.requester import session_prefix
from verifier.storage.measures.measuring import Figures, figures_of, lead_of
from verifier.storage.measures.models import DailyTotal, Measure

#: Floating-point error that remains in a total after all its terms were subtracted.
_RESIDUE = 1e-9


def add_measures(records: Sequence[RunRecord]) -> None:
    counted = [record for record in records if record.outcome != "running" and record.is_traffic]
    measures = [
        {
            "run_id": record.id,
            "day": record.created.date(),
            "session": record.session,
            "model": record.model,
            "verifier": record.verifier_model,
            "lead": lead_of(record) if record.has_content else None,
            "lottery": zlib.crc32(record.id.encode()) >> 1,
            "figures": figures_of(record),
        }
        for record in counted
    ]
    insert(Measure, measures)
    keyed = zip(measures, counted, strict=True)
    _change_totals((measure | {"key": record.client_key} for measure, record in keyed), 1)


def subtract_measures(run_ids: Sequence[str]) -> None:
    measures = Measure.objects.filter(run__in=run_ids).annotate(key=F("run__client_key"))
    _change_totals(measures.values(), -1)


def add_to(total: Figures, figures: Mapping[str, float], sign: int = 1) -> None:
    for name, value in figures.items():
        total[name] = total.get(name, 0) + sign * value


def _change_totals(measures: Iterable[Mapping[str, Any]], sign: int) -> None:
    changes: dict[tuple[Any, ...], Figures] = defaultdict(dict)
    for measure in measures:
        # Use the stored form of the names, so that deleting a run subtracts from the same total.
        own, model, verifier = (
            measure[name].replace("\0", "\ufffd") for name in ("session", "model", "verifier")
        )
        for session in {"", own, measure["key"] and session_prefix(measure["key"])}:
            add_to(changes[measure["day"], session, model, verifier], measure["figures"], sign)
    groups = {hashlib.sha256(repr(group).encode()).hexdigest()[:32]: group for group in changes}
    for keys in chunks(list(groups)):
        stored = dict(DailyTotal.objects.filter(key__in=keys).values_list("key", "figures"))
        rows = []
        for key in keys:
            total = stored.get(key, {})
            add_to(total, changes[groups[key]])
            row = dict(zip(("day", "session", "model", "verifier"), groups[key], strict=True))
            figures = {name: value for name, value in total.items() if abs(value) > _RESIDUE}
            rows.append(row | {"key": key, "figures": figures})
        insert(DailyTotal, [row for row in rows if "runs" in row["figures"]], existing="replace")
        if emptied := [row["key"] for row in rows if "runs" not in row["figures"]]:
            DailyTotal.objects.filter(key__in=emptied).delete()

"""Turns run records into rows and back.

A record's field goes to the column of its name, or else into the row's `document`.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import cycle
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import msgspec
from django.db import models
from django.db.models import Sum
from django.db.models.functions import Length
from django.utils import timezone
from msgspec import Struct
from msgspec.structs import asdict, replace

from verifier.core.runs.record import CandidateRecord, RunRecord, VerdictRecord
from verifier.core.wire.reply import Usage
from verifier.storage.history.conversations import (
    ConversationKeys,
    ConversationWriter,
    conversations_size,
    load_conversations,
    release_conversations,
)
from verifier.storage.history.models import Candidate, StoredRun, UnfinishedDeletion, Verdict
from verifier.storage.history.search import add_entries, remove_entries
from verifier.storage.history.words import first_entry
from verifier.storage.history.writing import chunks, insert, lock_history
from verifier.storage.measures.totals import add_measures

LONGEST_NAME = 200

_USAGE_PREFIXES = {"usage": "usage", "answer_usage": "answer", "verifier_usage": "verifier"}

Record = TypeVar("Record", bound=Struct)


def save_runs(records: Sequence[RunRecord]) -> None:
    """Stores each record, over its row from when it was running. Call in a transaction."""
    lock_history()
    records = [_indexable(record) for record in records]
    earlier = holdings_of([record.id for record in records])
    remove_entries(earlier.search_rows)
    entries = {record.id: first_entry(record) for record in records if record.has_content}
    search_rows = add_entries({run_id: entry.words for run_id, entry in entries.items()})
    partial = {run_id for run_id, entry in entries.items() if entry.is_partial}
    conversations = ConversationWriter()
    keys = [conversations.add(record.conversation) for record in records]
    conversations.save()
    now = timezone.now()
    runs = [
        _columns_of(record, StoredRun, apart=("conversation", "candidates", "verdicts"))
        | conversation._asdict()
        | {
            "error": record.error,
            "candidate_count": len(record.candidates),
            "heartbeat": now if record.outcome == "running" else None,
            "search_row": search_rows.get(record.id),
            "partly_indexed": record.id in partial and record.outcome != "running",
        }
        for record, conversation in zip(records, keys, strict=True)
    ]
    insert(StoredRun, runs, existing="replace")
    candidates = [(record.id, step) for record in records for step in record.candidates]
    verdicts = [(record.id, step) for record in records for step in record.verdicts]
    insert(Candidate, [_columns_of(c, Candidate) | {"run_id": run} for run, c in candidates])
    insert(Verdict, [_verdict_columns(v) | {"run_id": run} for run, v in verdicts])
    add_measures(records)
    # Storing content may have been turned off since one of these runs started.
    if dropped := earlier.conversations.difference(keys):
        release_conversations(dropped)
        UnfinishedDeletion.objects.create()


class Holdings(NamedTuple):
    """What some runs have outside their own rows."""

    conversations: set[ConversationKeys]
    search_rows: list[int]


def holdings_of(run_ids: Sequence[str]) -> Holdings:
    holdings = Holdings(set(), [])
    for chunk in chunks(run_ids):
        runs = StoredRun.objects.filter(id__in=chunk, search_row__isnull=False)
        for search_row, *keys in runs.values_list("search_row", *ConversationKeys._fields):
            holdings.conversations.add(ConversationKeys(*keys))
            holdings.search_rows.append(search_row)
    return holdings


def summary_of(run: StoredRun) -> RunRecord:
    """The record without its conversation, candidates or verdicts. Makes no query."""
    return _restored(vars(run), RunRecord)


def outlines_of(runs: Sequence[StoredRun]) -> list[RunRecord]:
    """The records with their candidates, but no conversation or verdicts. Makes one query."""
    records = {run.id: summary_of(run) for run in runs}
    _add_candidates(records)
    return list(records.values())


def load_runs(run_ids: Sequence[str]) -> list[RunRecord]:
    """The whole records of those that exist, in this order. Takes one of `chunks` at most."""
    rows = {row["id"]: row for row in StoredRun.objects.filter(id__in=run_ids).values()}
    records = {key: _restored(rows[key], RunRecord) for key in run_ids if key in rows}
    _add_candidates(records)
    for row in Verdict.objects.filter(run__in=records).order_by("index").values():
        records[row["run_id"]].verdicts.append(_restored_verdict(row))
    keys_of = itemgetter(*ConversationKeys._fields)
    conversations = load_conversations([ConversationKeys(*keys_of(rows[key])) for key in records])
    for record, conversation in zip(records.values(), conversations, strict=True):
        record.conversation = conversation
    return list(records.values())


def stored_size(run_ids: Sequence[str]) -> int:
    """About how many characters `load_runs` would read."""
    answers = Candidate.objects.filter(run__in=run_ids).aggregate(size=Sum(Length("document")))
    return int(answers["size"] or 0) + conversations_size(holdings_of(run_ids).conversations)


def load_run(run_id: str) -> RunRecord | None:
    return next(iter(load_runs([run_id])), None) if run_id.isalnum() else None


def _add_candidates(records: Mapping[str, RunRecord]) -> None:
    for row in Candidate.objects.filter(run__in=records).order_by("index").values():
        records[row["run_id"]].candidates.append(_restored(row, CandidateRecord))


def _indexable(record: RunRecord) -> RunRecord:
    """PostgreSQL refuses a long index entry, and a client can send any name as its model."""
    return replace(record, model=record.model[:LONGEST_NAME], session=record.session[:LONGEST_NAME])


@cache
def _column_names(model: type[models.Model]) -> frozenset[str]:
    return frozenset(field.attname for field in model._meta.concrete_fields)


def _columns_of(
    value: Struct, model: type[models.Model], apart: Sequence[str] = ()
) -> dict[str, Any]:
    names = _column_names(model)
    columns: dict[str, Any] = {"document": {}}
    for name, item in asdict(value).items():
        if name in names:
            columns[name] = item
        elif name in _USAGE_PREFIXES:
            columns |= {f"{_USAGE_PREFIXES[name]}_{part}": n for part, n in asdict(item).items()}
        elif item and name not in apart:
            columns["document"][name] = item
    return columns


def _verdict_columns(verdict: VerdictRecord) -> dict[str, Any]:
    """The first two slots have columns. A verdict on more or fewer is whole in the document."""
    columns = _columns_of(verdict, Verdict, ("candidates", "rewards") if verdict.is_pair else ())
    columns |= zip(("a", "b"), cycle(verdict.candidates))
    columns |= zip(("reward_a", "reward_b"), verdict.rewards, strict=False)
    return columns


def _restored_verdict(row: Mapping[str, Any]) -> VerdictRecord:
    rewards = () if row["reward_a"] is None else (row["reward_a"], row["reward_b"])
    return _restored({"candidates": (row["a"], row["b"]), "rewards": rewards, **row}, VerdictRecord)


def _restored(columns: Mapping[str, Any], kind: type[Record]) -> Record:
    fields = {**columns, **columns["document"]}
    if fields.get("error") and "failure" not in fields:  # 0.1.0 stored only the text
        fields["failure"] = {"code": "unknown", "detail": fields["error"]}
    for name, prefix in _USAGE_PREFIXES.items():
        if f"{prefix}_input" in fields:
            fields[name] = {part: fields[f"{prefix}_{part}"] for part in Usage.__struct_fields__}
    return msgspec.convert(fields, kind)

"""Makes the job that ranks finished attempts. The one pipeline plays it."""

from collections.abc import Sequence
from functools import cache, partial
from statistics import fmean
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from verifier.core.attempts.attempt import Attempt, Step
from verifier.core.attempts.fitting import Fitted, fit, only_reads
from verifier.core.attempts.rendering import HOW_TO_READ
from verifier.core.errors import InvalidRequest
from verifier.core.failure import Failure
from verifier.core.i18n import gettext as _
from verifier.core.i18n import gettext_noop
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.sources import Given
from verifier.core.routes.route import Target
from verifier.core.runs.record import CheckReport, Origin, RunRecord
from verifier.core.runs.run import new_record
from verifier.core.settings.groups import Settings
from verifier.core.tournament.schedule import Standing
from verifier.core.tournament.schedules import schedule_for
from verifier.core.verdicts.criteria import preset_name
from verifier.core.verdicts.tokens import estimate_tokens
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.reply import Reply

KIND = "attempts"
#: Mean rewards that are closer than this, just under a step of the 20-point scale, are a tie.
NEAR_TIE = 0.05

_ROLE = (
    "You are the verifier. You will read a task, then candidates. Each candidate is the record of "
    "one agent's finished attempt at that task. Judge how likely it is that the attempt left the "
    f"task done.\n{HOW_TO_READ} The order of the candidates means nothing."
)
#: The worst first.
_DEFECTS = (
    Failure("unchanged", gettext_noop("It changed nothing.")),
    Failure("check_failed", gettext_noop("It failed the check.")),
    Failure("crashed", gettext_noop("It crashed or was stopped.")),
)


class Shown(Struct, frozen=True):
    """An attempt in its run's detail. Its text is the candidate's."""

    fitted: Fitted
    defects: tuple[Failure, ...] = ()


def shown_in(run: RunRecord) -> list[Shown]:
    return msgspec.convert(run.detail.get("attempts", []), list[Shown])


def attempts_job(
    verifier: Target,
    settings: Settings,
    attempts: Sequence[Attempt],
    origin: Origin,
    task: object = None,
    **record_fields: Any,
) -> Job:
    """Without a `task`, it is the first that an attempt states."""
    conversation = Conversation.of(task_of(attempts, task))
    record = new_record(origin, kind=KIND, conversation=conversation, **record_fields)
    evidence = _Evidence(_with_own_tasks(attempts), record, allowance(settings, verifier))
    defects = evidence.defects
    # Only the soundest compete, so there is always a winner.
    sources = [
        Given(Reply(each.text), report=CheckReport(() if own == min(defects) else _named(own)))
        for each, own in zip(evidence.shown, defects, strict=True)
    ]
    lengths = [
        estimate_tokens(attempt.patch or "") or each.total_tokens
        for attempt, each in zip(attempts, evidence.shown, strict=True)
    ]
    resolved = {"schedule": schedule_for(settings.schedule, offers_tools=True)}
    if preset_name(settings.criteria) == "auto":
        resolved["criteria"] = "attempt"
    reorder = partial(_final_standings, defects, lengths)
    return Job(
        record, settings.overridden(resolved), verifier, sources, evidence=evidence, reorder=reorder
    )


class _Evidence:
    """Builds each text once for each size, and keeps on the record the least that was shown."""

    role = _ROLE

    def __init__(self, attempts: Sequence[Attempt], record: RunRecord, tokens: int) -> None:
        self._record = record
        self._fit = cache(lambda index, tokens: fit(attempts[index], tokens))
        self.shown: list[Fitted] = [self._fit(index, tokens) for index in range(len(attempts))]
        self.defects = list(map(_defects, attempts))
        self._note()

    def text(self, candidate: int, tokens: int) -> str:
        fitted: Fitted = self._fit(candidate, tokens)
        if fitted.kept_tokens < self.shown[candidate].kept_tokens:
            self.shown[candidate] = fitted
            self._note()
        return fitted.text

    def _note(self) -> None:
        shown = zip(self.shown, self.defects, strict=True)
        described = [Shown(replace(fitted, text=""), _named(defects)) for fitted, defects in shown]
        self._record.detail = {"attempts": msgspec.to_builtins(described)}


def task_of(attempts: Sequence[Attempt], given: object) -> str:
    if not isinstance(given, str | None):
        raise InvalidRequest({"task": _("Must be text.")})
    if task := (given or "").strip() or next((a.task for a in attempts if a.task), ""):
        return task
    raise InvalidRequest(
        {
            "task": _(
                "Give the task as text. No attempt starts with a user's message that states it."
            )
        }
    )


def allowance(settings: Settings, verifier: Target) -> int:
    """The tokens for one attempt."""
    limit = verifier.route.capabilities.context_tokens
    return min(settings.verifier_context_tokens, limit or settings.verifier_context_tokens)


def _with_own_tasks(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Where attempts were told different things, the verifier sees what each was told."""
    differ = len({attempt.task for attempt in attempts} - {""}) > 1
    return [
        replace(
            a,
            task="",
            steps=(Step("user", text=a.task), *a.steps) if differ and a.task else a.steps,
        )
        for a in attempts
    ]


def _defects(attempt: Attempt) -> tuple[bool, ...]:
    """In the order of `_DEFECTS`, so that a sounder attempt compares as less."""
    return (
        _changed_nothing(attempt),
        bool(attempt.check and not attempt.check.passed),
        attempt.crashed,
    )


def _changed_nothing(attempt: Attempt) -> bool:
    if attempt.patch is not None:
        return not attempt.patch.strip()
    if any(step.calls for step in attempt.steps):
        return all(map(only_reads, attempt.steps))
    # Some agents write their commands as text, and get the output as a user's message.
    return all(step.source == "agent" for step in attempt.steps)


def _named(defects: Sequence[bool]) -> tuple[Failure, ...]:
    return tuple(failure for failure, found in zip(_DEFECTS, defects, strict=True) if found)


def _final_standings(
    defects: Sequence[tuple[bool, ...]], lengths: Sequence[int], run: RunRecord
) -> list[Standing]:
    """A near tie goes to the shorter attempt: one that struggled for longer fails more often."""
    given: dict[int, list[float]] = {}
    for verdict in run.verdicts:
        for _slot, candidate, reward in verdict.slots:
            given.setdefault(_entry(run, candidate), []).append(reward)

    def ties(one: Standing, other: Standing) -> bool:
        a, b = (given.get(_entry(run, each.candidate)) for each in (one, other))
        near = abs(fmean(a) - fmean(b)) < NEAR_TIE if a and b else a == b
        return near and defects[one.candidate] == defects[other.candidate]

    left, final = sorted(run.standings, key=lambda s: defects[s.candidate]), []
    while left:
        tied = (standing for standing in left if ties(standing, left[0]))
        final.append(min(tied, key=lambda standing: lengths[standing.candidate]))
        left.remove(final[-1])
    return final


def _entry(run: RunRecord, candidate: int) -> int:
    same_as = run.candidates[candidate].same_as
    return candidate if same_as is None else same_as

"""The library's calls. Each async form holds the logic, and the plain form waits for it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from statistics import fmean
from typing import Any, Unpack

from verifier.core.attempts.attempt import Attempt
from verifier.core.attempts.progress import read_steps, score_progress
from verifier.core.attempts.ranking import attempts_job, task_of
from verifier.core.attempts.reading import read_attempts
from verifier.core.checks.own import function_checks
from verifier.core.errors import InvalidRequest, NoVerdict
from verifier.core.library.arguments import NEEDS_URL, Options, configure
from verifier.core.library.engines import blocking, current_engine
from verifier.core.library.results import Best, Comparison, Progress, Selection
from verifier.core.pipeline import selection
from verifier.core.pipeline.given import conversation_of, read_given
from verifier.core.pipeline.jobs import Job, build_job, verifier_for
from verifier.core.routes.route import LOCAL, Target
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import new_record
from verifier.core.settings.groups import Settings
from verifier.core.wire.conversation import Conversation

#: The user's words, or Chat Completions messages.
Prompt = str | Sequence[Mapping[str, Any]]
#: A file's path, its text, or its parsed JSON.
AttemptSource = PathLike[str] | str | Mapping[str, Any] | Sequence[Mapping[str, Any]]
#: Each takes the prompt and a candidate, and gives a bool, a score, or a mapping of both.
Checks = Sequence[Callable[[str, str], object]]


async def aselect(
    prompt: Prompt | None = None,
    candidates: Sequence[AttemptSource] = (),
    *,
    attempts: Sequence[AttemptSource] | None = None,
    model: str = "",
    checks: Checks = (),
    **options: Unpack[Options],
) -> Selection:
    """Has `model` rank 1 to 16 answers to `prompt`, or an agent's whole `attempts` at it.

    With `checks` and no `model`, they alone decide. Raises NoVerdict if nothing does.
    """
    if attempts is None and _are_attempts(candidates):
        attempts, candidates = candidates, ()
    if not (model or checks):
        raise InvalidRequest({"model": "Name the model that judges, or give checks."})
    if attempts is None:
        job = await _answers_job(prompt, candidates, model, checks, options)
    elif candidates or checks:
        raise InvalidRequest({"attempts": "Cannot be given with candidates or checks."})
    else:
        read = await asyncio.to_thread(read_attempts, attempts)
        job = await asyncio.to_thread(attempts_job, *_verifier(model, options), read, "api", prompt)
    return Selection(**_standing(await _decided(job)))


async def acompare(
    prompt: Prompt, a: str, b: str, *, model: str, **options: Unpack[Options]
) -> Comparison:
    """The mean reward of each answer. Equal answers get 0.5 each."""
    job = await _answers_job(prompt, [a, b], model, (), options)
    job.checked = False  # an empty answer gets its reward too
    slots = [slot for verdict in (await _decided(job)).verdicts for slot in verdict.slots]
    rewards = ([reward for _, index, reward in slots if index == side] for side in (0, 1))
    return Comparison(*(fmean(own or [0.5]) for own in rewards))


async def abest_of(
    prompt: Prompt,
    n: int = 3,
    *,
    model: str,
    verifier_model: str = "",
    checks: Checks = (),
    **options: Unpack[Options],
) -> Best:
    """Samples `n` answers from `model`, and has `verifier_model`, or else `model`, pick one.

    Without a verdict it still returns an answer, with the reason in `error`.
    """
    conversation, own = conversation_of(prompt), function_checks(checks)
    routes, settings = configure(
        options, n=("num_candidates", n), verifier_model=("verifier_model", verifier_model or model)
    )
    if routes.default is None and model != LOCAL:
        raise InvalidRequest({"base_url": NEEDS_URL})
    engine, record = await current_engine(), new_record("api", conversation=conversation)
    await selection.select(
        engine, build_job(engine.llm, routes, settings, record, model, checks=own)
    )
    standing, texts = _standing(record), [candidate.text for candidate in record.candidates]
    error = "" if record.outcome == "selected" else record.error
    return Best(**standing, text=texts[standing["winner"]], candidates=texts, error=error)


async def atrack(
    task: str | None,
    steps: Sequence[str] | AttemptSource,
    *,
    model: str,
    **options: Unpack[Options],
) -> Progress:
    """How likely the work is to satisfy `task` after each step, from one call to `model`.

    `steps` is a text for each step, or an attempt. Raises NoVerdict if no scores can be read.
    """
    attempt = await asyncio.to_thread(read_steps, steps)
    record = new_record("api", conversation=Conversation.of(task_of([attempt], task)))
    await score_progress(await current_engine(), record, *_verifier(model, options), attempt)
    scores = record.progress
    return Progress(list(map(int, scores)), list(scores.values()), record.usage, record)


def _are_attempts(candidates: object) -> bool:
    """Text is an answer, even if it looks like a patch."""
    given = candidates if isinstance(candidates, list | tuple) else ()
    return any(isinstance(each, PathLike | Mapping | list | Attempt) for each in given)


def _verifier(model: str, options: Options) -> tuple[Target, Settings]:
    routes, settings = configure(options, model=("verifier_model", model))
    return verifier_for(routes, settings, None), settings


async def _answers_job(
    prompt: object, candidates: object, model: str, checks: Checks, options: Options
) -> Job:
    (conversation, given), own = read_given(prompt, candidates), function_checks(checks)
    routes, settings = configure(options, model=("verifier_model", model or LOCAL))
    llm, record = (await current_engine()).llm, new_record("api", conversation=conversation)
    return build_job(
        llm, routes, settings, record, "", given, checks=own, asks_verifier=bool(model)
    )


async def _decided(job: Job) -> RunRecord:
    record = await selection.select(await current_engine(), job)
    if record.outcome != "selected":
        raise NoVerdict(cause=record.failure)
    return record


def _standing(record: RunRecord) -> dict[str, Any]:
    ranked = {"winner": record.winner, "ranking": record.ranking, "scores": record.scores}
    return ranked | {"usage": record.usage, "run": record}


select = blocking(aselect)
compare = blocking(acompare)
best_of = blocking(abest_of)
track = blocking(atrack)

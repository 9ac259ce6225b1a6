"""The library's calls. Each async form holds the logic, and the plain form waits for it."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Unpack

from verifier.core.errors import InvalidRequest, NoVerdict
from verifier.core.library.arguments import NEEDS_URL, Options, configure
from verifier.core.library.engines import blocking, current_engine
from verifier.core.library.results import Best, Comparison, Selection
from verifier.core.pipeline import selection
from verifier.core.pipeline.given import conversation_of, read_given
from verifier.core.pipeline.jobs import build_job
from verifier.core.routes.route import LOCAL
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import new_record

#: The user's words, or Chat Completions messages.
Prompt = str | Sequence[Mapping[str, Any]]


async def aselect(
    prompt: Prompt, candidates: Sequence[str], *, model: str, **options: Unpack[Options]
) -> Selection:
    """Has `model` rank 1 to 16 answers to `prompt`. Raises NoVerdict if none can be read."""
    conversation, given = read_given(prompt, candidates)
    routes, settings = configure(options, model=("verifier_model", model))
    engine, record = await current_engine(), new_record("api", conversation=conversation)
    await selection.select(engine, build_job(engine.llm, routes, settings, record, "", given))
    if record.outcome != "selected":
        raise NoVerdict(cause=record.failure)
    return Selection(**_standing(record))


async def acompare(
    prompt: Prompt, a: str, b: str, *, model: str, **options: Unpack[Options]
) -> Comparison:
    """The mean reward of each answer, judged in both orders. Equal answers get 0.5 each."""
    record = (await aselect(prompt, [a, b], model=model, **options)).run
    slots = [slot for verdict in record.verdicts for slot in verdict.slots]
    rewards = ([reward for _, index, reward in slots if index == side] for side in (0, 1))
    return Comparison(*(fmean(own or [0.5]) for own in rewards))


async def abest_of(
    prompt: Prompt, n: int = 3, *, model: str, verifier_model: str = "", **options: Unpack[Options]
) -> Best:
    """Samples `n` answers from `model`, and has `verifier_model`, or else `model`, pick one.

    Without a verdict it still returns an answer, with the reason in `error`.
    """
    conversation = conversation_of(prompt)
    routes, settings = configure(
        options, n=("num_candidates", n), verifier_model=("verifier_model", verifier_model or model)
    )
    if routes.default is None and model != LOCAL:
        raise InvalidRequest({"base_url": NEEDS_URL})
    engine, record = await current_engine(), new_record("api", conversation=conversation)
    await selection.select(engine, build_job(engine.llm, routes, settings, record, model))
    standing, texts = _standing(record), [candidate.text for candidate in record.candidates]
    error = "" if record.outcome == "selected" else record.error
    return Best(**standing, text=texts[standing["winner"]], candidates=texts, error=error)


def _standing(record: RunRecord) -> dict[str, Any]:
    ranked = {"winner": record.winner, "ranking": record.ranking, "scores": record.scores}
    return ranked | {"usage": record.usage, "run": record}


select = blocking(aselect)
compare = blocking(acompare)
best_of = blocking(abest_of)

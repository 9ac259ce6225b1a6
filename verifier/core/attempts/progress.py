"""How likely an attempt's work so far is to satisfy its task, at many steps in one call."""

import asyncio
import re
from collections.abc import Mapping, Sequence, Set
from functools import partial

from verifier.core.attempts.attempt import Attempt, Step
from verifier.core.attempts.fitting import fit
from verifier.core.attempts.ranking import allowance
from verifier.core.attempts.reading import read_attempt
from verifier.core.attempts.rendering import HOW_TO_READ, safe
from verifier.core.errors import InvalidRequest, LavError, NoVerdict
from verifier.core.i18n import gettext as _
from verifier.core.i18n import gettext_noop
from verifier.core.llm.questions import QuestionWriter
from verifier.core.pipeline.engine import Engine
from verifier.core.routes.route import Target
from verifier.core.runs import events
from verifier.core.runs.record import ContextCut, RunRecord
from verifier.core.runs.run import Run
from verifier.core.settings.groups import Settings
from verifier.core.verdicts.logprobs import chances_of, expected_score, spelled, token_holding
from verifier.core.verdicts.markup import element
from verifier.core.verdicts.prompt import token_cap
from verifier.core.verdicts.reading import UnreadableVerdict
from verifier.core.verdicts.retrying import ask_until_read
from verifier.core.verdicts.tokens import shorten
from verifier.core.verdicts.window import Window
from verifier.core.wire.question import Feature, Part, Question
from verifier.core.wire.reply import Reply

KIND = "progress"
MOST_CHECKPOINTS = 64
SMALLEST_TOKENS = 256

_ROLE = (
    "You are the verifier. You will read a task, then the record of an agent's work on it, and "
    f"say how far the work had come at certain steps.\n{HOW_TO_READ}"
)
_REQUEST = (
    "For each step listed below, suppose that the agent had stopped right after it. How likely is "
    "it that the task would then be satisfied? Give no credit for what happens later, or for "
    "plans. The chance falls when a step breaks something, and stays level while the agent goes "
    "round in circles.\nThink briefly. Then answer with one digit for each step: 0 if the task is "
    "certainly not satisfied, 5 for an even chance, and 9 if observed output shows that it is.\n"
    "End your reply with these lines, filled in, and write nothing after them:\n"
)
# A digit is one token in every vocabulary, so logprobs give its whole distribution.
_SCALE = {str(digit): digit / 9 for digit in range(10)}
_TAG = re.compile(r"<progress\\?_(\d{1,9})>[\s*]*([0-9])[\s*]*</progress\\?_\1>")
_AFTER_TAGS = re.compile(r"[\s*`.。]*")


def read_steps(steps: object, field: str = "steps") -> Attempt:
    """A list with a text for each step, or an attempt in any format that has steps."""
    if isinstance(steps, list | tuple) and all(isinstance(step, str) for step in steps):
        attempt = Attempt(steps=tuple(Step(number=n, text=s) for n, s in enumerate(steps, 1)))
    else:
        attempt = read_attempt(steps, field)
    if not attempt.step_count:
        raise InvalidRequest({field: _("Must hold at least one step of an agent.")})
    return attempt


async def score_progress(
    engine: Engine,
    record: RunRecord,
    verifier: Target,
    settings: Settings,
    attempt: Attempt,
    names: Mapping[int, str] | None = None,
) -> None:
    """Fills in `record.progress`, or raises NoVerdict. The record's conversation is the task.

    `names` has the steps that may be scored, by number. Without it, their numbers are their names.
    """
    names = names or {number: str(number) for number in range(1, attempt.step_count + 1)}
    numbers = _spread(list(names))
    record.kind = KIND
    record.verifier_route, record.verifier_model = verifier.route.name, verifier.model
    with engine.open_run(record) as run:
        try:
            await engine.llm.ensure_ready(verifier, wait=True)
            scores = await _ask(engine, run, verifier, settings, attempt, numbers)
        except LavError as error:
            raise NoVerdict(cause=error.failure) from error
        run.emit(events.ProgressScored({names[n]: s for n, s in zip(numbers, scores, strict=True)}))
        run.emit(events.RunFinished("selected"))


def _spread(numbers: Sequence[int]) -> list[int]:
    """All of them, or as many as fit one reply, evenly spread and with the last."""
    taken = min(len(numbers), MOST_CHECKPOINTS)
    return [numbers[len(numbers) * place // taken - 1] for place in range(1, taken + 1)]


async def _ask(
    engine: Engine,
    run: Run,
    verifier: Target,
    settings: Settings,
    attempt: Attempt,
    numbers: Sequence[int],
) -> list[float]:
    window = Window(engine.llm.quirks.prompt_limit(verifier))

    async def draft() -> tuple[QuestionWriter, Question]:
        tokens = for_task = allowance(settings, verifier)
        if window.aim is not None:
            for_task = min(for_task, window.aim // 4)
            tokens = max(SMALLEST_TOKENS, min(tokens, window.aim // 2))
        fitted = await asyncio.to_thread(fit, attempt, tokens, set(numbers))
        if fitted.kept_tokens < fitted.total_tokens:
            cut = ContextCut(fitted.total_tokens, fitted.kept_tokens, fitted.omitted_steps)
            run.emit(events.ContextWasCut(cut))
        task = shorten(run.record.conversation.task, for_task)
        writer = partial(_question, task, fitted.text, numbers, verifier, settings)
        question = writer(frozenset())
        window.admit(question)
        return writer, question

    def read(reply: Reply) -> list[float]:
        run.emit(events.DetailChanged({"reply": reply.text}))
        return _read(reply, numbers)

    return await ask_until_read(engine.llm, verifier, run, window, draft, read)


def _question(
    task: str,
    work: str,
    numbers: Sequence[int],
    verifier: Target,
    settings: Settings,
    refused: Set[Feature],
) -> Question:
    """The steps come before the request, so a later call on the same work hits a prefix cache."""
    blanks = "\n".join(f"<progress_{n}>digit</progress_{n}>" for n in numbers)
    return Question(
        system=_ROLE,
        parts=(
            Part(element("user_said", safe(task)), cache=True),
            Part(work),
            Part(_REQUEST + blanks),
        ),
        max_tokens=token_cap(settings.verifier_effort, verifier.route.capabilities.compact_prompts),
        effort=settings.verifier_effort,
        logprobs=Feature.LOGPROBS not in refused,
    )


def _read(reply: Reply, numbers: Sequence[int]) -> list[float]:
    text = reply.text.strip() or reply.reasoning.strip()
    tags = list(_TAG.finditer(text))[-len(numbers) :]
    written = {int(tag[1]): tag[2] for tag in tags}
    is_whole = reply.finish == "stop" and written.keys() == set(numbers)
    if not (is_whole and _AFTER_TAGS.fullmatch(text, tags[-1].end())):
        raise UnreadableVerdict(
            gettext_noop("The verifier's reply does not end with a score for each step.")
        )
    spans = {int(tag[1]): tag.span(2) for tag in _TAG.finditer(spelled(reply.tokens))}
    tokens = {n: token_holding(reply.tokens, *spans[n]) for n in numbers if n in spans}
    return [
        expected_score(chances_of(token) if (token := tokens.get(n)) else {}, _SCALE, written[n])
        for n in numbers
    ]

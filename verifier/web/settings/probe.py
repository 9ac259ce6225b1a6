"""Tries a route, saved or not, and says in plain words what works."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from verifier.core.errors import (
    InvalidRequest,
    KeyRefused,
    RouteLoop,
    UpstreamError,
    UpstreamRefusal,
)
from verifier.core.llm.client import LlmClient
from verifier.core.routes.route import Route, Target
from verifier.core.wire.protocols import MESSAGES
from verifier.core.wire.question import Part, Question
from verifier.core.wire.reply import Reply

#: For what a person waits on without having asked for it: a dropdown, or a save.
GLANCE_SECONDS = 4
ANSWER_SECONDS = 60
ANSWER_TOKENS = 512  # room for a model that reasons first

Level = Literal["good", "warn", "bad"]


@dataclass(frozen=True)
class Finding:
    topic: str
    level: Level
    text: str


@dataclass
class ProbeResult:
    findings: list[Finding] = field(default_factory=list)
    models: list[str] = field(default_factory=list)

    def add(self, topic: str, level: Level, text: str) -> None:
        self.findings.append(Finding(topic, level, text))


async def offered_models(llm: LlmClient, route: Route) -> list[str]:
    """The route's default model, then whatever the provider lists promptly."""
    listed: list[str] = []
    with suppress(UpstreamError, TimeoutError):
        listed = await asyncio.wait_for(llm.models(route), GLANCE_SECONDS)
    return list(dict.fromkeys(filter(None, [route.model, *sorted(listed)])))


async def refuse_loop(llm: LlmClient, route: Route) -> None:
    """Raises InvalidRequest if a URL leads back to LAV. A provider that is down may be saved."""
    urls = {"url": route.url, "messages_url": route.messages_url and route.base_url(MESSAGES.name)}
    for key, url in urls.items():
        if url and await _is_lav(
            llm, Route(name=route.name, url=url, concurrency=route.concurrency)
        ):
            problem = _("This URL leads back to LAV itself. Enter the provider's own.")
            raise InvalidRequest({key: problem})


async def _is_lav(llm: LlmClient, route: Route) -> bool:
    try:
        await asyncio.wait_for(llm.models(route), GLANCE_SECONDS)
    except (UpstreamError, TimeoutError) as error:
        return isinstance(error, UpstreamRefusal) and error.status == RouteLoop.status
    return False


async def probe(llm: LlmClient, route: Route, effort: str) -> ProbeResult:
    """Lists the models, and asks one of them a tiny question at the verifier's `effort`."""
    await refuse_loop(llm, route)
    report = ProbeResult()
    unlisted = None
    try:
        report.models = sorted(await llm.models(route))
    except UpstreamRefusal as refusal:
        unlisted = refusal
    except UpstreamError as error:
        report.add(_("Connection"), "bad", str(error))
        return report
    report.add(_("Connection"), "good", _("The server answers."))

    # Among several, LAV picks none itself: it could be the dearest.
    model = route.model or (report.models[0] if len(report.models) == 1 else "")
    answer = await _ask(llm, Target(route, model), effort) if model else None
    # A key may be allowed to ask, but not to list.
    failure = unlisted if answer is None else answer
    if isinstance(failure, UpstreamRefusal) and (
        isinstance(failure, KeyRefused) or failure.status == 403
    ):
        _judge_refused_key(report, route, failure)
        return report
    if isinstance(answer, Reply):
        accepted = _("Accepted.") if route.own_key else _("None needed.")
        report.add(_("API key"), "good", accepted)
    _judge_models(report, model, unlisted)
    _judge_answer(report, model, answer)
    if isinstance(answer, Reply):
        await _judge_logprobs(report, llm, Target(route, model), answer, effort)
    return report


async def _ask(llm: LlmClient, target: Target, effort: str) -> Reply | Exception:
    question = Question(
        parts=(Part("Reply with the one word: ready"),),
        max_tokens=ANSWER_TOKENS,
        effort=effort,
        logprobs=True,
    )
    try:
        return await asyncio.wait_for(llm.ask(target, lambda refused: question), ANSWER_SECONDS)
    except UpstreamError as error:
        return error
    except TimeoutError:
        return TimeoutError(_("No answer came within %s seconds.") % ANSWER_SECONDS)


def _judge_refused_key(report: ProbeResult, route: Route, refusal: UpstreamRefusal) -> None:
    if route.own_key:
        report.add(_("API key"), "bad", str(refusal))
    elif route.key_variable:
        text = _("The provider wants a key, but %s is not set in LAV's environment.")
        report.add(_("API key"), "bad", text % route.key_variable)
    else:
        text = _(
            "The provider wants a key. Clients can send their own, "
            "but the playground, MCP and evaluations need one here."
        )
        report.add(_("API key"), "warn", text)


def _judge_models(report: ProbeResult, model: str, unlisted: UpstreamRefusal | None) -> None:
    count = len(report.models)
    if unlisted:
        report.add(_("Models"), "warn", _("No list; check the URL. %s") % unlisted)
    # Gemini lists its models with a prefix that requests need not have.
    elif count and model and {model, f"models/{model}"}.isdisjoint(report.models):
        text = _("“%(model)s” is not on the provider's list, which starts: %(first)s.")
        first = ", ".join(report.models[:5])
        report.add(_("Models"), "warn", text % {"model": model, "first": first})
    else:
        text = ngettext("%s model is listed.", "%s models are listed.", count) % count
        report.add(_("Models"), "good" if count else "warn", text)


def _judge_answer(report: ProbeResult, model: str, answer: Reply | Exception | None) -> None:
    if answer is None:
        text = _("Choose a default model, then test again to check the key and logprobs.")
        report.add(_("Answer"), "warn", text)
        return
    if isinstance(answer, Exception):
        report.add(_("Answer"), "bad", str(answer))
        return
    report.add(_("Answer"), "good", _("%s answered a test question.") % model)


async def _judge_logprobs(
    report: ProbeResult, llm: LlmClient, target: Target, answer: Reply, effort: str
) -> None:
    if _has_logprobs(answer):
        text = _("Available, so verdicts are weighted by the model's confidence.")
        report.add(_("Logprobs"), "good", text)
        return
    possible = effort != "none" and llm.quirks.protocols(target)[0] != MESSAGES.name
    if possible and _has_logprobs(await _ask(llm, target, "none")):
        text = _("Only with reasoning off. Set verifierEffort to none to get finer scores.")
    else:
        text = _("None came back. The model can still judge, with coarser scores.")
    report.add(_("Logprobs"), "warn", text)


def _has_logprobs(answer: Reply | Exception) -> bool:
    return isinstance(answer, Reply) and any(token.alternatives for token in answer.tokens)

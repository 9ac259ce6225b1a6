"""A job is all that one tournament needs: the candidates' sources, a verifier and settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle, islice

from verifier.core.checks.own import Check
from verifier.core.checks.url import chat_messages
from verifier.core.errors import InvalidRequest
from verifier.core.i18n import gettext as _
from verifier.core.llm.client import LlmClient
from verifier.core.llm.upstream import Call
from verifier.core.pipeline.sources import Sampled, SharedRequest, Source
from verifier.core.routes.route import LOCAL, Target
from verifier.core.routes.table import RouteTable
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import Listener
from verifier.core.settings.groups import MAX_CANDIDATES, Settings
from verifier.core.tournament.schedule import Standing
from verifier.core.tournament.schedules import schedule_for
from verifier.core.verdicts.asking import VerdictCache, scoring_for
from verifier.core.verdicts.context import conversation_tokens
from verifier.core.verdicts.criteria import criteria_for
from verifier.core.verdicts.evidence import Evidence
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.protocol import Json, Protocol
from verifier.core.wire.protocols import CHAT, MESSAGES
from verifier.core.wire.requirements import Requirements

#: Messages requires a cap on the answer, and every model that speaks it takes this one.
MESSAGES_MAX_TOKENS = 8192


@dataclass
class Job:
    record: RunRecord
    settings: Settings
    verifier: Target
    sources: Sequence[Source]
    listeners: list[Listener] = field(default_factory=list)
    cache: VerdictCache | None = None
    requirements: Requirements | None = None  # what the client's request demands of an answer
    checks: Sequence[Check] = ()  # the user's own
    checked: bool = True  # if not, every candidate competes, even an empty one
    asks_verifier: bool = True  # if not, the checks alone decide
    evidence: Evidence | None = None
    #: Gives the final standings, once the verdicts are in. The first of them wins.
    reorder: Callable[[RunRecord], list[Standing]] | None = None

    def __post_init__(self) -> None:
        settings, offers_tools = self.settings, bool(self.record.conversation.tools)
        if self.asks_verifier:
            self.record.verifier_route = self.verifier.route.name
            self.record.verifier_model = self.verifier.model
        self.record.settings = settings.by_key() | {
            "numCandidates": len(self.sources),
            "scoring": scoring_for(settings, self.verifier),
            "schedule": schedule_for(settings.schedule, offers_tools),
            "criteria": criteria_for(settings.criteria, offers_tools),
        }

    @property
    def targets(self) -> list[Target]:
        """Every model that the job calls."""
        sampled = [source.target for source in self.sources if source.target]
        return [*sampled, self.verifier] if self.asks_verifier else sampled

    @cached_property
    def prompt_tokens(self) -> int:
        return conversation_tokens(self.record.conversation)


def verifier_for(routes: RouteTable, settings: Settings, request: Target | None) -> Target:
    return routes.beside(request, settings.verifier_model, settings.verifier_provider)


def candidate_targets(routes: RouteTable, settings: Settings, request: Target) -> list[Target]:
    mix = [routes.beside(request, name) for name in settings.candidate_models] or [request]
    return list(islice(cycle(mix), max(settings.num_candidates, 1)))


def build_job(
    llm: LlmClient,
    routes: RouteTable,
    settings: Settings,
    record: RunRecord,
    model: str = "",
    candidates: Sequence[Source] | None = None,
    *,
    checks: Sequence[Check] = (),
    asks_verifier: bool = True,
) -> Job:
    """Without `candidates`, the job samples answers to the record's conversation from `model`."""
    target = routes.target(model) if model or candidates is None else None
    if candidates is None:
        assert target
        # With LAV switched off, the caller gets one answer and no verdict.
        targets = candidate_targets(routes, settings, target) if settings.enabled else [target]
        candidates = sampled = sampled_sources(llm, record.conversation, target, targets)
        record.protocol = sampled[0].protocol.name
    elif not 0 < len(candidates) <= MAX_CANDIDATES:
        raise InvalidRequest({"candidates": _("Give 1 to %s candidates.") % MAX_CANDIDATES})
    if target:
        record.route, record.model = target.route.name, target.model
    verifier = verifier_for(routes, settings, target) if asks_verifier else routes.target(LOCAL)
    return Job(record, settings, verifier, candidates, checks=checks, asks_verifier=asks_verifier)


def sampled_sources(
    llm: LlmClient, conversation: Conversation, request: Target, targets: Sequence[Target]
) -> list[Sampled]:
    """A candidate from each of `targets`, for a caller that has no request of its own to send."""
    protocol = MESSAGES if llm.quirks.protocols(request)[0] == MESSAGES.name else CHAT
    call = Call(target=request, protocol=protocol)
    return SharedRequest(call, _body(conversation, protocol)).sources(targets)


def _body(conversation: Conversation, protocol: Protocol) -> Json:
    """Messages gets a plain text chat. Chat Completions also gets images and tool calls."""
    if protocol is MESSAGES:
        said = [turn for turn in conversation.turns if turn.text]
        return {
            "messages": [
                {"role": "assistant" if turn.role == "assistant" else "user", "content": turn.text}
                for turn in said
            ],
            "max_tokens": MESSAGES_MAX_TOKENS,
            **({"system": conversation.system} if conversation.system else {}),
        }
    return {"messages": chat_messages(conversation)}

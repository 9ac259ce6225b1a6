"""The verifier app's settings."""

from dataclasses import dataclass

from verifier.core.i18n import gettext_lazy as _
from verifier.core.i18n import pgettext_lazy
from verifier.core.settings import kinds
from verifier.core.settings.declaration import SettingsGroup, register, setting
from verifier.core.tournament.schedules import SCHEDULE_NAMES

MAX_CANDIDATES = 16


@register
@dataclass(frozen=True)
class Settings(SettingsGroup):
    """How a request is answered and judged."""

    editors = frozenset({"owner", "agent", "session"})

    enabled: bool = setting(
        kinds.Toggle(), True, _("Enabled"), _("When off, every request passes straight through.")
    )
    num_candidates: int = setting(
        kinds.Integer(0, MAX_CANDIDATES),
        3,
        pgettext_lazy("how many", "Candidates"),
        _("Answers to sample for each request. You pay for all of them. 0 or 1 passes through."),
    )
    sampling: str = setting(
        kinds.Choice(("auto", "always", "edits", "shadow")),
        "auto",
        _("Sampling"),
        _(
            "Which requests get a tournament. auto: all but an agent's steps that only read. "
            "edits: nor those that run tests, builds or scripts. shadow: the client gets the "
            "first answer, and some are judged afterwards."
        ),
    )
    shadow_percent: int = setting(
        kinds.Integer(0, 100),
        10,
        _("Shadowed requests (%)"),
        _("With shadow sampling, the share of requests that are judged afterwards, for Insights."),
    )
    verifier_provider: str = setting(
        kinds.RouteName(),
        "",
        _("Verifier provider"),
        _("The route that judges. Blank uses the request's own."),
    )
    verifier_model: str = setting(
        kinds.ModelName(),
        "",
        _("Verifier model"),
        _("The model that judges. Blank uses the request's, or another provider's default."),
    )
    criteria: str = setting(
        kinds.Rubric(longest=8000),
        "auto",
        _("Criteria"),
        _(
            "What makes an answer better: general, code, agent, maths, writing, or your own words. "
            "auto is agent for a request that offers tools, else general."
        ),
    )
    schedule: str = setting(
        kinds.Choice(SCHEDULE_NAMES),
        "auto",
        _("Schedule"),
        _(
            "adaptive judges pairs until the result is settled. group judges up to five answers "
            "in one call. pointwise scores each answer on its own. full plays the whole published "
            "tournament. auto is pointwise on the default embedded model; elsewhere it is group "
            "for a request that offers tools, else adaptive."
        ),
    )
    repeats: int = setting(
        kinds.Integer(1, 8), 2, _("Repeats"), _("Verdicts for each pair; adaptive may use fewer.")
    )
    pivots: int = setting(
        kinds.Integer(1, MAX_CANDIDATES),
        2,
        _("Pivots"),
        _("How many leaders of the first round the others are compared with."),
    )
    seed: int = setting(
        kinds.Integer(0, 2**31 - 1), 0, _("Seed"), _("Shuffles the pairs of the first round.")
    )
    scoring: str = setting(
        kinds.Choice(("auto", "scores", "choice")),
        "auto",
        _("Scoring"),
        _(
            "scores: the verifier reasons, then rates both answers. choice: it names the better "
            "one in a single token. auto is choice on the embedded model and scores elsewhere."
        ),
    )
    verifier_effort: str = setting(
        kinds.Choice(("none", "low", "medium", "high")),
        "low",
        _("Verifier effort"),
        _("How hard the verifier reasons, on models that can."),
    )
    verifier_context_tokens: int = setting(
        kinds.Integer(256, 1_000_000),
        24_000,
        _("Verifier context"),
        _("The most tokens of the conversation that a verdict sees. Each verdict pays for them."),
    )
    candidate_models: tuple[str, ...] = setting(
        kinds.ModelList(),
        (),
        _("Candidate models"),
        _("Models to draw candidates from in turn, as model or model@route. Empty: the request's."),
    )
    deadline_seconds: int = setting(
        kinds.Integer(1, 3600),
        240,
        _("Deadline (seconds)"),
        _("After this long, the finished candidates are judged, or the verdicts so far decide."),
    )
    track_progress: int = setting(
        kinds.Integer(0, 1000),
        0,
        _("Track progress every (steps)"),
        _("Scores a session's progress in the background, at one verifier call each. 0 is off."),
    )


@register
@dataclass(frozen=True)
class CheckSettings(SettingsGroup):
    """Where prompts and answers are sent to be checked. Neither agents nor sessions may say."""

    check_url: str = setting(
        kinds.Url(longest=2000),
        "",
        _("Check URL"),
        _(
            "Each candidate is posted here as {prompt, candidate}. The reply is {pass}, and may "
            "add a score and a reason. Blank is off."
        ),
    )


@register
@dataclass(frozen=True)
class HistorySettings(SettingsGroup):
    """What is kept. Neither agents nor sessions may change it."""

    store_content: bool = setting(
        kinds.Toggle(),
        True,
        _("Store content"),
        _("When off, new runs keep scores, timings and tokens, but no prompts or answers."),
    )
    retention_days: int = setting(
        kinds.Integer(0, 36_500),
        0,
        _("Keep runs for (days)"),
        _("Older runs are deleted. 0 keeps them until you delete them."),
    )


@register
@dataclass(frozen=True)
class CostSettings(SettingsGroup):
    """What may be spent, and what it costs. Neither agents nor sessions may change it."""

    daily_dollar_budget: float = setting(
        kinds.Number(0, 1_000_000),
        0,
        _("Daily budget ($)"),
        _("Past this cost in a UTC day, requests pass through. 0 sets no budget."),
    )
    session_dollar_budget: float = setting(
        kinds.Number(0, 1_000_000),
        0,
        _("Budget for each session ($)"),
        _("Past this cost, a session's requests pass through. 0 sets no budget."),
    )
    daily_token_budget: int = setting(
        kinds.Integer(0, 10**12),
        0,
        _("Daily token budget"),
        _("Past this many tokens in a UTC day, requests pass through. 0 sets no budget."),
    )
    prices: dict[str, dict[str, float]] = setting(  # noqa: RUF009 (setting() makes a field)
        kinds.PriceList(),
        {},
        _("Your own prices"),
        _(
            "These replace the built-in list prices. A line for each model: name, then $ per "
            "million input, output, cached and cache-write tokens."
        ),
    )

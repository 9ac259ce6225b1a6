"""What an evaluation compares. It is fixed at the start, so later settings cannot mix into it."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _
from msgspec import Struct
from msgspec.structs import replace

from verifier.core.errors import InvalidRequest
from verifier.core.pipeline.jobs import verifier_for
from verifier.core.routes.route import LOCAL, Target
from verifier.core.verdicts.criteria import preset_name
from verifier.evaluation.grading.expected import Match
from verifier.services.runtime import Runtime
from verifier.storage.batches.store import digest
from verifier.storage.config.snapshot import Config
from verifier.storage.config.store import clean_settings

MAX_VARIANTS = 12
#: The settings that may differ between variants, beside the verifier.
COMPARABLE = (
    "criteria",
    "schedule",
    "scoring",
    "repeats",
    "pivots",
    "verifierEffort",
    "verifierContextTokens",
    "deadlineSeconds",
)


class Options(Struct, frozen=True, kw_only=True):
    """What the user asked for. Whatever is blank comes from the settings."""

    verifiers: Sequence[str] = ()
    settings: Mapping[str, Sequence[object]] = {}  # the values to compare, by setting key
    model: str = ""
    candidates: int | None = None
    match: Match = "auto"
    seed: int | None = None
    limit: int = 0
    sample: int = 0
    fresh: bool = False


class Variant(Struct, frozen=True):
    """One way to judge."""

    route: str
    model: str
    settings: dict[str, Any]  # every key of COMPARABLE

    @property
    def verifier(self) -> str:
        return LOCAL if self.route == LOCAL else f"{self.model}@{self.route}"

    @property
    def overrides(self) -> dict[str, Any]:
        return {"verifierProvider": self.route, "verifierModel": self.model, **self.settings}

    def changes(self, config: Config) -> dict[str, Any]:
        """The settings to save so that requests are judged this way."""
        current = config.settings.by_key()
        return {key: value for key, value in self.overrides.items() if value != current[key]}


class Plan(Struct, frozen=True):
    variants: tuple[Variant, ...]
    generators: tuple[tuple[str, str], ...]  # a (route, model) for each candidate to generate
    match: Match
    seed: int
    identity: str = ""  # of the models that these names stood for

    def targets(self, runtime: Runtime) -> list[Target]:
        names = [*((variant.route, variant.model) for variant in self.variants), *self.generators]
        return [runtime.config.current.routes.target(model, route) for route, model in names]

    def identify(self, runtime: Runtime) -> str:
        targets = self.targets(runtime)
        return digest([(runtime.llm.model_identity(t), t.route.extra_body) for t in targets])

    def labels(self) -> list[str]:
        """Each variant's verifier, and the settings in which the variants differ."""
        values = {
            key: list(dict.fromkeys(variant.settings[key] for variant in self.variants))
            for key in COMPARABLE
        }
        differing = [key for key in COMPARABLE if len(values[key]) > 1]
        return [
            " · ".join([v.verifier, *(_label(k, v.settings[k], values[k]) for k in differing)])
            for v in self.variants
        ]


def make_plan(runtime: Runtime, options: Options, *, generates: bool) -> Plan:
    """Raises InvalidRequest or NotFound where the options cannot be met."""
    config = runtime.config.current
    given = {"seed": options.seed, "numCandidates": options.candidates}
    settings = config.settings.overridden(
        {k: v for k, v in clean_settings(given, "owner", config).items() if v is not None}
    )
    generators: list[Target] = []
    if generates:
        if settings.num_candidates < 2:
            raise InvalidRequest({"numCandidates": _("Generate at least 2 candidates.")})
        names = [options.model] if options.model else settings.candidate_models or [""]
        chosen = itertools.islice(itertools.cycle(names), settings.num_candidates)
        generators = [config.routes.target(name) for name in chosen]
    request = config.routes.target(options.model) if options.model else None
    verifiers = [config.routes.target(name) for name in options.verifiers] or [
        verifier_for(config.routes, settings, request)
    ]
    axes = _axes(config, options.settings)
    models = list(dict.fromkeys((target.route.name, target.model) for target in verifiers))
    if (count := len(models) * math.prod(map(len, axes))) > MAX_VARIANTS:
        raise InvalidRequest(
            {
                "compare": _("That makes %(count)s combinations; the most is %(most)s.")
                % {"count": count, "most": MAX_VARIANTS}
            }
        )
    variants = tuple(
        Variant(route, model, dict(zip(COMPARABLE, values, strict=True)))
        for (route, model), *values in itertools.product(models, *axes)
    )
    plan = Plan(
        variants,
        tuple((target.route.name, target.model) for target in generators),
        options.match,
        settings.seed,
    )
    return replace(plan, identity=plan.identify(runtime))


def _axes(config: Config, wanted: Mapping[str, Sequence[object]]) -> list[list[Any]]:
    if unknown := [key for key in wanted if key not in COMPARABLE]:
        problem = _("Must be one of: %s.") % ", ".join(COMPARABLE)
        raise InvalidRequest(dict.fromkeys(unknown, problem))
    current = config.settings.by_key()
    given = {
        key: [clean_settings({key: value}, "owner", config)[key] for value in values]
        for key, values in wanted.items()
    }
    return [list(dict.fromkeys(given.get(key) or [current[key]])) for key in COMPARABLE]


def _label(key: str, value: Any, values: list[Any]) -> str:
    if key == "criteria" and not preset_name(value):
        own = [each for each in values if not preset_name(each)]
        return _("own criteria") + (f" {own.index(value) + 1}" if len(own) > 1 else "")
    return value if key in ("criteria", "schedule", "scoring") else f"{key} {value}"

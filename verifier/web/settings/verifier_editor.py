"""The verifier's card: its levels, what each would cost, and whether the verifier can work."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from channels.db import database_sync_to_async

from verifier.core.errors import InvalidRequest, LavError
from verifier.core.pipeline.jobs import verifier_for
from verifier.core.routes.route import Target
from verifier.core.settings.groups import Settings
from verifier.services.runtime import get_runtime
from verifier.web.insights.summary import Summary, recent_traffic
from verifier.web.settings.cards.global_editor import GlobalEditor
from verifier.web.settings.forecast import Forecast
from verifier.web.settings.levels import LEVELS, Level, level_of
from verifier.web.settings.trial_verdict import trial_verdict
from verifier.web.settings.verifier_review import (
    MODEL,
    PROVIDER,
    verifier_doubts,
    verifier_problem,
    why_unjudged,
)


class VerifierEditor(GlobalEditor):
    template = "settings/verifier_body.html"
    advanced = tuple(Settings.declared)

    def staged(self, choice: str) -> Mapping[str, Any]:
        return next((level.values for level in LEVELS if level.name == choice), {})

    def problems(self, changes: Mapping[str, Any]) -> Mapping[str, str]:
        """A verifier that was saved before holds up no other change."""
        problem = verifier_problem(self._drafted(changes), self.config.routes)
        return {MODEL: problem} if problem and changes.keys() & {PROVIDER, MODEL} else {}

    async def doubts(self, changes: Mapping[str, Any]) -> list[str]:
        settings, routes = self._drafted(changes), self.config.routes
        return await verifier_doubts(get_runtime().llm, settings, routes, changes.keys())

    def summary(self, values: Mapping[str, Any]) -> str:
        trouble = why_unjudged(Settings.resolve(values), self.config.routes)
        return trouble or super().summary(values)

    async def extras(self, values: Mapping[str, Any], testing: bool) -> dict[str, Any]:
        settings = Settings.resolve(values)
        traffic = await database_sync_to_async(recent_traffic)(self.config.prices)
        # In a thread, since the first price that is looked up loads the table.
        extras = await database_sync_to_async(self._levels)(settings, traffic)
        if testing:
            try:
                verifier = self._verifier(settings, traffic)
                extras["trial"] = await trial_verdict(get_runtime().llm, verifier, settings)
            except LavError as error:
                extras["trial_error"] = error
        return extras

    def _levels(self, settings: Settings, traffic: Summary) -> dict[str, Any]:
        verifier = None
        if settings.verifier_provider or settings.verifier_model:
            with suppress(LavError):
                verifier = self._verifier(settings, traffic)
        forecast = Forecast(traffic.bills, traffic.runs, traffic.prices, verifier)
        return {
            "levels": [(it, forecast.multiple(settings.overridden(it.values))) for it in LEVELS],
            "locked_out": [it for it in LEVELS if self._is_locked_out(it)],
            "level": level_of(settings),
            "multiple": forecast.multiple(settings),
            "forecast": forecast,
        }

    def _is_locked_out(self, level: Level) -> bool:
        locked = {slot.setting.key: slot.stored for slot in self.slots() if slot.locked}
        return any(locked.get(key, value) != value for key, value in level.values.items())

    def _verifier(self, settings: Settings, traffic: Summary) -> Target:
        """The one that would judge the busiest model, or else the default route's."""
        routes, request = self.config.routes, None
        firsts = [b for b in traffic.bills if b.role == "first" and b.route in routes.routes]
        with suppress(InvalidRequest):
            busiest = max(firsts, key=lambda bill: bill.usage.total, default=None)
            request = routes.target(busiest.model, busiest.route) if busiest else routes.target()
        return verifier_for(routes, settings, request)

    def _drafted(self, changes: Mapping[str, Any]) -> Settings:
        values = {}
        for slot in self.slots():
            value = changes.get(slot.setting.key, slot.stored)
            values[slot.setting.key] = slot.inherited if value is None else value
        return Settings.resolve(values)

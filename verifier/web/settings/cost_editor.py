"""The card of budgets and prices."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from channels.db import database_sync_to_async

from verifier.core.routes.route import LOCAL
from verifier.core.settings.groups import CostSettings
from verifier.web.insights.summary import recent_traffic
from verifier.web.settings.cards.global_editor import GlobalEditor

MOST_MODELS = 12


class CostEditor(GlobalEditor):
    template = "settings/cost_body.html"

    async def extras(self, values: Mapping[str, Any], testing: bool) -> dict[str, Any]:
        return await database_sync_to_async(self._prices_in_use)(CostSettings.resolve(values))

    def _prices_in_use(self, drafted: CostSettings) -> dict[str, Any]:
        """For the models of recent traffic, busiest first, and those that the settings name."""
        prices = replace(self.config.prices, own=drafted.prices)
        bills = sorted(recent_traffic(prices).bills, key=lambda bill: -bill.usage.total)
        models = dict.fromkeys([*((bill.model, bill.route) for bill in bills), *self._named()])
        found = {model: prices.of(model, route) for model, route in models if model != LOCAL}
        return {
            "priced": [(model, price) for model, price in found.items() if price][:MOST_MODELS],
            "unpriced": [model for model, price in found.items() if not price][:MOST_MODELS],
            "has_dollar_budget": drafted.daily_dollar_budget or drafted.session_dollar_budget,
        }

    def _named(self) -> list[tuple[str, str]]:
        routes, settings = self.config.routes, self.config.settings
        default = routes.default.name if routes.default else ""
        named = [(route.model, route.name) for route in routes.routes.values()]
        named.append((settings.verifier_model, settings.verifier_provider or default))
        named += [(model, default) for model in settings.candidate_models]
        return [(model, route) for model, route in named if model and route != LOCAL]

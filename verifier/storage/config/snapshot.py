"""All configuration at one revision, held in memory so that a request reads no database."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.conf import settings as django_settings

from verifier.core.routes.route import EMBEDDED_ROUTE, FROM_ENVIRONMENT, LOCAL, Route
from verifier.core.routes.table import RouteTable
from verifier.core.settings.declaration import SETTINGS, G, load_values
from verifier.core.settings.groups import CostSettings, HistorySettings, Settings
from verifier.core.settings.prices import PriceTable
from verifier.storage.config.file import ConfigFile, read_config_file
from verifier.storage.config.models import ROUTE_COLUMNS, Installation, SavedRoute, SavedSetting
from verifier.storage.keys.models import ClientKey
from verifier.storage.sessions.models import SessionOverride


@dataclass(frozen=True)
class Config:
    revision: int
    identity: str
    saved: Mapping[str, Any]  # global values that override a default, the file's included
    from_file: frozenset[str]  # the settings that the config file sets
    overrides: Mapping[str, Mapping[str, Any]]  # by session
    routes: RouteTable
    keys: Mapping[str, ClientKey]  # by name, revoked ones included

    @classmethod
    def load(cls) -> "Config":
        # The revision is read first: a change made meanwhile then causes another load.
        installation = Installation.get()
        file = read_config_file(django_settings.LAV_CONFIG)
        return cls(
            revision=installation.revision,
            identity=installation.identity,
            saved=load_values(dict(SavedSetting.objects.values_list("key", "value")))
            | file.settings,
            from_file=frozenset(file.settings),
            overrides={
                row.session: load_values(row.values) for row in SessionOverride.objects.all()
            },
            routes=_load_routes(file),
            keys={key.name: key for key in ClientKey.objects.order_by("name")},
        )

    def group(self, group: type[G]) -> G:
        return group.resolve(self.saved)

    @cached_property
    def settings(self) -> Settings:
        return self.group(Settings)

    @cached_property
    def history(self) -> HistorySettings:
        return self.group(HistorySettings)

    @cached_property
    def cost(self) -> CostSettings:
        return self.group(CostSettings)

    @cached_property
    def prices(self) -> PriceTable:
        urls = {name: route.url for name, route in self.routes.routes.items()}
        return PriceTable(self.cost.prices, urls)

    @cached_property
    def keys_by_digest(self) -> dict[str, ClientKey]:
        return {key.digest: key for key in self.keys.values()}

    @property
    def default_is_fixed(self) -> bool:
        """Whether the environment or the config file decides the default route."""
        file = read_config_file(django_settings.LAV_CONFIG)
        return bool(django_settings.LAV_UPSTREAM_URL or file.default)

    def values(self) -> dict[str, Any]:
        """The global value of every setting."""
        return {key: self.saved.get(key, item.default) for key, item in SETTINGS.items()}

    def overrides_for(self, session: str, parent: str = "") -> dict[str, Any]:
        return {**self.overrides.get(parent, {}), **self.overrides.get(session, {})}

    def settings_for(self, session: str, parent: str = "") -> Settings:
        return self.settings.overridden(self.overrides_for(session, parent))


def _load_routes(file: ConfigFile) -> RouteTable:
    """A route of the file hides a saved one of the same name."""
    routes: dict[str, Route] = {}
    if django_settings.LAV_UPSTREAM_URL:
        routes[FROM_ENVIRONMENT] = Route(
            name=FROM_ENVIRONMENT,
            url=django_settings.LAV_UPSTREAM_URL.rstrip("/"),
            key=django_settings.LAV_UPSTREAM_KEY,
            model=django_settings.LAV_UPSTREAM_MODEL,
        )
    routes |= file.routes
    rows = list(SavedRoute.objects.order_by("name"))
    for row in rows:
        columns = {name: getattr(row, name) for name in ROUTE_COLUMNS}
        columns["serves"] = tuple(row.serves)
        routes.setdefault(row.name, Route(**columns))
    routes[LOCAL] = EMBEDDED_ROUTE
    chosen = (row.name for row in rows if row.is_default)
    defaults = (FROM_ENVIRONMENT, file.default, *chosen, *file.routes)
    return RouteTable(routes, next((routes[name] for name in defaults if name in routes), None))

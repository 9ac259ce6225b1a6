"""Which route and model a name means."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from verifier.core.errors import InvalidRequest, NotFound
from verifier.core.i18n import gettext as _
from verifier.core.routes.route import LOCAL, Route, Target

LONGEST_MODEL = 2048  # Bedrock names a model by its ARN


def length_problem(model: str) -> str:
    too_long = len(model) > LONGEST_MODEL
    return _("Must be text of at most %s characters.") % LONGEST_MODEL if too_long else ""


@dataclass(frozen=True)
class RouteTable:
    routes: Mapping[str, Route]  # the embedded model's included
    default: Route | None

    def named(self, name: str) -> Route:
        if name not in self.routes:
            raise NotFound(
                _("There is no route named “%(name)s”. The routes are: %(routes)s.")
                % {"name": name, "routes": ", ".join(self.routes)}
            )
        return self.routes[name]

    def locate(self, name: str, otherwise: Route | None) -> tuple[Route, str]:
        """The route that a model name picks, or else `otherwise`, and the bare model name."""
        _check_length(name)
        model, at, suffix = name.rpartition("@")
        if at and suffix in self.routes:
            return self.routes[suffix], model
        if name == LOCAL:
            return self.routes[LOCAL], name
        if otherwise is None:
            raise NotFound(
                _(
                    "No provider serves “%s” yet. Add one under Settings → Providers in the "
                    "dashboard, or set LAV_UPSTREAM_URL. The model “local” needs none."
                )
                % name
            )
        return otherwise, name

    def target(self, name: str = "", route: str = "") -> Target:
        """With neither a name nor a route: the default route's model, or else the embedded one."""
        if route:
            return _target(self.named(route), name.removesuffix(f"@{route}"))
        fallback = self.default or (None if name else self.routes[LOCAL])
        return _target(*self.locate(name, fallback))

    def requested(self, name: str, route: str = "") -> Target:
        """What a client's request means. Only there does a route's model map apply."""
        target = self.target(name, route)
        return replace(target, model=target.route.mapped(target.model)) if name else target

    def beside(self, request: Target | None, name: str = "", route: str = "") -> Target:
        """Another model to call for `request`; what is left blank is the request's own.

        The client's key comes along only if the route stays the same.
        """
        if request is None:
            return self.target(name, route)
        if route:
            found, model = self.named(route), name.removesuffix(f"@{route}")
        else:
            # The embedded model is alone on its route, so another name means the default one.
            elsewhere = bool(name) and request.route.capabilities.embedded
            found, model = self.locate(name, self.default if elsewhere else request.route)
        if found.name == request.route.name:
            return replace(request, model=model or request.model)
        return replace(_target(found, model), privacy=request.privacy)


def _check_length(model: str) -> None:
    if problem := length_problem(model):
        raise InvalidRequest({"model": problem})


def _target(route: Route, model: str) -> Target:
    _check_length(model)
    if not (model or route.model):
        raise InvalidRequest(
            {"model": _("Name a model, or give the route “%s” a default one.") % route.name}
        )
    return Target(route, LOCAL if route.capabilities.embedded else model or route.model)

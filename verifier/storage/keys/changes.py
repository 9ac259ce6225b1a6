"""Makes, limits and revokes client keys. Every worker reads a change within a second."""

import re
import secrets
from collections.abc import Mapping

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from verifier.core.errors import InvalidRequest, NotFound
from verifier.core.settings.kinds import Integer, Number
from verifier.storage.config.store import ConfigStore
from verifier.storage.keys.models import KEY_PREFIX, ClientKey, digest_of

BUDGETS = {"daily_tokens": Integer(0, 10**12), "daily_dollars": Number(0, 10**6)}


def add_key(store: ConfigStore, name: str, budgets: Mapping[str, str]) -> str:
    """Returns the key, which cannot be read again.

    With a revoked key's name, it takes over that one's sessions, spend and budgets.
    """
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
        problem = _("Use up to 40 lower-case letters, digits, hyphens and underscores.")
        raise InvalidRequest({"name": problem})
    key = KEY_PREFIX + secrets.token_hex(24)
    fields = {"digest": digest_of(key.encode()), "created": timezone.now(), "revoked": None}
    with store.change() as before:
        if name in before.keys and not before.keys[name].revoked:
            raise InvalidRequest({"name": _("A key with this name exists. Revoke it first.")})
        ClientKey.objects.update_or_create(name=name, defaults=fields | _cleaned(budgets))
    return key


def set_budgets(store: ConfigStore, name: str, budgets: Mapping[str, str]) -> None:
    with store.change():
        _named(name).update(**_cleaned(budgets))


def revoke_key(store: ConfigStore, name: str) -> None:
    with store.change():
        _named(name).filter(revoked=None).update(revoked=timezone.now())


def _named(name: str) -> QuerySet[ClientKey]:
    found = ClientKey.objects.filter(name=name)
    if not found.exists():
        raise NotFound(_("There is no client key named “%s”.") % name)
    return found


def _cleaned(budgets: Mapping[str, str]) -> dict[str, object]:
    """Those of BUDGETS that are given, as text. Blank or 0 sets none."""
    cleaned: dict[str, object] = {}
    for field, kind in BUDGETS.items():
        if budgets.get(field) is not None:
            try:
                cleaned[field] = kind.clean(kind.parse(budgets[field] or "0"))
            except ValueError as error:
                raise InvalidRequest({field: str(error)}) from None
    return cleaned
